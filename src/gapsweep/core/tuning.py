"""Every number that trades the solver's time against its accuracy, chosen once for a game. Needs no torch."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from gapsweep.core.activations import RAMP, STEP
from gapsweep.core.game import Game
from gapsweep.core.objectives import Kind
from gapsweep.core.setting import Task

SEARCHES = 3
"""Searches that share no start, so that their disagreement measures the error."""
BATCH_NUMBERS = 2**22
"""The most numbers that a batch's samples may hold on a CPU."""
COLD_EFFORT = 8
"""Multiplies the effort of a fit that has no generator to start from."""
LADDER = (0.0, 0.15, 0.4, 0.8)
"""Values of λ whose generators start every other λ. It is fixed, so no result depends on a study's grid."""
COLLAPSE_PROVED = 1e-8
"""With its lower bound this close, the constant generator is the optimum and nothing is trained."""


class Round(NamedTuple):
    """Steps of descent against one working set."""

    first: float
    last: float
    """The sharpness max|r| / τ of the smoothed maximum, at the first step and the last."""
    steps: int
    share: float = 1.0
    """The share of a halving stage's entrants that is still trained."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """One independent search's work. This is the stopping rule: a search ends with its last round."""

    screened: int
    """Fresh starts that get a few cheap steps."""
    fresh: int = 1
    """The best of those, which join the warm starts in the first halving."""
    generations: int = 1
    mutants: int
    """Entrants of each later halving, which are variations on the leaders."""
    screening: tuple[Round, Round] = (Round(2, 4, 12), Round(4, 8, 10))
    halving: tuple[Round, ...] = (Round(4, 10, 12), Round(10, 16, 10, 0.75), Round(16, 16, 8, 0.5))
    final: tuple[Round, ...] = (Round(16, 30, 10), Round(30, 60, 10), Round(60, 120, 8), Round(120, 300, 6))
    finalists: int = 1
    patient: bool = False
    """Whether more effort is better spent on a longer descent than on more starts."""

    def scaled(self, effort: float) -> Schedule:
        """At least `effort` times the work, in more starts, more generations and a longer final."""
        if effort == 1:
            return self
        if self.patient:
            final = tuple(stage for stage in self.final for _ in range(math.ceil(effort)))
            return replace(self, screened=math.ceil(self.screened * effort**0.5), final=final)
        return replace(
            self,
            screened=math.ceil(self.screened * effort),
            fresh=math.ceil((self.fresh + 1) * effort),
            generations=math.ceil(max(self.generations, 0.5) * effort**0.5),
            mutants=math.ceil(self.mutants * effort**0.5),
            final=self.final * math.ceil(effort ** (1 / 3)),
            finalists=math.ceil(effort ** (2 / 3)),
        )


@dataclass(frozen=True, kw_only=True)
class WorkingSet:
    """The critics and the noise points that a step of descent sees."""

    fixed: int
    """Dictionary neurons that stay throughout."""
    fresh: int
    """Critics added each round. As many again are kept from earlier rounds."""
    scanned: int
    """Dictionary neurons scored in the search for fresh critics."""
    polish: int
    """Steps of ascent for each fresh critic."""
    nodes: int
    """Noise points."""
    followed: int = 0
    """Fresh critics that start from the strongest old ones, where the best lie far from the dictionary."""


@dataclass(frozen=True, kw_only=True)
class Damping:
    """Levenberg and Marquardt's rule: less damping after a good step, and more after a rejected one."""

    start: tuple[float, float] = (0.0, 100.0)
    """The range within which a round starts."""
    limits: tuple[float, float] = (1e-9, 1e6)
    good_gain: float = 0.25
    """A step is good if it gains this share of what its slope promised."""
    after_good: float = 0.33
    after_rejected: float = 4.0


@dataclass(frozen=True, kw_only=True)
class ErrorWeights:
    """Of the error estimate's parts. They are calibrated against solves with far more effort."""

    second_best: float = 2.0
    worst: float = 0.5
    last_gain: float = 2.0
    other_rule: float = 3.0


