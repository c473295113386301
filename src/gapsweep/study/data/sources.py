"""The population that a config's `data` section describes."""

import math
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np
lazy from sklearn import datasets

from gapsweep.core.arrays import share_merged
from gapsweep.core.laws import RESOLUTION, RING_MODES, RING_RADIUS, RING_SD, BetaMixture, FiniteLaw, Law, ring
from gapsweep.errors import InputError
from gapsweep.files import digest, file_digest
from gapsweep.study import limits
from gapsweep.study.data.columns import Sheet, listed, scaled, select, sheet_of_array
from gapsweep.study.data.options import Data, is_image_shape
from gapsweep.study.data.sampler import sampled_table
lazy from gapsweep.study.data.files import read_file


@dataclass(frozen=True)
class Summary:
    """What is recorded about the data. A distribution has no rows."""

    hash: str
    description: str
    columns: list[str]
    rows: int = 0
    rows_dropped: int = 0
    columns_dropped: dict[str, str] = field(default_factory=dict)
    file: str = ""
    """The file's name, without its folders."""
    shape: list[int] | None = None
    """That of one image."""
    source: str = ""
    """Names the file's bytes and the way that they were read."""
    share_merged: float = 0.0
    """The most by which rounding to the study's grid moves a coordinate's distribution function."""
    units: list[list[float]] | None = None
    """The values that became 0, then those that became 1, if the data were scaled. Not in sweep.nc."""

    @property
    def dim(self) -> int:
        return len(self.columns)


def law_hash(law: Law) -> str:
    """Depends on the numbers alone, so saving a file another way retrains nothing."""
    arrays = vars(law).values()
    return digest(b"".join(repr(a.shape).encode() + a.astype("<f8").tobytes() for a in arrays))


def load_data(options: Data, config_folder: Path = Path()) -> tuple[Law, Summary]:
    tabular = options.dataset or options.file or options.sampler
    if options.source == "ring":
        return load_ring()
    if options.source == "coin":
        return load_coin(options.distribution_dim)
    return load_table(options, config_folder) if tabular else load_distribution(options)


def load_coin(dim: int) -> tuple[Law, Summary]:
    law = FiniteLaw(np.indices([2] * dim).reshape(dim, -1).T.astype(float))
    description = "A fair coin on {0, 1}." if dim == 1 else f"A vector of {dim} independent fair bits."
    return law, Summary(law_hash(law), description, [f"x{i + 1}" for i in range(dim)])


def load_ring() -> tuple[Law, Summary]:
    law = ring()
    description = (
        f"A ring of {RING_MODES} Gaussians in the unit square, with radius {RING_RADIUS} and standard "
        f"deviation {RING_SD}."
    )
    return law, Summary(law_hash(law), description, ["x1", "x2"])


def load_distribution(options: Data) -> tuple[Law, Summary]:
    parts, dim = options.parts, options.distribution_dim
    weights = np.array([part.weight for part in parts], float)
    a, b = (np.array([np.broadcast_to(getattr(p, shape), dim) for p in parts], float) for shape in "ab")
    law = BetaMixture(weights / weights.sum(), a, b)

    def shown(shapes: list[float]) -> str:
        numbers = ", ".join(f"{shape:g}" for shape in shapes)
        return numbers if len(shapes) == 1 else f"[{numbers}]"

    betas = [f"Beta({shown(part.a)}, {shown(part.b)})" for part in parts]
    name = {
        "uniform": "The uniform distribution",
        "beta": f"The {betas[0]} distribution",
        "mixture": "The mixture "
        + " + ".join(f"{w:.3g} {b}" for w, b in zip(law.weights, betas, strict=True)),
    }[options.source]
    description = f"{name} on [0, 1]{f'^{dim}' if dim > 1 else ''}."
    return law, Summary(
        law_hash(law), description, [f"x{i + 1}" for i in range(dim)], share_merged=law.share_merged
    )


def locate(file: str, config_folder: Path) -> Path:
    typed = Path(file).expanduser()
    found = [path for path in (config_folder / typed, typed) if path.is_file()]
    if not found:
        raise InputError("there is no such file beside the config or in the working folder; check the path")
    if not found[0].samefile(found[-1]):
        raise InputError(
            "there is one beside the config and another in the working folder; give the full path"
        )
    return found[0]


def source_key(options: Data, config_folder: Path) -> str:
    """The empty string unless the data are a file that is there to read."""
    try:
        path = locate(options.file or "", config_folder)
    except InputError:
        return ""
    if path.stat().st_size > limits.DATA_BYTES:
        return ""
    how = options.model_dump_json(exclude={"file", "public"})
    return digest(f"{file_digest(path)} {path.name} {how} {version('gapsweep')}")


def load_table(options: Data, config_folder: Path) -> tuple[Law, Summary]:
    file, name = "", options.file or options.dataset or options.sampler
    drawn = sampled_table(options.sampler, options.rows) if options.sampler else None
    # The readers and scikit-learn are imported only by the studies that need them.
    try:
        if options.file:
            path = locate(options.file, config_folder)
            file, sheet, origin = path.name, read_file(path, options), f"of {path.name}"
        elif drawn is not None:
            sheet, origin = sheet_of_array(drawn), f"drawn once from {name} to be the population"
        else:
            sheet, origin = bundled(str(name)), f"of scikit-learn's {name}"
        images = bool(options.shape or sheet.row_shape[1:]) if options.images is None else options.images
        used = select(sheet, options, images)
        shape = image_shape(options, sheet, used.columns) if images else None
        as_drawn = drawn is not None and 0 <= used.points.min() <= used.points.max() <= 1
        law = FiniteLaw(used.points if as_drawn else scaled(used.points, images))
    except InputError as error:
        raise InputError(f"data: {name}: {error}") from None
    rows, dim = used.points.shape
    scaling = "left unscaled" if as_drawn else f"scaled {'together' if images else 'per column'} to [0, 1]"
    description = (
        f"{rows:,} rows and {dim:,} column{'s' * (dim > 1)} {origin}, {scaling} and sampled with replacement."
    )
    merged = share_merged(used.points, 2 * RESOLUTION * np.ptp(used.points / 2, None if images else 0))
    return law, Summary(
        law_hash(law),
        description,
        used.columns,
        rows,
        used.rows_dropped,
        used.columns_dropped,
        file,
        shape,
        share_merged=merged,
        units=None
        if as_drawn
        else [np.ravel(end(used.points, None if images else 0)).tolist() for end in (np.min, np.max)],
    )


def image_shape(options: Data, sheet: Sheet, columns: list[str]) -> list[int] | None:
    pixels, wanted = len(columns), math.prod(options.shape or [len(columns)])
    if wanted != pixels:
        spare = pixels - wanted
        remedy = "correct the shape"
        if spare > 0:
            ends = f"{listed(columns[:spare])} or {listed(columns[-spare:])}"
            remedy += f", or list what is spare, such as {ends}, under data.ignore"
        raise InputError(
            f"shape {options.shape} has {wanted} values, but {pixels} columns are used; {remedy}"
        )
    whole = not options.columns and is_image_shape(sheet.row_shape) and math.prod(sheet.row_shape) == pixels
    return options.shape or (list(sheet.row_shape) if whole else None)


def bundled(name: str) -> Sheet:
    found = getattr(datasets, f"load_{name}")()
    return sheet_of_array(found.get("images", found.data), list(found.feature_names))
