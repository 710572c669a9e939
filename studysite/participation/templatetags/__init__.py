"""What templates can ask of participation."""
