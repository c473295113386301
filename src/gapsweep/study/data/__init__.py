"""Where a study's population comes from."""
