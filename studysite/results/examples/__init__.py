"""The figure of examples: a row for each photo, and a column for each method."""
