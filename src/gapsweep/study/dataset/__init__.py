"""From the store to sweep.nc."""
