"""Planning a run, and running its jobs."""
