"""Studies: their config and data, the planner, the jobs and the store."""
