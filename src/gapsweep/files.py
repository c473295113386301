"""Files that are written whole or not at all."""

import fcntl
import hashlib
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PARTIAL_PATTERN = ".*.partial"
"""Matches what a process killed in `replacing` leaves behind."""


def scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{secrets.token_hex(8)}.partial")


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds. Readers of the old file keep it."""
    scratch = scratch_beside(path)
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    write_together({path: content})


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_whole(path, text)


def write_together(contents: Mapping[Path, bytes | str], stale: Sequence[Path] = ()) -> None:
    """Write every file aside, and only then delete the `stale` ones and move the new ones in, in order."""
    scratches = {path: scratch_beside(path) for path in contents}

    def move_in() -> None:
        for path in stale:
            path.unlink(missing_ok=True)
        for path, scratch in scratches.items():
            if scratch.exists():
                scratch.replace(path)

    try:
        for path, content in contents.items():
            scratches[path].write_bytes(content.encode() if isinstance(content, str) else content)
            flush(scratches[path])
        try:
            move_in()
        except KeyboardInterrupt:  # Stopping now would leave old files beside new ones.
            move_in()
            raise
    finally:
        for scratch in scratches.values():
            scratch.unlink(missing_ok=True)


def digest(content: bytes | str) -> str:
    """A short name for this content."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def try_lock(path: Path) -> IO[bytes] | None:
    """The open file that holds the lock, or None if another has it.

    On a file system without locks everyone gets it. That can repeat work, but the store stays sound.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    except OSError:
        pass
    return file
