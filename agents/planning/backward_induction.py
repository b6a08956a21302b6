"""Backward induction."""

import numpy as np

from rlzoo.core.mdp import MDP
from rlzoo.core.types import Floats

from .bellman import action_values
from .solution import Solution


def backward_induction(mdp: MDP, horizon: int, terminal_values: Floats | None = None) -> Solution:
    """The best policy for episodes of at most `horizon` steps."""
    values = later = np.zeros(mdp.n_states) if terminal_values is None else terminal_values
    policy = np.empty((horizon, mdp.n_states), np.int32)
    for step in reversed(range(horizon)):
        q = action_values(mdp, values)
        later, values, policy[step] = values, q.max(axis=1), q.argmax(axis=1)
    return Solution(mdp, values, policy, 0.0, horizon=horizon, next_values=later)
