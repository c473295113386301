"""The config: its models, and how it is read and documented."""
