"""Upper confidence bounds: pull the arm that could plausibly be best (Auer and others, 2002).

a = argmax Q(a) + c √(ln t / n(a))    after t pulls, n(a) of them of arm a; untried arms first
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats

from ..exploration import any_best
from ..tabular import QTable
from .action_values import ActionValues


@kernel
def _act(table: QTable, state: int) -> int:
    c, bounds = table.extra
    q, n = table.q[state], table.updates[state]
    t = 0
    for arm in range(len(n)):
        t += n[arm]
    log_t = math.log(max(t, 1))
    for arm in range(len(n)):
        bound = q[arm] + c * math.sqrt(log_t / n[arm])
        bounds[arm] = bound if n[arm] else np.inf
    return any_best(bounds, table.legal[state], table.stream)


class Confidence(NamedTuple):
    """c, and room for a bound on each arm."""

    c: float
    bounds: Floats


class UCB(ActionValues):
    """Optimism in proportion to uncertainty.

    Args:
        c: The width of the bounds, in units of reward.
        alpha: A constant learning rate, or None for sample averages.
    """

    act_kernel = _act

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
        extra = Confidence(checks.number("c", c, 0), np.zeros(self.shape[1]))
        self.table = self.table._replace(extra=extra)
