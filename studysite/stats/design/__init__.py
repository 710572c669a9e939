"""Who sees what: balanced allocation, and the levels of planned looks."""
