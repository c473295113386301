"""The tuning of each game, chosen once."""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from gapsweep.core.activations import RAMP, STEP
from gapsweep.core.game import Game
from gapsweep.core.objectives import Kind
from gapsweep.core.tuning.options import (
    SETTLED,
    Bundle,
    Cost,
    Damping,
    ResponseTuning,
    Round,
    Schedule,
    Tuning,
    WorkingSet,
)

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
    base: Tuning, concave: WorkingSet, nonconcave: WorkingSet, cost: Cost, /, **linear: Any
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
        on_line(
            schedules=usual,
            working_set=critics,
            cost=cost,
            most_points=smooth_cells(game),
            compressed_from=(256, max(64, 2 * nodes, 2 * network_nodes)),
        ),
        WorkingSet(fixed=23, fresh=8, scanned=32, polish=4, nodes=network_nodes),
        WorkingSet(fixed=40, fresh=12, scanned=64, polish=12, nodes=network_nodes),
        replace(cost, fit=0.35, population_saving=3),
        schedules=schedules,
        screening_set=WorkingSet(fixed=20, fresh=0, scanned=20, polish=0, nodes=nodes),
        single_precision_until=16,
        allowance=4,
        **SIX_DIGITS,
    )


def kinked_line(game: Game) -> Regime:
    critics = WorkingSet(fixed=32, fresh=20, scanned=384, polish=5, nodes=128)
    if game.s1 is RAMP:  # Its critics come from an exact search, with no need of a scan.
        critics = replace(critics, scanned=32, polish=0, nodes=64)
    final = (Round(16, 40, 10), Round(40, 120, 10), Round(120, 400, 8), Round(400, 800, 6))
    schedules = (
        Schedule(screened=32, fresh=2, mutants=5, final=final),
        Schedule(screened=12, mutants=4, final=final),
        Schedule(screened=6, mutants=3, final=final),
    )
    cost = Cost(fit=0.06, point=6e-7, population_saving=1, measurement=0.003, measured_point=1e-5)
    # Steep ramps leave many minima near the gap's size. A step's are too far apart for a few passes to help.
    allowance, later = (2, 1) if STEP in (game.s1, game.s2) else (8, 5 if game.steepness > 1 else 0)
    return with_networks(
        on_line(
            schedules=schedules,
            working_set=critics,
            allowance=2,
            cost=replace(cost, later_passes=later),
            compressed_from=None if STEP in (game.s1, game.s2) else (512, 512),
        ),
        WorkingSet(fixed=31, fresh=16, scanned=128, polish=5, nodes=128),
        WorkingSet(fixed=64, fresh=16, scanned=256, polish=12, nodes=128),
        replace(cost, fit=2.5, point=3e-5, population_saving=3),
        screening_set=WorkingSet(fixed=40, fresh=0, scanned=40, polish=0, nodes=critics.nodes // 2),
        allowance=allowance,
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
        allowance=2 if kinked and d <= BUNDLE_AT_ONCE else 1,
        cost=Cost(fit=0.3, point=1e-6) if compressed else cost,
    )
    linear: dict[str, Any] = {"single_precision_until": 60 if kinked else 16}
    if bundle := bundle_for(game):
        linear |= {"bundle": bundle, "rough_points": 0 if compressed else 2048 * (1 + kinked)}
        if d <= BUNDLE_AT_ONCE:
            linear |= {
                "allowance": 8,
                "population_effort": 2,
                "population_allowance": 4,
                "cost": bundle_cost(d, compressed),
            }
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


CRITICS_PER_WEIGHT = 10
FEWEST_CRITICS, MOST_CRITICS = 512, 4096
MOST_WEIGHTS = 1024
"""Beyond this a step of the bundle method would take seconds."""
BUNDLE_AT_ONCE = 16
"""In more dimensions a fit takes minutes with the bundle method, so a study uses it from `effort: 2`."""


def bundle_cost(d: int, compressed: bool) -> Cost:
    if compressed:
        return Cost(fit=0.4, point=1e-6, later_passes=1)
    return Cost(fit=0.6 + 0.17 * d, point=2e-4, later_passes=3, population_saving=1.2, uniform_points=4096)


def bundle_for(game: Game) -> Bundle | None:
    weights = game.width * (game.k + 1) + game.d * (game.width + 1)
    if STEP in (game.s1, game.s2) or weights > MOST_WEIGHTS:
        return None
    critics = min(max(64 * math.ceil(CRITICS_PER_WEIGHT * weights / 64), FEWEST_CRITICS), MOST_CRITICS)
    fresh, fixed = max(128, critics // 16), critics // 4
    sizes = WorkingSet(fixed=fixed, scanned=fixed, fresh=fresh, followed=fresh // 2, polish=10, nodes=256)
    if game.d > BUNDLE_AT_ONCE:
        return Bundle(critics=critics, working_set=sizes, settled=math.inf, alone=(12, 2), last_renewals=32)
    # Only in the smooth plane do quick searches that agree also converge. Elsewhere they share their miss.
    settled = SETTLED * (game.d == 2 and game.smooth)
    return Bundle(critics=critics, working_set=sizes, settled=settled, last_renewals=12 * (not game.smooth))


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
        training_noise=2**14 if game.k == 2 else min(tuning.training_noise, tuning.rough_points or 2**14),
        most_points=math.inf,
        compressed_from=None,
        sign_vectors=16,
        cost=replace(tuning.cost, fit=max(0.3, tuning.cost.fit), measurement=0.2, measured_point=5e-4),
    )
