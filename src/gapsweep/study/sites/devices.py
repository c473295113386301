"""Which device a job trains on."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

lazy import torch

from gapsweep.errors import InputError
from gapsweep.files import try_lock

POLL_SECONDS = 1
VISIBLE = "CUDA_VISIBLE_DEVICES"
FALLBACK = "Using the CPU: "


def wait_for_card(cards: list[str], folder: Path) -> tuple[str, IO[bytes]]:
    """A card runs one job at a time, since two would each size their batches to all of its memory."""
    while True:
        for card in cards:
            if lock := try_lock(folder / f"{socket.gethostname()}-{card.replace('/', '-')}.lock"):
                return card, lock
        time.sleep(POLL_SECONDS)


def card_fault() -> str:
    """Why the card cannot be used, if so. The driver also lists cards that torch's build cannot run on."""
    try:
        torch.linalg.inv(torch.eye(2, dtype=torch.float64, device="cuda")).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"cannot run on this GPU ({str(error).partition(chr(10))[0]})"
    return ""


@contextmanager
def cards_hidden() -> Iterator[None]:
    """Torch's optimisers open any card in sight, even for weights on the CPU, and fail if it is unusable."""
    visible = os.environ.get(VISIBLE)
    os.environ[VISIBLE] = ""
    try:
        yield
    finally:
        del os.environ[VISIBLE]
        os.environ.update({} if visible is None else {VISIBLE: visible})


@contextmanager
def claim_device(wanted: str, slots: Path) -> Iterator[str]:
    """Yield "cpu" or "cuda". Only the GPU taken stays visible, so call this before using CUDA."""
    if wanted == "cpu":
        with cards_hidden():
            yield "cpu"
        return
    fault, count, visible = (
        "finds no GPU on this machine",
        torch.cuda.device_count(),
        os.environ.get(VISIBLE),
    )
    if count:
        cards = (
            [card.strip() for card in visible.split(",")][:count] if visible else list(map(str, range(count)))
        )
        # SLURM gives each job its own card, and calls every one of them 0.
        own = slots / os.environ.get("SLURM_JOB_ID", "")
        os.environ[VISIBLE], lock = wait_for_card(cards, own)
        with lock:
            if not (fault := card_fault()):
                yield "cuda"
                return
    if wanted == "cuda":
        raise InputError(
            f"device: cuda: PyTorch {torch.__version__} {fault}; run where it can use one, or set device to "
            "auto or cpu"
        )
    print(f"{FALLBACK}PyTorch {torch.__version__} {fault}.", flush=True)
    with cards_hidden():
        yield "cpu"
