"""An objective's value at given generators, which is distance − λ · reward."""

from typing import NamedTuple

from torch import Tensor


class Score(NamedTuple):
    """Each field is (B,), but the neurons and the critic."""

    distance: Tensor
    """The inner maximum, as attained."""
    distance_upper: Tensor
    reward: Tensor
    """The generator's reward, which for (7) is Q avg(G)."""
    reward_slack: Tensor
    distance_gap: Tensor
    reward_gap: Tensor
    """The Frank-Wolfe gaps of the discriminator and of the auxiliary network."""
    lower: Tensor
    """What the discriminator proves of the min-max value."""
    neurons: Tensor
    """(B, A, d+1): the best discriminator's neurons, from which to search on a similar problem."""
    critic_hidden: Tensor
    critic_output: Tensor
    """That discriminator, as the two parts of a `Network`."""

    def value(self, lam: Tensor) -> Tensor:
        return self.distance - lam * self.reward

    def upper(self, lam: Tensor) -> Tensor:
        return self.distance_upper - lam * (self.reward - self.reward_slack)
