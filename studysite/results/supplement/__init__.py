"""The report for a paper's supplement, and the preregistration."""
