"""Greedy policies."""

import numpy as np

from rlzoo.core.mdp import MDP
from rlzoo.core.types import Bools, Floats, Ints

from .bellman import action_values
from .solution import Solution


def best_actions(mdp: MDP, values: Floats | Solution) -> Bools:
    """All tied best actions, (S, A); none in terminal states."""
    q = values.q_values if isinstance(values, Solution) else action_values(mdp, values)
    return (q >= q.max(axis=1, keepdims=True) - 1e-9) & mdp.mask & ~mdp.terminal[:, None]


def greedy_policy(mdp: MDP, values: Floats | Solution) -> Ints:
    """A best action for each state, which among ties heads for the end."""
    best, out = best_actions(mdp, values), mdp.outcomes
    policy = np.where(mdp.terminal, mdp.mask.argmax(axis=1), best.argmax(axis=1))
    done, rows = mdp.terminal.copy(), out.rows()
    while mdp.gamma == 1:
        leads = np.bincount(rows[out.terminated | done[out.next_states]], minlength=best.size)
        useful = best & (leads.reshape(best.shape) > 0) & ~done[:, None]
        found = useful.any(axis=1)
        if not found.any():
            break
        policy[found], done[found] = useful.argmax(axis=1)[found], True
    return policy
