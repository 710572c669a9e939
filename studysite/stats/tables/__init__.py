"""Reads and checks tables of votes."""
