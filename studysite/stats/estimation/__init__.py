"""Estimates, intervals and tests from a table of votes."""
