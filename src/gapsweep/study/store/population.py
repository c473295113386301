"""The store's copy of the population, which jobs read and which spares reading a table again."""

import io
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from gapsweep.core.laws import BetaMixture, FiniteLaw, GaussianMixture, Law
from gapsweep.errors import InputError
from gapsweep.files import digest, write_if_changed, write_whole
from gapsweep.study.data.sources import Summary, law_hash

STORED_NAMES = {BetaMixture: "BetaMixture", GaussianMixture: "GaussianMixture", FiniteLaw: "Table"}


def save_law(store: Path, law: Law) -> None:
    """Jobs read this copy, so a data file may change while they wait in a queue."""
    try:
        load_law(store, law_hash(law))
    except InputError:
        content = io.BytesIO()
        np.savez(content, law=STORED_NAMES[type(law)], **vars(law))
        write_whole(store / "data.npz", content.getvalue())


def load_law(store: Path, expected_hash: str) -> Law:
    path, kinds = store / "data.npz", {name: kind for kind, name in STORED_NAMES.items()}
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            law = kinds[str(saved["law"])](**{name: saved[name] for name in saved if name != "law"})
        if law_hash(law) == expected_hash:
            return law
    except Exception:  # a damaged archive can raise nearly anything
        pass
    raise InputError(f"{path} is missing or damaged; run the study again, which restores it")


def units_path(store: Path, population: str) -> Path:
    """Populations that differ only in their units share a store."""
    return store / f"units-{digest(population)}.json"


def remember_table(store: Path, summary: Summary, population: str = "") -> None:
    write_if_changed(units_path(store, population), json.dumps(summary.units))
    if summary.source:
        write_if_changed(store / f"table-{summary.source}.json", json.dumps(asdict(summary)))


def remembered_table(stores: Path, source: str) -> tuple[Law, Summary] | None:
    """What an earlier run made of the same bytes, read in the same way."""
    for path in stores.glob(f"*/table-{source}.json"):
        with suppress(OSError, ValueError, TypeError):
            summary = Summary(**json.loads(path.read_bytes()))
            return load_law(path.parent, summary.hash), summary
    return None
