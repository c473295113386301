"""Figures, tables and the page, built from a dataset alone."""
