"""What a design can find, by simulation."""
