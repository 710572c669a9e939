"""Measures methods on a dataset, beside rules that never look at the photo."""