ERROR = ErrorWeights()


@dataclass(frozen=True, kw_only=True)
class ResponseTuning:
    """For the best whole network against a finished generator."""

    dictionary: int = 256
    fresh: int = 12
    """Neurons added in a Frank-Wolfe round, besides four for each head."""
    smooth_fresh: int = 12
    """The same for a smooth activation."""
    kept: int = 3
    """Multiplies those, for the neurons kept. Kinks call for many."""
    rounds: int = 4
    """On large sets. They gain most on a line."""
    coarse_newton: bool = False
    """Whether Newton's method needs only the coarsest points."""
    merge: bool = True
    """Whether neurons that agree on every point must be pooled, as kinked ones often do."""
    climb_cells: int = 512
    """The points of each side that ascent on a payoff that is not concave sees."""
    rugged: bool = True
    """Whether a network can saturate or has kinks, so that its payoff has many peaks."""
    thorough_points: int = 64
    """The search behind a Frank-Wolfe gap is thorough on sets up to this size."""


@dataclass(frozen=True, kw_only=True)
class Cost:
    """Rough seconds on one core, for sizing jobs."""

    fit: float
    point: float
    """More for each point of a fit's samples."""
    population_saving: float = 3
    """How much less a population's search costs for each start than a sample's."""
    uniform_points: int = 0
    """What the noise's law counts for, among those points."""
    measurement: float = 0.2
    measured_point: float = 5e-4

    def of(self, task: Task, count: int, width: int) -> float:
        """One of `count` fits like this. Populations share their ladder of λ."""
        if not task.n:
            return (30 + 60 / count) / self.population_saving * self.of(task._replace(n=4096), count, width)
        return self.fit * max(1, width / 8) ** 2 + (task.n + (task.m or self.uniform_points)) * self.point


@dataclass(frozen=True, kw_only=True)
class Tuning:
    schedules: tuple[Schedule, Schedule, Schedule]
    """For samples of up to 128 points, up to 512, and more. Smaller ones leave more local minima."""
    working_set: WorkingSet
    screening_set: WorkingSet | None = None
    """A cheaper one, where a few fixed critics are enough to tell a good start from a bad one."""
    damping: Damping = field(default_factory=Damping)
    single_precision_until: float = 0
    """Rounds up to this sharpness only sort the starts. Scores are always in double precision."""
    refine: bool = False
    """Whether the best generator gets one more generation, as kinks leave many shallow minima near it."""
    response: ResponseTuning = field(default_factory=ResponseTuning)
    population_effort: int = 1
    batch_fits: int = 48
    """The most fits in a batch on a CPU."""
    most_points: float = math.inf
    """The most of a sample's points that a batch keeps."""
    training_noise: int = 4096
    """The points that stand for the noise's law in training."""
    cells: int = 0
    """On a line, the cells of [0, 1] whose centroids keep the objective within a few 1e-7."""
    quantiles: int = 2**15
    """The points through which a step discriminator sees the data's law on a line. These keep four digits."""
    uniform_cells: tuple[int, int] = (2**14, 2**14)
    """The same for the noise's law: in haste, and with care."""
    coarse_data: bool = True
    """Whether the data's rule is coarse enough for its slack to count in a fit's error."""
    sign_vectors: int = 16
    """For each sample's Rademacher complexity."""
    cost: Cost

    def schedule(self, size: int) -> Schedule:
        return self.schedules[(size > 128) + (size > 512)]


Regime = dict[Kind, Tuning]


@lru_cache
def tuning_for(game: Game) -> Tuning:
    """The regime's tuning for this kind of objective, adjusted to the activations and to the noise."""
    if game.d == 1:
        regime = smooth_line(game) if game.smooth else kinked_line(game)
    else:
        regime = several_dimensions(game)
    tuning = regime[game.objective.kind]
    tuning = replace(tuning, response=replace(tuning.response, rugged=not game.gentle))
    if game.objective.informative:  # Each head is one more search.
        tuning = replace(
            tuning, cost=replace(tuning.cost, fit=tuning.cost.fit * 1.6 * max(1, game.codes.heads / 4) ** 1.5)
        )
    return for_noise(game, for_activations(game, tuning))


