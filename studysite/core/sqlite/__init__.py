"""SQLite as a database backend whose writers queue."""
