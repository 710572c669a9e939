"""The planner beside the study form: what a design can find, worked out by a worker."""
