"""Ways to make a model more robust."""
