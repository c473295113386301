"""The error that the command line shows without a traceback."""


class InputError(ValueError):
    """A mistake in a config, a data file or a request. The message names the cause and the remedy."""
