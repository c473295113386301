"""The report's figures. Each is drawn from one tidy table, which is saved beside it as its CSV."""
