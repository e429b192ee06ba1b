"""Scores and tests: text and arrays in, a verdict out. Nothing here imports torch."""