def with_networks(
    base: Tuning, concave: WorkingSet, nonconcave: WorkingSet, cost: Cost, **linear: Any
) -> Regime:
    """`linear` holds what only (7) can afford, since its critic is one neuron and not a whole network."""
    return {
        Kind.LINEAR: replace(base, **linear),
        Kind.CONCAVE: replace(base, working_set=concave, cost=cost),
        Kind.NONCONCAVE: replace(base, working_set=nonconcave, cost=cost),
    }


on_line = partial(
    Tuning,
    population_effort=4,
    batch_fits=256,
    sign_vectors=64,
    response=ResponseTuning(dictionary=64, smooth_fresh=8, rounds=16, climb_cells=2048),
)
SIX_DIGITS = {"quantiles": 2**22, "uniform_cells": (2**14, 2**22), "coarse_data": False}
"""A step sees a rule's every jump, so six digits take millions of points."""


def smooth_line(game: Game) -> Regime:
    def schedule(roughness: int) -> Schedule:
        return Schedule(
            screened=2 * roughness,
            generations=(roughness > 1) + (game.steepness > 0.5),
            mutants=3,
            halving=(Round(4, 16, 14), Round(16, 40, 8, 0.5)),
            final=(Round(40, 200, 12), Round(200, 600, 10)),
        )

    steepness, usual = game.steepness, (schedule(3), schedule(2), schedule(1))
    easy = (schedule(1 if steepness <= 0.25 else 3), schedule(1), schedule(1))
    nodes, schedules = (8, easy) if game.gentle else (min(64, 8 + 4 * math.ceil(2 * steepness)), usual)
    network_nodes = min(64, 16 + 8 * round(steepness))
    cost = Cost(fit=0.009, point=2e-8, population_saving=1, measurement=0.003, measured_point=2e-6)
    critics = WorkingSet(fixed=20, fresh=6, scanned=64, polish=4, nodes=nodes)
    return with_networks(
        on_line(schedules=usual, working_set=critics, cost=cost, most_points=smooth_cells(game)),
        WorkingSet(fixed=23, fresh=8, scanned=32, polish=4, nodes=network_nodes),
        WorkingSet(fixed=40, fresh=12, scanned=64, polish=12, nodes=network_nodes),
        replace(cost, fit=0.35, population_saving=3),
        schedules=schedules,
        screening_set=WorkingSet(fixed=20, fresh=0, scanned=20, polish=0, nodes=nodes),
        single_precision_until=16,
        **SIX_DIGITS,
    )


