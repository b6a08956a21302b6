"""Upper confidence bounds: pull the arm that could plausibly be best (Auer and others, 2002).

a = argmax Q(a) + c √(ln t / n(a))    after t pulls, n(a) of them of arm a; untried arms first
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.exploration import any_best
from rlzoo.agents.tabular import QTable, move_towards
from rlzoo.core import checks
from rlzoo.core.hints import larger, pick, short_loop, smaller
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.types import Floats, Ints

from .action_values import ActionValues

_ROOT_LOGS = np.sqrt(np.log(np.arange(4096).clip(1)))  # √(ln t), which is slow to work out


@kernel
def _act(table: QTable, state: int) -> int:
    s, (c, widths, pulls, bounds) = np.uint64(state), table.extra
    t = np.uint64(pulls[s])
    root = _ROOT_LOGS[t] if t < len(_ROOT_LOGS) else math.sqrt(math.log(t))
    scale = larger(c * root, 1e-300)  # above 0, so that an untried arm's bound is ∞
    chosen, best, second = 0, -np.inf, -np.inf
    for arm in range(len(bounds)):
        short_loop()
        bounds[arm] = bound = table.q[s, arm] + scale * widths[s, arm]
        chosen, second = pick(bound >= best, arm, chosen), larger(second, smaller(bound, best))
        best = larger(best, bound)
    if best > second and table.legal[s, np.uint64(chosen)]:  # mostly so, which spares a second pass
        return chosen
    return any_best(bounds, table.legal[s], table.stream)


@kernel
def _learn(table: QTable, step: Transition) -> None:
    move_towards(table, step.state, step.action, step.reward)
    pair = np.uint64(step.state), np.uint64(step.action)
    table.extra.widths[pair] = 1.0 / math.sqrt(table.updates[pair])
    table.extra.pulls[pair[0]] += 1


class Confidence(NamedTuple):
    """c, 1/√n for each state and arm, t for each state, and room for a bound on each arm."""

    c: float
    widths: Floats
    pulls: Ints
    bounds: Floats


class UCB(ActionValues):
    """Optimism in proportion to uncertainty.

    Args:
        c: The width of the bounds, in units of reward.
        alpha: A constant learning rate, or None for sample averages.
    """

    act_kernel, learn_kernel = _act, _learn
    bytes_per_pair = 41
    carried: Mapping[str, str] = {"extra.widths": "sa", "extra.pulls": "s"}

    def __init__(
        self,
        env: Any,
        *,
        c: float = 2.0,
        alpha: float | None = None,
        gamma: float | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, alpha=alpha, gamma=gamma, seed=seed)
        extra = Confidence(
            checks.number("c", c, 0),
            widths=np.full(self.shape, np.inf),
            pulls=np.zeros(self.shape[0], np.int64),
            bounds=np.zeros(self.shape[1]),
        )
        self.table = self.table._replace(extra=extra)
