"""Value iteration."""

import numpy as np

from rlzoo.core.mdp import MDP

from .bellman import action_values
from .greedy import greedy_policy
from .solution import Solution


def value_iteration(mdp: MDP, epsilon: float = 1e-9, max_iterations: int = 100_000) -> Solution:
    """Sweep until no value changes by more than `epsilon`."""
    values, change, sweeps = np.zeros(mdp.n_states), np.inf, 0
    while change > epsilon and sweeps < max_iterations:
        old, values = values, action_values(mdp, values).max(axis=1)
        change, sweeps = np.abs(values - old).max(), sweeps + 1
    bound = change * mdp.gamma / (1 - mdp.gamma) if mdp.gamma < 1 else np.inf
    policy = greedy_policy(mdp, values)
    return Solution(mdp, values, policy, bound, change <= epsilon, sweeps, sweeps * len(values))
