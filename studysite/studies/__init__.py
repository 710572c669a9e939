"""What a researcher decides: a study's design, its photos and their options."""
