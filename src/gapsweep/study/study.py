"""A study as it is run: its config resolved against its data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from gapsweep.audit.inventory import CLAIMS
from gapsweep.core.activations import STEP
from gapsweep.core.arrays import MOST_MERGED
from gapsweep.core.deep import OWN, Networks, Training
from gapsweep.core.laws import Law
from gapsweep.core.names import objective_named
from gapsweep.core.objectives import LINEAR
from gapsweep.core.plugins.loading import search_beside
from gapsweep.core.setting import NUMERICS_VERSION
from gapsweep.definitions import Codes
from gapsweep.errors import InputError
from gapsweep.files import digest
from gapsweep.study import limits
from gapsweep.study.config.models import Config
from gapsweep.study.config.reading import load_config
from gapsweep.study.data.options import Data
from gapsweep.study.data.sources import Summary, load_data, source_key
from gapsweep.study.plugins import Plugins, Shapes, vetted
from gapsweep.study.store.population import load_law, remember_table, remembered_table, save_law

RESULTS, REPORTS = Path("results"), Path("reports")
VALUES_PER_VERDICT = 19
SCATTER_POINTS = 256
CRITIC_NEURONS, VALUES_PER_DEEP_FIT, IMAGES_PER_DEEP_CELL = 75, 50, 20
REFINING_SINCE = 3
"""Earlier numerics kept the results of each effort apart."""


@dataclass(frozen=True)
class Study:
    config: Config
    data: Summary
    numerics_version: int
    plugins: Plugins = field(default_factory=Plugins)
    populations: dict[str, Summary] = field(default_factory=dict)
    """Those of a joint study, whose `data` is the first. Its work is that of its `members`."""
    population: str = ""
    """A member's name."""
    laws: dict[str, Law] = field(default_factory=dict, compare=False, repr=False)
    """By their hash, if they were read when the study was."""

    @cached_property
    def members(self) -> dict[str, Study]:
        """A study of each population alone, with its own store. A plain study is its own one member."""
        return {
            name: replace(
                self, config=self.config.of_population(name), data=data, populations={}, population=name
            )
            for name, data in self.populations.items()
        } or {self.population: self}

    @cached_property
    def law(self) -> Law:
        return self.laws.get(self.data.hash) or load_law(self.store, self.data.hash)

    def prepare_store(self) -> None:
        for member in self.members.values():
            save_law(member.store, member.law)
            remember_table(member.store, member.data, member.population)

    def networks(self, depth: int = Networks.depth) -> Networks | None:
        config = self.config
        if not config.deep:
            return None
        own = {} if isinstance(config.networks, str) else config.networks.model_dump(exclude_none=True)
        training = Training(**config.training.model_dump())
        return Networks(config.family, depth, tuple(self.data.shape or ()), training=training, **own)

    @property
    def own_networks(self) -> list[Shapes]:
        members = self.members.values() if self.config.family == OWN else ()
        return [Shapes(cast(Networks, m.networks()), m.data.dim, m.noise_dim, m.codes.heads) for m in members]

    def load_plugins(self) -> None:
        self.plugins.load(self.config.grid, self.own_networks)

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
        return self.codes.heads if self.informative and not self.config.deep else 1

    @property
    def samples_shown(self) -> int:
        """Enough for a row of images or for a scatter plot, where the report draws one."""
        if self.data.shape:
            return 16
        return SCATTER_POINTS * (self.informative or self.data.dim > 1)

    @property
    def basis(self) -> str:
        """Names all that every result depends on. A result's other settings name its place beneath this."""
        if self.populations:
            return next(iter(self.members.values())).basis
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
        if self.populations:
            return sum(member.stored_values for member in self.members.values())
        grid, d = self.config.grid, self.data.dim
        if self.config.deep:
            return self.config.fits * VALUES_PER_DEEP_FIT + grid.cells * d * IMAGES_PER_DEEP_CELL
        weights = sum(w * (self.noise_dim + 1) + d * (w + 1) for w in grid.widths) // len(grid.widths)
        weights += (d + 2) * (1 if grid.objectives == [LINEAR.name] else CRITIC_NEURONS)
        verdicts = grid.cells * VALUES_PER_VERDICT * (len(CLAIMS) + len(self.config.bounds))
        sweeps = self.informative * (1 + self.codes.guessed) * max(5, self.codes.categorical)
        shown = grid.populations * d * (200 + self.samples_shown * (1 + sweeps))
        return self.config.fits * (weights + 17) + shown + verdicts

    def as_json(self) -> str:
        """The same for a table that was only saved another way."""
        record = asdict(replace(self, laws={})) | {"config": json.loads(self.config.as_json())}
        for data in (record["data"], *record["populations"].values()):
            del data["source"]
        return json.dumps(record | {"gapsweep": version("gapsweep")})

    @classmethod
    def from_json(cls, text: str) -> Study:
        record = json.loads(text)
        config, data = Config.model_validate(record["config"]), Summary(**record["data"])
        populations = {name: Summary(**each) for name, each in record.get("populations", {}).items()}
        return cls(config, data, record["numerics_version"], Plugins(**record["plugins"]), populations)


