"""A fit's networks as one .npz of plain arrays, named for its content. Reading it runs no code."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gapsweep.errors import InputError
from gapsweep.files import digest, write_whole

KEY_DIGITS = 13
"""So many hexadecimal digits fit a row's double exactly."""
Weights = Mapping[str, np.ndarray]
"""By "role.name", where the name is that of the module's state_dict."""


def key_of(content: bytes) -> int:
    return int(digest(content)[:KEY_DIGITS], 16)


def weights_path(folder: Path, key: float) -> Path:
    return folder / f"{int(key):0{KEY_DIGITS}x}.npz"


def save_weights(folder: Path | None, weights: Weights) -> int:
    np.savez(buffer := io.BytesIO(), **weights)  # type: ignore[arg-type]
    key = key_of(buffer.getvalue())
    if folder:
        write_whole(weights_path(folder, key), buffer.getvalue())
    return key


def checked_bytes(folder: Path, key: float) -> bytes:
    path = weights_path(folder, key)
    if not path.is_file() or key_of(content := path.read_bytes()) != key:
        raise InputError(f"{path} is missing or damaged; delete it, and the next run trains that fit again")
    return content


def load_weights(folder: Path, key: float, role: str) -> Weights:
    with np.load(io.BytesIO(checked_bytes(folder, key)), allow_pickle=False) as saved:
        return {name.removeprefix(f"{role}."): saved[name] for name in saved if name.startswith(f"{role}.")}
