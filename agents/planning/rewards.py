"""The expected reward of each row, and how far rounding may have moved it."""

from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.mdp import MDP
from rlzoo.core.outcomes import Outcomes
from rlzoo.core.types import Bools, Floats

from .bellman import EPSILON


class Rewards(NamedTuple):
    """Rewards by row s·A + a."""

    means: Floats  # −inf where the action is not to be taken
    width: int  # the most outcomes in a row
    cancelled: float  # the most that a row's gains and losses cancel: rounding grows with it


def expected_rewards(mdp: MDP, potential: Floats | None = None) -> Rewards:
    """Each row's mean reward, or with a potential Φ, its mean of r + γΦ(s′) − Φ(s).

    Shaping by a potential lowers every state's value by Φ(s) and changes no policy's rank.
    """
    outcomes, means, spare = mdp.outcomes, np.empty(mdp.mask.size), 0.0
    if potential is not None:
        here = potential[outcomes.rows() // mdp.n_actions]
        there = np.where(outcomes.terminated, 0, potential[outcomes.next_states])
        change, decay = mdp.gamma * (there - here), (1 - mdp.gamma) * here
        outcomes = outcomes._replace(rewards=outcomes.rewards + change - decay)
        outcomes.rewards.flags.writeable = False
        spare = float(np.abs(change).max() + np.abs(decay).max())
    width, cancelled = _average(outcomes, mdp.mask.ravel(), means)
    return Rewards(means, width, cancelled + spare)


@kernel(fastmath={"reassoc", "contract"})
def _average(outcomes: Outcomes, legal: Bools, means: Floats) -> tuple[int, float]:
    offsets, probabilities, _, rewards, _ = outcomes
    width, cancelled = 0, 0.0
    for row in range(len(means)):
        total = size = 0.0
        for k in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            term = probabilities[k] * rewards[k]
            total += term
            size += abs(term)
        width = max(width, offsets[row + 1] - offsets[row])
        cancelled = max(cancelled, size - abs(total))
        # A fair bet is free, though 0.1 × 9 − 0.9 × 1 is not quite 0 in binary.
        fair = abs(total) <= 2 * EPSILON * size
        means[row] = (0.0 if fair else total) if legal[row] else -np.inf
    return width, cancelled
