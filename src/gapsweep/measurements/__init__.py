"""Complexities and uniform deviations of the samples behind the fits."""
