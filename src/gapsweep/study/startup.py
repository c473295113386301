"""What a command does before its work."""

import io
import os
import sys
import tempfile
from pathlib import Path


def prepare_environment() -> None:
    """For gapsweep's own commands. A program that imports gapsweep keeps its environment."""
    # HDF5 reads this once, when netCDF4 is imported. Our files have one writer, and NFS may lack locks.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may lack a letter of a column's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Snakemake and matplotlib keep caches, and a compute node's home may be read-only.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError:
        os.environ["XDG_CACHE_HOME"] = os.environ["MPLCONFIGDIR"] = str(Path(".snakemake/cache").absolute())
