"""Noisy rewards that fool a maximum (Sutton and Barto, example 6.7).

From A, right ends the episode and left leads to B, both for nothing. Each of B's many actions ends
it with a normal reward whose mean is below 0. So right is best, but the largest of B's estimates is
likely to be above 0.
"""

import math

import numpy as np

from rlzoo.core import checks
from rlzoo.core.drawing.lazy import drawn_by
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Simulator
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes
from rlzoo.core.single.env import SimulatedEnv, Step
from rlzoo.core.single.mdp_env import MDPEnv
from rlzoo.core.single.sampling import World, sample_step

A, B, END = range(3)
LEFT, RIGHT = range(2)


@kernel
def noise(first: float, second: float) -> float:
    """A standard normal number from two uniform ones, by Box and Muller's method."""
    return math.sqrt(-2.0 * math.log(1.0 - first)) * math.cos(2.0 * math.pi * second)


@kernel
def _reset(world: tuple[World, float], rng: np.random.Generator) -> int:
    world[0].state[0] = A
    return A


@kernel
def _step(
    world: tuple[World, float], action: int, rng: np.random.Generator
) -> tuple[int, float, bool]:
    model, std = world
    state = model.state
    index, reward = sample_step(model, state[0], action, rng.random())
    if state[0] == B:
        reward += std * noise(rng.random(), rng.random())
    state[0] = model.next_states[index]
    return int(state[0]), reward, model.terminated[index]


class MaximizationBiasEnv(MDPEnv):
    """The states are A, B and the end. The model holds the mean rewards.

    In A, action 0 is left and 1 is right. The others are masked there; even ones go left.

    Args:
        actions: How many B has.
        mean, std: Of the reward for each of them.
    """

    noisy_rewards = True
    episodes_shown = 10
    keys = {"left": LEFT, "right": RIGHT}  # noqa: RUF012

    def __init__(
        self,
        actions: int = 10,
        *,
        mean: float = -0.1,
        std: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        n = checks.integer("actions", actions, 2, 1_000_000)
        self.mean, self.std = checks.number("mean", mean), checks.number("std", std, 0)
        next_states, rewards, mask = np.full((3, n), END), np.zeros((3, n)), np.ones((3, n), bool)
        next_states[A, LEFT::2], rewards[B], mask[A, 2:] = B, self.mean, False
        ending = (next_states == END).ravel()
        outcomes = Outcomes.of([1] * mask.size, 1.0, next_states.ravel(), rewards.ravel(), ending)
        mdp = MDP(outcomes, mask, gamma=1.0, start=A, state_labels=["A", "B", "end"])
        super().__init__(mdp, render_mode)

    @property
    def simulator(self) -> Simulator:  # type: ignore[override]
        """The model's, with noise added to the rewards in B."""
        plain = super().simulator
        return plain._replace(world=(plain.world, self.std), reset=_reset, step=_step)

    def step(self, action: int) -> Step:
        """Take an action."""
        self.world.state[0] = self.state or A
        return SimulatedEnv.step(self, action)

    def features(self) -> np.ndarray:
        """The state's number."""
        return np.arange(3.0)[:, None]

    picture = drawn_by("drawing", "picture")
