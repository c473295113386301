"""The numbers that the figures, tables and findings show."""
