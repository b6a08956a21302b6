"""Policy evaluation."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from rlzoo.core.mdp import MDP

from .solution import Solution


def _chain(mdp: MDP, policy: Any) -> Any:
    out, n = mdp.outcomes, mdp.n_states
    weights = policy if policy.ndim == 2 else policy[:, None] == np.arange(mdp.n_actions)
    empty = (weights.ravel() > 0) & (np.diff(out.offsets) == 0)
    if empty.any():
        raise ValueError(f"{mdp.describe(*divmod(int(empty.argmax()), mdp.n_actions))} is masked")
    rows = out.rows()
    p, states = weights.ravel()[rows] * out.probabilities, rows // mdp.n_actions
    on = (p > 0) & ~out.terminated
    matrix = sparse.csr_array((mdp.gamma * p[on], (states[on], out.next_states[on])), (n, n))
    return matrix, np.bincount(states, p * out.rewards, n), states[(p > 0) & out.terminated]


def evaluate_policy(
    mdp: MDP, policy: Any, *, method: str = "linear", horizon: int | None = None
) -> Solution:
    """The values of a policy."""
    changing = isinstance(policy, Solution) and policy.policy.ndim == 2 and policy.horizon
    policy = policy.policy if isinstance(policy, Solution) else np.asarray(policy)
    values = np.zeros(mdp.n_states)
    matrix, rewards, ends = _chain(mdp, policy[0] if changing else policy)
    if horizon is not None:
        for step in reversed(range(horizon)):
            if changing:
                matrix, rewards, _ = _chain(mdp, policy[step])
            old, values = values, rewards + matrix @ values
            if not changing and np.abs(values - old).max() < 1e-14:
                break
        return Solution(mdp, values, policy, 0.0, horizon=horizon)
    moving = np.ones(mdp.n_states, bool)
    if mdp.gamma == 1:
        _, labels = csgraph.connected_components(matrix, connection="strong")
        i, j = matrix.nonzero()
        moving = np.isin(labels, np.r_[labels[i[labels[i] != labels[j]]], labels[ends]])
        sums = np.bincount(labels, rewards)[labels]
        for sign in (1, -1):
            sources = np.flatnonzero(~moving & (sums * sign > 0))
            if len(sources):
                hit = np.isfinite(csgraph.dijkstra(matrix.T, indices=sources, min_only=True))
                values[hit] = sign * np.inf
        moving &= np.isfinite(values)
    inner = sparse.eye_array(moving.sum()) - matrix[moving][:, moving]
    values[moving] = linalg.spsolve(inner.tocsc(), rewards[moving])
    return Solution(mdp, values, policy, np.inf)
