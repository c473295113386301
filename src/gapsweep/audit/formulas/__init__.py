"""The language in which bounds are written: its names, their values and its arithmetic."""
