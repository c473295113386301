"""Proved limits on either side of a value."""
