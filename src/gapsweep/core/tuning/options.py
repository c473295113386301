"""What can be tuned, with the values that suit most games."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gapsweep.core.setting import Task

SEARCHES = 3
"""Searches that share no start, so that their disagreement measures the error."""
BATCH_NUMBERS = 2**22
"""The most numbers that a batch's samples may hold on a CPU."""
COLD_EFFORT = 8
"""Multiplies the effort of a fit that has no generator to start from."""
SETTLED = 1e-5
"""Quick searches that agree this closely in the plane have converged."""
LADDER = (0.0, 0.15, 0.4, 0.8)
"""Values of λ whose generators start every other λ. It is fixed, so no result depends on a study's grid."""
COLLAPSE_PROVED = 1e-8
"""With its lower bound this close, the constant generator is the optimum and nothing is trained."""
SMALLEST_ERROR = 1e-6
"""No pass is spent on an error this small, which is what the quadrature on a line leaves."""
TARGET_MARGIN = 0.5
"""A fit aims at this share of `precision`, since the rms of a few replicates can be far below its law."""
POPULATION_SERVES = 1024
"""A population's fit stops at the precision of a gap with n = this × effort, whatever the study's grid."""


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
    """One independent search's work. It ends with its last round."""

    screened: int
    """Fresh starts that get a few cheap steps."""
    fresh: int = 1
    """The best of those, which join the warm starts in the first halving."""
    generations: int = 1
    mutants: int
    """Entrants of each later halving, which are variations on the leaders."""
    screening: tuple[Round, ...] = (Round(2, 4, 12), Round(4, 8, 10))
    halving: tuple[Round, ...] = (Round(4, 10, 12), Round(10, 16, 10, 0.75), Round(16, 16, 8, 0.5))
    final: tuple[Round, ...] = (Round(16, 30, 10), Round(30, 60, 10), Round(60, 120, 8), Round(120, 300, 6))
    finalists: int = 1
    patient: bool = False
    """Whether more effort is better spent on a longer descent than on more starts."""

    @property
    def rounds(self) -> tuple:
        """Searches that agree in this can take their steps together, however many starts each has."""
        return self.screening, self.halving, self.generations, self.final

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
class BundleSchedule(Schedule):
    """A step of a round is a whole move. There are no fresh starts, since they end far behind warm ones."""

    screened: int = 0
    generations: int = 0
    mutants: int = 3
    screening: tuple[Round, ...] = ()
    halving: tuple[Round, ...] = (Round(5, 20, 10), Round(20, 40, 7, 0.6), Round(40, 80, 7, 0.3))
    final: tuple[Round, ...] = (Round(15, 100, 16), Round(100, 600, 6), Round(600, 2000, 3))
    following: tuple[Round, ...] = (Round(10, 100, 6), Round(100, 400, 2), Round(600, 1000, 2))
    """Enough to follow a minimum from the population to a sample."""
    exploring_from: int = 8
    """The effort from which a search melts its start and tries variations on it."""

    def scaled(self, effort: float) -> Schedule:
        def longer(rounds: tuple[Round, ...], factor: float) -> tuple[Round, ...]:
            return tuple(stage._replace(steps=round(stage.steps * factor)) for stage in rounds)

        if effort < self.exploring_from:
            first, *rest = longer(self.following, effort)
            return replace(self, halving=(first,), final=tuple(rest))
        generations = int(2 * effort // self.exploring_from)
        return replace(self, generations=generations, final=longer(self.final, generations**0.5))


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
    lengths: tuple[float, ...] = tuple(2.0**-halvings for halvings in (0, 1, 2, 3, 4, 6, 8, 10, 13))
    """The shares of a step among which the line search chooses."""
    widest: float = 0.3
    """τ is at most this over the square of the sharpness."""


@dataclass(frozen=True, kw_only=True)
class Bundle:
    """The bundle method, which carries on the quick searches of (7) to (9) beyond the line."""

    critics: int
    working_set: WorkingSet
    settled: float
    """A first pass leaves a fit as it is if the quick searches' error is no more than this."""
    alone: tuple[int, ...] = (24, 2)
    """The efforts of `gapsweep.fit`'s later passes. The last shows what the others left unfinished."""
    schedule: Schedule = field(default_factory=BundleSchedule)
    damping: Damping = field(default_factory=lambda: Damping(start=(1e-6, 1e4), widest=10))
    """Failed moves raise the damping far, and the usual caps on it and on τ would stall the search."""
    steps: int = 12
    """Steps of descent in one move."""
    pool: int = 2**15
    drawn: int = 1024
    """New critics start from a pool of random neurons, of which each renewal scores so many."""
    noise: float = 0.6
    """Their scores are raised at random by up to this share, or the best would all climb one peak."""
    first_renewals: int = 4
    last_renewals: int = 0
    """Against the finished generator. With kinks or many dimensions, some peaks are still unseen."""
    memory: float = 0.9
    """The share of a critic's use that is remembered from one move to the next."""
    grace: float = 0.3
    """A new critic's use, as a share of an even one."""
    after_gain: float = 0.5
    after_loss: float = 3.0
    """The least factor on the damping after a move that stands, and the factor after one that fails."""
    hints: int = 256
    """The strongest critics of each search, from which the final score's search starts."""


@dataclass(frozen=True, kw_only=True)
class ErrorWeights:
    """Of the error estimate's parts. `make bench BENCH=error_coverage` checks them."""

    second_best: float = 2.0
    worst: float = 0.5
    last_gain: float = 2.0
    other_rule: float = 3.0
    middle_pair: float = 1.0
    furthest_pair: float = 0.5
    """Of how far the searches' own gaps lie from the gap that is reported."""


ERROR = ErrorWeights()


@dataclass(frozen=True, kw_only=True)
class Multipliers:
    """The smoothed maximum's weights are the best discriminator only at rest, and a long step upsets them."""

    descents: int = 6
    steps: int = 4
    damping: float = 100


MULTIPLIERS = Multipliers()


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
    later_passes: float = 0
    """What they add on average, as a share of the first."""
    measurement: float = 0.2
    measured_point: float = 5e-4

    def of(self, task: Task, count: int, width: int) -> float:
        """One of `count` fits like this. Populations share their ladder of λ."""
        if not task.n:
            first = self.of(task._replace(n=4096), count, width) / (1 + self.later_passes)
            return (30 + 60 / count) / self.population_saving * first
        first = self.fit * max(1, width / 8) ** 2 + (task.n + (task.m or self.uniform_points)) * self.point
        return first * (1 + self.later_passes)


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
    bundle: Bundle | None = None
    allowance: int = 1
    """The work that each unit of `effort` allows a sample's fit, where its first pass counts as 1."""
    population_allowance: int = 1
    response: ResponseTuning = field(default_factory=ResponseTuning)
    population_effort: int = 1
    batch_fits: int = 48
    """The most fits in a batch on a CPU."""
    most_points: float = math.inf
    """The most of a sample's points that a batch keeps."""
    compressed_from: tuple[int, int] | None = None
    """The n and m from which a sample's working sets have one shape. Without it, a batch has one n and m."""
    rough_points: int = 0
    """The points of each law on which the population's minima are first sought, or 0 for all."""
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

    def schedule(self, size: float) -> Schedule:
        return self.schedules[(size > 128) + (size > 512)]

    def shape(self, n: float, m: float) -> tuple:
        """Samples that agree in this have working sets of one shape, and the same schedule."""
        most_n, most_m = self.compressed_from or (n, m)
        return min(n, most_n), min(m, most_m), self.schedule(min(n, m))
