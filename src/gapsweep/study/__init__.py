"""Studies: their config and data, the planner, the jobs and the store."""

import os

# HDF5 reads this once, when netCDF4 is imported. Our files have one writer, and NFS may lack locks.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
