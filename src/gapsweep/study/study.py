"""A study as it is run: its config resolved against its data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gapsweep.audit.inventory import CLAIMS
from gapsweep.core.activations import STEP
from gapsweep.core.arrays import MOST_MERGED
from gapsweep.core.laws import Law
from gapsweep.core.names import activation_names, objective_named
from gapsweep.core.plugins.loading import search_beside
from gapsweep.core.setting import NUMERICS_VERSION
from gapsweep.definitions import Codes
from gapsweep.errors import InputError
from gapsweep.files import digest
from gapsweep.study import limits
from gapsweep.study.config.models import Config
from gapsweep.study.config.reading import load_config
from gapsweep.study.data.sources import Summary, load_data, source_key
from gapsweep.study.plugins import Plugins, vetted
from gapsweep.study.store.population import remembered_table

RESULTS, REPORTS = Path("results"), Path("reports")
VALUES_PER_VERDICT = 19
SCATTER_POINTS = 256
REFINING_SINCE = 3
"""Earlier numerics kept the results of each effort apart."""


@dataclass(frozen=True)
class Study:
    config: Config
    data: Summary
    numerics_version: int
    plugins: Plugins = field(default_factory=Plugins)

    @property
    def codes(self) -> Codes:
        return Codes(**self.config.codes.model_dump())

    @property
    def noise_dim(self) -> int:
        """k, all of the generator's inputs."""
        return (self.config.noise_dim or 0) + self.codes.columns

    @property
    def informative(self) -> bool:
        """Whether some objective has an auxiliary network."""
        return any(objective_named(name).informative for name in self.config.grid.objectives)

    @property
    def heads(self) -> int:
        """The most outputs of any network that is searched for."""
        return self.codes.heads if self.informative else 1

    @property
    def samples_shown(self) -> int:
        """Enough for a row of images or for a scatter plot, where the report draws one."""
        if self.data.shape:
            return 16
        return SCATTER_POINTS * (self.informative or self.data.dim > 1)

    @property
    def basis(self) -> str:
        """Names all that every result depends on. A result's other settings name its place beneath this."""
        config = self.config
        inputs = [self.noise_dim, *asdict(self.codes).values()]
        effort = [config.effort] * (self.numerics_version < REFINING_SINCE)
        return digest(json.dumps([self.data.hash, config.seed, *inputs, *effort, self.numerics_version]))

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
        sweeps = self.informative * (1 + self.codes.guessed) * max(5, self.codes.categorical)
        shown = grid.populations * d * (200 + self.samples_shown * (1 + sweeps))
        return self.config.fits * (weights + 17) + shown + verdicts

    def as_json(self) -> str:
        """The same for a table that was only saved another way."""
        record = asdict(self) | {"config": json.loads(self.config.as_json())}
        del record["data"]["source"]
        return json.dumps(record | {"gapsweep": version("gapsweep")})

    @classmethod
    def from_json(cls, text: str) -> "Study":
        record = json.loads(text)
        config, data = Config.model_validate(record["config"]), Summary(**record["data"])
        return cls(config, data, record["numerics_version"], Plugins(**record["plugins"]))


def resolve(config: Config, config_folder: Path = Path()) -> tuple[Study, Law]:
    search_beside(config_folder)
    source = source_key(config.data, config_folder)
    known = remembered_table(RESULTS / config.name / "store", source)
    law, data = known or load_data(config.data, config_folder)
    data = replace(data, source=source)
    if data.share_merged > MOST_MERGED and any(
        activation_names(a)[0] == STEP.name for a in config.grid.activation
    ):
        raise InputError(
            f"data: a study rounds its data to multiples of 2⁻⁴⁰, which merges {data.share_merged:.1%} of "
            f"these. A step discriminator would tell them apart, and its limit is {MOST_MERGED:.1%}; "
            "choose another discriminator, or data that crowd less"
        )
    filled: dict[str, Any] = {"noise_dim": config.noise_dim or min(data.dim, 4)}
    if config.data.file:
        # Reports are shared, and a full path would show the author's folders.
        filled["data"] = config.data.model_copy(update={"file": Path(config.data.file).name})
    study = Study(
        config.model_copy(update=filled), data, NUMERICS_VERSION, vetted(config.grid, config_folder)
    )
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


def as_stored(study: Study) -> Study:
    """The study under the latest numerics for which the store has results, if an earlier release ran it."""
    releases = (replace(study, numerics_version=number) for number in range(study.numerics_version, 0, -1))
    return next((release for release in releases if any(release.store.glob("*/*/*.nc"))), study)


def load_study(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> tuple[Study, Law]:
    return resolve(load_config(files, overrides), files[-1].parent)
