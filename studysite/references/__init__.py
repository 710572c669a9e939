"""A set's reference crops, and methods' metrics against them."""
