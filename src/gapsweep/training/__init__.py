"""The outer minimisation over generators, and the Lightning jobs that run it."""
