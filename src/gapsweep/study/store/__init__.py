"""The store of finished work, and the tasks that a config asks of it."""
