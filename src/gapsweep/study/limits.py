"""Sizes beyond which a study is refused at once. Each is well above real use."""

FITS = 10_000_000
CELLS = 200_000
AXIS_VALUES = 1_000
REPLICATES = 100_000
SAMPLE_SIZE = 10**8
SAMPLE_VALUES = 10**9
DATA_DIM = 4_096
NOISE_DIM = 64
WIDTH = 64
V = 64
LAM = 10**6
STORED_VALUES = 10**10
DATA_BYTES = 2 * 10**9
CONFIG_BYTES = 10**6
