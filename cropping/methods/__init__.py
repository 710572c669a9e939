"""The registry, fusion, and one module for each method."""
