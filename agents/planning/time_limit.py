"""Start values under a time limit."""

from typing import Any

import numpy as np

from rlzoo.core.mdp import MDP

from .bellman import action_values
from .policy_evaluation import evaluate_policy
from .solver import solve


def optimal_value(mdp: MDP, horizon: int | None) -> float:
    """The best expected return of episodes cut at `horizon` steps."""
    if horizon is None:
        return solve(mdp).start_value
    values = np.zeros(mdp.n_states)
    for _ in range(horizon):
        old, values = values, action_values(mdp, values).max(axis=1)
        if np.abs(values - old).max() < 1e-13:
            break
    return float(mdp.start @ values)


def policy_value(mdp: MDP, policy: Any, horizon: int | None) -> float:
    """A policy's expected return in episodes cut at `horizon` steps."""
    return evaluate_policy(mdp, policy, horizon=horizon).start_value
