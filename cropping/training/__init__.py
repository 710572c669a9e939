"""Trains every network, from a dataset to a weights file with its card."""
