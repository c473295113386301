"""`gapsweep.load`: a finished study as tables, figures and networks."""
