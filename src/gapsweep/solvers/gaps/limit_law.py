"""The limit law [L10]: √n · gap tends to a normal law, whose variance comes from the saddle point."""

from torch import Tensor

from gapsweep.core.networks import Network
from gapsweep.core.points import Points, chunks, preactivations
from gapsweep.solvers.problem import Problem


def variances(problem: Problem, generator: Network, neurons: Tensor, weights: Tensor) -> dict[str, Tensor]:
    """Var D(x) and Var[D(G(z)) + λ avg G(z)], each (B,), for D = V Σ weights · neurons."""
    game = problem.game

    def variance(points: Points, reward: Tensor) -> Tensor:
        values = reward[:, None] * points.x.mean(2)
        for part in chunks(points.size, weights.numel(), values.device):
            units = game.s1.value(preactivations(neurons, points.x[:, part]))
            values[:, part] += game.V * (weights[:, None] @ units)[:, 0]
        return (points.w * (values - (points.w * values).sum(1, keepdim=True)).square()).sum(1)

    generated = problem.strategy.noise.generated(generator, None, fine=False).points
    return {
        "data_variance": variance(problem.data.points.expand(len(problem)), 0 * problem.lam),
        "noise_variance": variance(generated, problem.lam),
    }
