"""Errors that the command line shows without a traceback."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in a config, a data file or a request. The message names the cause and the remedy."""


@contextmanager
def reported() -> Iterator[None]:
    """End the program with one message if the input or the file system is at fault."""
    try:
        yield
    except (InputError, OSError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        sys.exit(f"gapsweep: {error}{'; free some space and run the same command again' if full else ''}")
