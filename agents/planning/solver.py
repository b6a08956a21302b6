"""`solve`."""

from rlzoo.core.mdp import MDP

from .solution import Solution
from .value_iteration import value_iteration


def solve(mdp: MDP, tolerance: float = 1e-6) -> Solution:
    """The optimal values and policy."""
    return value_iteration(mdp, epsilon=tolerance * 1e-5)
