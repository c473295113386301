"""Stored numbers move only with NUMERICS_VERSION, so that no study mixes old fits with new.

After raising it, write the new ones with `python -m tests.test_pinned_numbers`.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.objectives import OBJECTIVES
from gapsweep.core.setting import NUMERICS_VERSION
from tests.study.stand_in import run_all, small

PINNED = Path(__file__).with_name("pinned_numbers.json")
CASES = [
    *((name, "linear", d) for d in (1, 2) for name in ACTIVATIONS),
    *((name, "linear", 4) for name in ("sigmoid", "ramp", "step")),
    ("tanh", "linear", 17),
    ("step/sigmoid", "linear", 1),
    *(("sigmoid", name, 1) for name in OBJECTIVES if name != "linear"),
    ("sigmoid", "vanilla", 2),
    ("sigmoid", "phi", 2),
]
FITS = {"d_population": "solver_error_population", "d_nm": "solver_error", "d_n": "solver_error_n"}
SEARCHED = ("deviation_x", "rademacher_d", "rademacher_g", "rademacher_dg", "collapse_distance")


def numbers(activation, objective, d):
    """Each number, and how far another processor's rounding may move it."""
    grid = {
        "activation": activation,
        "objective": objective,
        "lam": 0.1,
        "n": 64,
        "m": 64,
        "width": 4,
        "V": 2,
    }
    np.save("table.npy", np.random.default_rng(d).beta(2, 5, (48, d)))
    data = {"file": "table.npy"} if d > 1 else {}
    ds = run_all(
        *small(data=data, noise_dim=2 if d == 2 else 1, replicates=1, precision=0.1 if d == 1 else 1, **grid)
    )
    assert ds.attrs["failures"] == "[]"
    # A search over generators can reach another local minimum, and one for a step another cut.
    rough = "step" in activation or "ramp" in activation
    # A gap's error leaves out what its two values share.
    shared = ds.solver_error_population.item() + (2e-6 if d == 1 else 1e-3 if rough else 1e-4)
    shared += 1e-2 * ("/" in activation)  # Against a step, all three searches can share a miss.
    found = {name: (ds[name].item(), ds[error].item() + shared) for name, error in FITS.items()}
    allowed = 0.03 if "step" in activation and d > 2 else 1e-3 if d > 2 or (rough and d > 1) else 2e-6
    found |= {name: (ds[name].item(), allowed) for name in SEARCHED}
    return found | {"rademacher_dg": (ds.rademacher_dg.item(), 0.03 if rough else 2e-3)}


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, marks=[pytest.mark.slow] * (case[1:] != ("linear", 1) or "/" in case[0]), id=str(case)
        )
        for case in CASES
    ],
)
def test_stored_numbers_move_only_with_the_numerics_version(folder, case):
    pinned = json.loads(PINNED.read_text())
    assert pinned["numerics_version"] == NUMERICS_VERSION
    for name, (value, _) in numbers(*case).items():
        expected, allowed = pinned[str(case)][name]
        assert value == pytest.approx(expected, abs=allowed), name


if __name__ == "__main__":
    lines = [f'"numerics_version": {NUMERICS_VERSION}']
    for case in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            found = {
                name: [value, float(f"{allowed:.2g}")] for name, (value, allowed) in numbers(*case).items()
            }
        lines.append(f'"{case}": {json.dumps(found)}')
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
