"""Configs, data sources, jobs and the netCDF store."""
