"""Damped Gauss-Newton steps against a working set of critics, from many starts."""
