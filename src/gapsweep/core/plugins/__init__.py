"""A user's own activations, objectives and samplers."""
