"""The Bellman backup, from which the planners are built.

Q(s,a) = Σ p(s′,r | s,a) [r + γ V(s′)]
"""

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.mdp import MDP
from rlzoo.core.outcomes import Outcomes
from rlzoo.core.types import Bools, Floats


@kernel
def expected_return(outcomes: Outcomes, gamma: float, values: Floats, row: int) -> float:
    """Q(s,a), for row s·A + a."""
    total = 0.0
    for k in range(outcomes.offsets[row], outcomes.offsets[row + 1]):
        future = 0.0 if outcomes.terminated[k] else gamma * values[outcomes.next_states[k]]
        total += outcomes.probabilities[k] * (outcomes.rewards[k] + future)
    return total


@kernel
def _fill(outcomes: Outcomes, legal: Bools, gamma: float, values: Floats, q: Floats) -> None:
    for row in range(len(q)):
        q[row] = expected_return(outcomes, gamma, values, row) if legal[row] else -np.inf


def action_values(mdp: MDP, values: Floats) -> Floats:
    """Q for every state and action; −inf where the action is masked."""
    q = np.empty(mdp.mask.shape)
    _fill(mdp.outcomes, mdp.mask.ravel(), mdp.gamma, values, q.ravel())
    return q
