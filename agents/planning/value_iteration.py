"""Value iteration, or synchronous DP: back up every state from the last sweep's values.

    V_t(s) ← max_a Σ p(s′,r | s,a) [r + γ V_t−1(s′)]        until max |V_t − V_t−1| < ε

After Bellman (1957).
"""

from rlzoo.core.mdp import MDP
from rlzoo.core.types import Floats

from .bellman import distance, sweep
from .iteration import Planning, Report
from .solution import Solution


def value_iteration(
    mdp: MDP, epsilon: float = 1e-9, *, max_iterations: int = 100_000, report: Report | None = None
) -> Solution:
    """Sweep until the Bellman error is below `epsilon`. `report` is called with each `Sweep`."""
    run = Planning("value_iteration", mdp, report)

    def step(values: Floats) -> float:
        new, _ = sweep(mdp, values)
        error, values[:] = distance(new, values), new
        run.backups += mdp.n_states
        return error

    return run.iterate(step, epsilon, max_iterations)
