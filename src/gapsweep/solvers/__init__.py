"""The outer minimisation over generators."""
