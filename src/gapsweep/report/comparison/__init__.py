"""The page that compares populations, or finished studies."""