def read_population(config: Config, config_folder: Path) -> tuple[Law, Summary]:
    source = source_key(config.data, config_folder)
    known = remembered_table(RESULTS / config.name / "store", source)
    law, data = known or load_data(config.data, config_folder)
    if data.share_merged > MOST_MERGED and any(a.split("/")[0] == STEP.name for a in config.grid.activation):
        raise InputError(
            f"data: a study rounds its data to multiples of 2⁻⁴⁰, which merges {data.share_merged:.1%} of "
            f"these. A step discriminator would tell them apart, and its limit is {MOST_MERGED:.1%}; "
            "choose another discriminator, or data that crowd less"
        )
    if config.networks == "conv" and not data.shape:
        raise InputError("networks: conv needs images; give the data a `shape`, such as [28, 28], or use mlp")
    for axis in "nm":
        size = max(getattr(config.grid, axis))
        if size * data.dim > limits.SAMPLE_VALUES:
            raise InputError(
                f"grid.{axis}: {size}: in {data.dim} dimensions a sample would pass the limit of "
                f"{limits.SAMPLE_VALUES:,} numbers; lower it or use fewer columns"
            )
    return law, replace(data, source=source)


def without_folders(options: Data) -> Data:
    """Reports are shared, and a full path would show the author's folders."""
    return options.model_copy(update={"file": Path(options.file).name}) if options.file else options


def resolve(config: Config, config_folder: Path = Path()) -> tuple[Study, Law]:
    """With the law of its data, or of its first population."""
    search_beside(config_folder)
    read = {}
    for name in config.populations or ():
        try:
            read[name] = read_population(config.of_population(name), config_folder)
        except InputError as error:
            raise InputError(f"populations.{name}: {str(error).removeprefix('data: ')}") from None
    law, data = next(iter(read.values()), None) or read_population(config, config_folder)
    filled: dict[str, Any] = {
        "noise_dim": config.noise_dim or config.usual_noise_dim(data.dim),
        "data": without_folders(config.data),
        "populations": config.populations
        and {name: without_folders(p) for name, p in config.populations.items()},
    }
    study = Study(
        config.model_copy(update=filled),
        data,
        NUMERICS_VERSION,
        populations={name: summary for name, (_, summary) in read.items()},
        laws={summary.hash: each for each, summary in [(law, data), *read.values()]},
    )
    if study.stored_values > limits.STORED_VALUES:
        raise InputError(
            f"the study would store {study.stored_values:,} numbers and the limit is "
            f"{limits.STORED_VALUES:,}; lower replicates, the width or the number of columns"
        )
    return replace(study, plugins=vetted(config.grid, config_folder, study.own_networks)), law


def as_stored(study: Study) -> Study:
    """The study under the latest numerics for which the store has results, if an earlier release ran it."""
    releases = (replace(study, numerics_version=number) for number in range(study.numerics_version, 0, -1))
    return next((release for release in releases if any(release.store.glob("*/*/*.nc"))), study)


def load_study(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> tuple[Study, Law]:
    return resolve(load_config(files, overrides), files[-1].parent)