def kinked_line(game: Game) -> Regime:
    critics = WorkingSet(fixed=32, fresh=20, scanned=384, polish=5, nodes=128)
    if game.s1 is RAMP:  # Its critics come from an exact search, with no need of a scan.
        critics = replace(critics, scanned=32, polish=0, nodes=64)
    schedules = (
        Schedule(screened=32, fresh=2, mutants=5),
        Schedule(screened=12, mutants=4),
        Schedule(screened=6, mutants=3),
    )
    cost = Cost(fit=0.09, point=6e-7, population_saving=1, measurement=0.003, measured_point=1e-5)
    return with_networks(
        on_line(schedules=schedules, working_set=critics, refine=True, cost=cost),
        WorkingSet(fixed=31, fresh=16, scanned=128, polish=5, nodes=128),
        WorkingSet(fixed=64, fresh=16, scanned=256, polish=12, nodes=128),
        replace(cost, fit=2.5, point=3e-5, population_saving=3),
        screening_set=WorkingSet(fixed=40, fresh=0, scanned=40, polish=0, nodes=critics.nodes // 2),
        single_precision_until=60,  # Kinks leave errors far above those of rounding.
        **SIX_DIGITS,
    )


def several_dimensions(game: Game) -> Regime:
    d, kinked, scanned = game.d, not game.smooth, min(2048, 256 + 64 * game.d)
    cost = Cost(fit=0.3 + 0.012 * d, point=2e-4 * max(1, d / 64), population_saving=5, uniform_points=4096)
    compressed = not kinked and max(d, game.k) == 2
    base = Tuning(
        schedules=(Schedule(screened=2, mutants=2),) * 3,
        working_set=WorkingSet(fixed=64, fresh=24, scanned=scanned, polish=6, nodes=64),
        refine=kinked,
        cost=Cost(fit=0.3, point=1e-6) if compressed else cost,
    )
    linear: dict[str, Any] = {"single_precision_until": 60 if kinked else 16}
    # Past these dimensions the outputs are too many for a working set of critics to watch them all.
    if d > 15:
        linear["schedules"] = base.schedules
        base = replace(base, schedules=(PATIENT,) * 3, training_noise=1024)
    if d > (64 if game.gentle else 15):
        least = 6 * (game.V * min(game.steepness, 2)) ** 2
        critics = WorkingSet(fixed=0, fresh=56, scanned=max(1024, 2 * d), polish=8, nodes=64, followed=28)
        linear |= {
            "schedules": base.schedules,
            "working_set": critics,
            "damping": Damping(start=(least, 1000 * least)),
        }
    return with_networks(
        base,
        WorkingSet(fixed=31, fresh=16, scanned=min(1024, 128 + 32 * d), polish=6, nodes=64),
        WorkingSet(fixed=64, fresh=16, scanned=scanned, polish=12, nodes=64),
        replace(cost, fit=2.5 + d / 20, point=3e-5, population_saving=3),
        **linear,
    )


PATIENT = Schedule(
    screened=1,
    generations=0,
    mutants=0,
    screening=(Round(2, 2, 3), Round(3, 3, 3)),
    halving=(Round(3, 3, 3), Round(4, 4, 3)),
    final=tuple(Round(sharpness, sharpness, 3) for sharpness in np.geomspace(5, 12, 16)),
    patient=True,
)
"""Short rounds for many dimensions, where a bold step would only trade the errors in sight for others."""


def smooth_cells(game: Game) -> int:
    return 4096 * math.ceil(game.V * max(game.s1.lipschitz, min(game.s2.lipschitz, 0.5)))


def for_activations(game: Game, tuning: Tuning) -> Tuning:
    cells, response = 1024 * math.ceil(game.V), tuning.response
    if game.s1.smooth:
        cells = smooth_cells(game)
        response = replace(
            response,
            fresh=response.smooth_fresh,
            kept=2,
            coarse_newton=True,
            merge=False,
            thorough_points=1024,
        )
    uniform, coarse = (
        (tuning.uniform_cells, True) if game.s1 is STEP else ((cells, cells), tuning.coarse_data)
    )
    if game.s2 is STEP:  # Its own jumps are edges enough, unless the noise itself is a code to guess.
        uniform = (max(1, cells * game.objective.informative),) * 2
    return replace(tuning, cells=cells, uniform_cells=uniform, coarse_data=coarse, response=response)


def for_noise(game: Game, tuning: Tuning) -> Tuning:
    """Noise in several dimensions needs more points, and has no cheap searches or small rules."""
    if game.k == 1:
        return tuning
    screening = tuning.screening_set
    return replace(
        tuning,
        working_set=replace(tuning.working_set, nodes=128),
        screening_set=screening
        and replace(screening, nodes=128 * screening.nodes // tuning.working_set.nodes),
        training_noise=2**14 if game.k == 2 else tuning.training_noise,
        most_points=math.inf,
        sign_vectors=16,
        cost=replace(tuning.cost, fit=max(0.3, tuning.cost.fit), measurement=0.2, measured_point=5e-4),
    )
