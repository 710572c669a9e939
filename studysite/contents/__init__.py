"""What a set's photos show: their tags and their people."""
