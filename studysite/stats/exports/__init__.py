"""Reads the exports of studies, and pools them."""
