"""Sampling from a model whose weights run in this process."""
