"""What a report shows of a fitted generator: its quantiles, its samples, and what each code controls."""

from collections.abc import Callable

import numpy as np
import torch

from gapsweep.core.game import Game
from gapsweep.core.games.rewards import InformationReward
from gapsweep.core.laws import draw_noise
from gapsweep.core.networks import Network
from gapsweep.core.quadrature.rules import as_points
from gapsweep.core.setting import Setting
from gapsweep.core.strategy import select
from gapsweep.definitions import Codes

CPU = torch.device("cpu")
CONTINUOUS_LEVELS = np.linspace(0, 1, 5)


def code_levels(codes: Codes) -> dict[str, np.ndarray]:
    """The values through which each code is swept."""
    classes = {"categorical": np.arange(codes.categorical, dtype=float)} if codes.categorical else {}
    return classes | {f"continuous {i + 1}": CONTINUOUS_LEVELS for i in range(codes.guessed)}


def code_sweeps(
    generator: Callable[[np.ndarray], np.ndarray], codes: Codes, inputs: np.ndarray
) -> np.ndarray:
    """(code, value, sample, d): the outputs with one code set to each of its levels, padded with NaN."""
    levels, one_hot = code_levels(codes), inputs.shape[1] - codes.categorical
    sweeps = np.full((len(levels), max(map(len, levels.values())), *generator(inputs).shape), np.nan)
    for row, (code, values) in enumerate(levels.items()):
        z = inputs.copy()
        for column, value in enumerate(values):
            if code == "categorical":
                z[:, one_hot:] = values == value
            else:
                z[:, one_hot - len(levels) + row] = value
            sweeps[row, column] = generator(z)
    return sweeps


def code_variables(codes: Codes) -> dict[str, tuple]:
    levels = code_levels(codes)
    longest = max(map(len, levels.values()))
    padded = [np.pad(row, (0, longest - len(row)), constant_values=np.nan) for row in levels.values()]
    return {"code": ("code", list(levels)), "code_level": (("code", "code_value"), padded)}


class Showcase:
    """One generator, given as `hidden` (width, k+1) and `output` (d, width+1)."""

    def __init__(self, setting: Setting, hidden: np.ndarray, output: np.ndarray) -> None:
        self.game, self.seed = Game.of(setting), setting.seed
        self.generator = Network(torch.tensor(hidden)[None], torch.tensor(output)[None])

    def at(self, z: np.ndarray) -> np.ndarray:
        return self.generator.push(self.game.s2, as_points(z, CPU)).x[0].numpy()

    def inputs(self, count: int) -> np.ndarray:
        return draw_noise(self.game.k, self.seed, count, 0, self.game.codes.categorical)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """(levels, d), for each coordinate of G(z)."""
        noise = select(self.game).noise.even(CPU, 2**13 if self.game.d <= 16 else 2**10)
        return np.quantile(self.at(noise.x[0].numpy()), levels, axis=0)

    def samples(self, count: int) -> np.ndarray:
        return self.at(self.inputs(count))

    def code_sweeps(self, count: int) -> np.ndarray:
        return code_sweeps(self.at, self.game.codes, self.inputs(count))

    @torch.inference_mode()
    def auxiliary(self, data: np.ndarray | None) -> dict[str, np.ndarray]:
        """The best auxiliary network's weights, and its most likely class for each row of `data`."""
        game = self.game
        strategy = select(game)
        inputs, reward = strategy.noise.even(CPU, 2**11), strategy.inner.reward
        assert isinstance(reward, InformationReward)
        network = reward.auxiliary(inputs, self.generator.push(game.s2, inputs)).network
        found = {"auxiliary_hidden": network.hidden[0], "auxiliary_output": network.output[0]}
        if data is not None and game.codes.categorical:
            heads = network.push(game.s1, as_points(data, CPU)).x[0]
            found["data_code"] = heads[:, : game.codes.categorical].argmax(1)
        return {name: values.numpy() for name, values in found.items()}
