"""Weights files with their model cards, and the weights that are shipped."""
