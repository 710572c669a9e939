"""Boxes, and the candidates that a scorer chooses among."""
