"""The processes that serve the site, and the way from the network to Django."""
