"""`Solution`: what every planner returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlzoo.core.mdp import MDP
from rlzoo.core.types import Floats, Ints

from .bellman import action_values


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Values and a policy for a model.

    Attributes:
        values: One for each state. With a `horizon`, those of the first step.
        policy: An action for each state, or (horizon, S) actions if it changes with time.
            `evaluate_policy` returns the policy that it was given.
        error_bound: A proven bound on the largest error in `values`, or infinity.
        converged: False if the planner stopped short of the accuracy that it was asked for.
        iterations: Sweeps, or policy improvements.
        backups: How many times the value of one state was recomputed.
        horizon: The number of steps that `values` count, or None for all.
        gain: The reward per step from the start, from `average_reward`; `values` is then the bias.
        next_values: The values one step later, where they differ from `values`.
    """

    mdp: MDP
    values: Floats
    policy: Ints
    error_bound: float
    converged: bool = True
    iterations: int = 0
    backups: int = 0
    horizon: int | None = None
    gain: float | None = None
    next_values: Floats | None = None

    @property
    def gamma(self) -> float:
        """The discount that `values` assume."""
        return self.mdp.gamma

    @cached_property
    def q_values(self) -> Floats:
        """The value of each action in each state, (S, A); −inf where it is masked."""
        later = self.values if self.next_values is None else self.next_values
        return action_values(self.mdp, later)

    @property
    def start_value(self) -> float:
        """The mean of `values` over the start distribution."""
        starts = np.flatnonzero(self.mdp.start)
        return float(self.mdp.start[starts] @ self.values[starts])

    def __repr__(self) -> str:
        return f"Solution(start_value={self.start_value:.8g}, error_bound={self.error_bound:.2g})"
