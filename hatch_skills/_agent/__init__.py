"""What a model sees and calls."""
