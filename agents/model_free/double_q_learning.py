"""Double Q-learning: one table picks the next action, another values it (van Hasselt, 2010).

A(s,a) ← A(s,a) + α [r + γ B(s′, argmax A(s′,·)) − A(s,a)]

A coin decides at each step which table is A. The maximum of noisy values is too high on average,
and splitting the choice from the value removes that optimism. Play follows Q = (A + B) / 2.

Optimistic exploration also adds |A − B| / 2 to the margin. Otherwise an action that only one table
overrates would be chosen in every target, and never tried again.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlzoo.agents.parts.exploration import any_best
from rlzoo.agents.tabular import QLearner, QTable, aim, count_update, log_move
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.stream import below
from rlzoo.core.types import Floats


@kernel
def _learn(table: QTable, step: Transition) -> None:
    coin = below(table.stream, 2)
    a, b = table.extra[:, np.uint64(coin)], table.extra[:, np.uint64(1 - coin)]
    future = 0.0
    if not step.terminated:
        after = np.uint64(step.next_state)
        future = b[after, np.uint64(any_best(a[after], table.legal[after], table.stream))]
    target = aim(table, step.state, step.action, step.reward + step.discount * future)
    pair = np.uint64(step.state), np.uint64(step.action)
    _widen(table, pair, -0.5 * abs(a[pair] - b[pair]))
    alpha = count_update(table, step.state, step.action, target - a[pair], 2)
    log_move(table.log, table, step.state, step.action, a[pair], target, alpha)
    a[pair] += alpha * (target - a[pair])
    table.q[pair] = 0.5 * (a[pair] + b[pair])
    _widen(table, pair, 0.5 * abs(a[pair] - b[pair]))


@kernel
def _widen(table: QTable, pair: Any, amount: float) -> None:
    if table.errors.optimistic:
        table.errors.margins[pair] += amount


class DoubleQLearning(QLearner):
    """Q-learning with two tables. `QLearner` lists the settings."""

    learn_kernel = _learn
    bytes_per_pair = 49
    maximises, usual_epsilon = False, 0.02
    carried: Mapping[str, str] = {"extra": "s.a"}

    def __init__(self, env: Any, **options: Any) -> None:
        super().__init__(env, **options)
        self.table = self.table._replace(extra=np.stack([self.table.q] * 2, axis=1))

    def lift(self, rise: float) -> None:
        """Raise both tables."""
        super().lift(rise)
        self.table.extra[:] += rise

    @property
    def q_values(self) -> Floats:
        """The mean of the two tables, (S, A). It is read-only."""
        view: Floats = self.table.q.view()
        view.flags.writeable = False
        return view

    @property
    def halves(self) -> Floats:
        """The two tables, (2, S, A)."""
        return self.table.extra.swapaxes(0, 1)
