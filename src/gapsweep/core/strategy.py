"""How a game is solved and measured, chosen once. Nothing downstream asks for its activation or dimension."""

from dataclasses import dataclass
from functools import lru_cache

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.games.inner import (
    ConcaveInner,
    InnerProblem,
    LinearInner,
    NonconcaveInner,
    StepFunctionInner,
)
from gapsweep.core.games.rewards import CurveReward, InformationReward
from gapsweep.core.objectives import Kind
from gapsweep.core.quadrature.data import DataRules, LineData, PlaneData, SmoothLineData, StepLineData
from gapsweep.core.quadrature.noise import (
    LineNoise,
    NoiseRules,
    SmoothLineNoise,
    SmoothPlaneNoise,
    StepDiscriminatorNoise,
    StepGeneratorNoise,
)
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.search.select import search_for
from gapsweep.core.tuning.options import Tuning
from gapsweep.core.tuning.regimes import tuning_for


@dataclass(frozen=True)
class Strategy:
    game: Game
    search: NeuronSearch
    """For the discriminator's neurons."""
    data: DataRules
    noise: NoiseRules
    inner: InnerProblem
    tuning: Tuning


@lru_cache
def select(game: Game) -> Strategy:
    tuning, search = tuning_for(game), search_for(game.s1, game.V, game.d)
    data = data_rules(game)(game, tuning.cells, tuning.quantiles)
    noise = noise_rules(game)(game, tuning.cells, tuning.uniform_cells)
    reward = InformationReward if game.objective.informative else CurveReward
    inner = inner_problem(game, type(data))(
        game, search, data, noise, reward(game, search, noise, tuning.response), tuning.response
    )
    return Strategy(game, search, data, noise, inner, tuning)


def data_rules(game: Game) -> type[DataRules]:
    on_line = SmoothLineData if game.s1.smooth else StepLineData if game.s1 is STEP else LineData
    return {1: on_line, 2: PlaneData}.get(game.d, DataRules)


def noise_rules(game: Game) -> type[NoiseRules]:
    if game.smooth:
        return {1: SmoothLineNoise, 2: SmoothPlaneNoise}.get(game.k, NoiseRules)
    on_line = (
        StepGeneratorNoise if game.s2 is STEP else StepDiscriminatorNoise if game.s1 is STEP else LineNoise
    )
    return on_line if game.k == 1 else NoiseRules


def inner_problem(game: Game, data: type[DataRules]) -> type[InnerProblem]:
    nonconcave = StepFunctionInner if data is StepLineData else NonconcaveInner
    return {Kind.LINEAR: LinearInner, Kind.CONCAVE: ConcaveInner, Kind.NONCONCAVE: nonconcave}[
        game.objective.kind
    ]
