"""From fits to gaps: the passes that a study runs, the error that stops them, and the limit law."""
