"""Complexities, claims, verdicts and rates."""
