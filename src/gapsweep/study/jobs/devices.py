"""Which device a job trains on."""

import itertools
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gapsweep.errors import InputError


def take_slot(gpus: list[str], folder: Path) -> tuple[str, FileLock]:
    """The GPU that the fewest jobs hold. The system frees a slot when its job ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    for share in itertools.count():
        for gpu in gpus:
            slot = FileLock(folder / f"{socket.gethostname()}-{gpu.replace('/', '-')}-{share}.lock")
            try:
                slot.acquire(blocking=False)
            except Timeout:
                continue
            return gpu, slot
    raise AssertionError("unreachable")


@contextmanager
def claim_device(wanted: str, slots: Path) -> Iterator[str]:
    """Yield "cpu" or "cuda". Only the GPU taken stays visible, so call this before using CUDA."""
    import torch

    count = 0 if wanted == "cpu" else torch.cuda.device_count()
    if not count and wanted == "cuda":
        raise InputError(
            f"device: cuda: PyTorch {torch.__version__} finds no GPU on this machine; "
            "run where there is one, or set device to auto or cpu"
        )
    if count <= 1:
        yield "cuda" if count else "cpu"
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = [gpu.strip() for gpu in visible.split(",")][:count] if visible else [str(i) for i in range(count)]
    os.environ["CUDA_VISIBLE_DEVICES"], slot = take_slot(gpus, slots)
    try:
        yield "cuda"
    finally:
        slot.release()
