"""Every number that trades the solver's time against its accuracy. Needs no torch."""
