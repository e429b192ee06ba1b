"""Marks on a model itself, which prove ownership when its weights are stolen."""
