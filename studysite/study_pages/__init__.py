"""The pages on which a researcher makes a study, plans it and runs it."""
