"""A study as it is run: its config resolved against its data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gapsweep.audit.inventory import CLAIMS
from gapsweep.core.laws import Law
from gapsweep.core.setting import NUMERICS_VERSION
from gapsweep.errors import InputError
from gapsweep.files import digest
from gapsweep.study import limits
from gapsweep.study.config import Config
from gapsweep.study.config_file import load_config
from gapsweep.study.data.sources import Summary, load_data

RESULTS, REPORTS = Path("results"), Path("reports")
VALUES_PER_VERDICT = 18


@dataclass(frozen=True)
class Study:
    config: Config
    data: Summary
    numerics_version: int

    @property
    def noise_dim(self) -> int:
        return self.config.noise_dim or min(self.data.dim, 4)

    @property
    def basis(self) -> str:
        """Names all that every result depends on. A result's other settings name its place beneath this."""
        config = self.config
        return digest(
            json.dumps([self.data.hash, config.seed, self.noise_dim, config.effort, self.numerics_version])
        )

    @property
    def folder(self) -> Path:
        return RESULTS / self.config.name

    @property
    def store(self) -> Path:
        return self.folder / "store" / self.basis

    @property
    def sweep(self) -> Path:
        return self.folder / "sweep.nc"

    @property
    def page(self) -> Path:
        return REPORTS / self.config.name / "index.html"

    @property
    def stored_values(self) -> int:
        """About how many numbers sweep.nc holds."""
        grid, d = self.config.grid, self.data.dim
        weights = sum(w * (self.noise_dim + 1) + d * (w + 1) for w in grid.widths) // len(grid.widths)
        verdicts = grid.cells * VALUES_PER_VERDICT * (len(CLAIMS) + len(self.config.bounds))
        return self.config.fits * (weights + 16) + grid.populations * 200 * d + verdicts

    def as_json(self) -> str:
        config = json.loads(self.config.as_json())
        record = {"config": config, "data": asdict(self.data), "numerics_version": self.numerics_version}
        return json.dumps(record | {"gapsweep": version("gapsweep")})

    @classmethod
    def from_json(cls, text: str) -> "Study":
        record = json.loads(text)
        return cls(
            Config.model_validate(record["config"]), Summary(**record["data"]), record["numerics_version"]
        )


def resolve(config: Config, config_folder: Path = Path()) -> tuple[Study, Law]:
    law, data = load_data(config.data, config_folder)
    filled: dict[str, Any] = {"noise_dim": Study(config, data, NUMERICS_VERSION).noise_dim}
    if config.data.file:
        # Reports are shared, and a full path would show the author's folders.
        filled["data"] = config.data.model_copy(update={"file": Path(config.data.file).name})
    study = Study(config.model_copy(update=filled), data, NUMERICS_VERSION)
    for axis in "nm":
        size = max(getattr(config.grid, axis))
        if size * data.dim > limits.SAMPLE_VALUES:
            raise InputError(
                f"grid.{axis}: {size}: in {data.dim} dimensions a sample would pass the limit of "
                f"{limits.SAMPLE_VALUES:,} numbers; lower it or use fewer columns"
            )
    if study.stored_values > limits.STORED_VALUES:
        raise InputError(
            f"the study would store {study.stored_values:,} numbers and the limit is "
            f"{limits.STORED_VALUES:,}; lower replicates, the width or the number of columns"
        )
    return study, law


def load_study(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> tuple[Study, Law]:
    return resolve(load_config(files, overrides), files[-1].parent)
