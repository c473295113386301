import numpy as np
import pytest
import torch

from gapsweep.core.laws import uniform
from gapsweep.core.networks import project_l1, shrink_l1
from gapsweep.core.search.ascent import ascend
from gapsweep.core.setting import Setting, Task
from gapsweep.core.tuning.options import Damping
from gapsweep.solvers.minimax.budgets import Budgets, Step
from gapsweep.solvers.minimax.descent import Descent, Pass, Slopes
from tests.solvers.populations import first_candidates

V = 2.0


def random(*shape):
    return torch.tensor(np.random.default_rng(shape).normal(size=shape))


@pytest.mark.parametrize("outputs", [1, 30])
@pytest.mark.parametrize("in_basis", [False, True])
def test_a_step_is_the_dense_newton_step_in_the_square_roots(outputs, in_basis):
    blocks = [shrink_l1(random(1, 3, 2), V), shrink_l1(random(1, outputs, 5), V)]
    budgets = Budgets(blocks, V)
    shares, damping = budgets.shares(blocks), torch.tensor([0.7], dtype=torch.float64)
    basis, root, pull = random(1, 4, shares.shape[2]), random(1, 6, 4), random(1, 1, 4)
    curvature, gradient = (root @ basis).mT @ (root @ basis), pull @ basis
    given = (pull, root.mT @ root, basis) if in_basis else (gradient, curvature, None)
    step = Step(budgets, shares, *given, damping)
    solved = step.solve(given[0])

    # The same step in u = √π, all 2P of them, with a multiplier that keeps each row on its sphere.
    pi, g, size = shares[0].numpy().ravel(), gradient[0, 0].numpy(), shares.shape[2]
    lengths = [columns for rows, columns in budgets.shapes for _ in range(rows)]
    member = np.tile(np.repeat(np.eye(len(lengths)), lengths, axis=1), 2)
    signed, u = np.r_[g, -g], np.sqrt(pi)
    to_weights = 2 * V * np.hstack([np.eye(size), -np.eye(size)]) * u
    stiffness = 3 * V * np.abs(signed - member.T @ member @ (pi * signed)) + 0.7
    hessian = to_weights.T @ curvature[0].numpy() @ to_weights + np.diag(stiffness)
    system = np.block([[hessian, (member * u).T], [member * u, np.zeros((len(member),) * 2)]])
    move = np.linalg.solve(system, np.r_[-g @ to_weights, np.zeros(len(member))])[: 2 * size]
    expected = np.maximum((u + move) ** 2, 1e-9)
    assert step.taken(solved).numpy().ravel() == pytest.approx(expected / (member.T @ member @ expected))
    linear = to_weights @ move
    assert step.move(solved)[0, 0].numpy() == pytest.approx(basis[0].numpy() @ linear if in_basis else linear)


class Bowl:
    """Linear residuals and a quadratic term in many weights, with fewer rows than weights."""

    V, two_sided = V, True

    def __init__(self):
        self.start = [shrink_l1(random(2, 10, 4), V)]
        self.jacobian, self.root = random(2, 6, 40), random(2, 3, 40)

    def evaluate(self, blocks):
        weights = blocks[0].flatten(1)[..., None]
        height = self.root @ weights - 1
        return Pass((self.jacobian @ weights)[..., 0] + 5, height.square().sum((1, 2)) / 2, height)

    def derivatives(self, height):
        return Slopes(self.jacobian, height.mT @ self.root, self.root)


def test_narrowing_the_slopes_changes_no_step(monkeypatch):
    def descend():
        model = Bowl()
        residuals = model.evaluate(model.start).residuals
        blocks = Descent(model, residuals, Damping()).run([0.5] * 8, residuals.new_ones(2) * 100)[0]
        assert (model.evaluate(blocks).residuals.abs().amax(1) < residuals.abs().amax(1) / 2).all()
        return blocks[0].numpy()

    assert Bowl().derivatives(random(2, 3, 1)).narrowed().basis.shape == (2, 12, 40)
    narrow = descend()
    monkeypatch.setattr(Slopes, "narrowed", lambda slopes: slopes)
    assert narrow == pytest.approx(descend(), abs=1e-8)


@pytest.mark.parametrize(("activation", "d"), [("sigmoid", 1), ("ramp", 1), ("step", 2), ("tanh", 20)])
def test_no_step_reads_a_value_back_from_the_device(activation, d):
    """Tensors on the meta device hold no values, so anything that would wait for one raises."""
    reduced, starts = first_candidates(Setting(uniform(d), 1, 0, activation, V), Task(0.1, 8, 8, 0))
    candidates = reduced.unseen(starts).map(lambda part: part[0].to("meta"))
    reduced.lam, reduced.coarse = reduced.lam.to("meta"), reduced.coarse.to("meta")
    moved = reduced.descend(candidates, torch.zeros(1, dtype=torch.long, device="meta"), [4, 8])
    assert (moved.current.output.device.type, moved.current.output.shape) == ("meta", (1, d, 9))
    with pytest.raises(RuntimeError):
        moved.damping.item()


def test_nor_does_a_step_of_the_ascent():
    start = torch.empty(3, 5, device="meta")
    position, _ = ascend(lambda x: (x.square().sum(1), 2 * x), lambda x: project_l1(x, V), start, 0.1, 3)
    assert position.is_meta
