"""Sampling from language models, and fine-tuning them. Importing this package loads no torch."""
