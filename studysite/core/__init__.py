"""What every app stands on: settings, the database, stored files and backups."""
