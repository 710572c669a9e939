"""Linear models on DINOv2's features, which model-label boxes for the small networks to learn."""
