"""Eligibility traces: how much of each new error goes to the values that led up to it.

e(s,a) ← 1 on a visit, or e(s,a) + 1 if traces accumulate
Q ← Q + α δ e,  then  e ← γ λ e

Only the live traces are kept, in a list, so a step costs in proportion to them and not to the
table. A trace dies when it fades to the cutoff.
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.learner import Learner
from rlzoo.agents.tabular import QLearner, QTable, aim, are_pairs, count_update, log_move
from rlzoo.core import checks
from rlzoo.core.hints import larger, short_loop
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition, overtime
from rlzoo.core.types import Floats, Ints

from .intention import Intention

MOST_PER_STEP = 64  # traces that one step may start


class Traces(NamedTuple):
    """The first `live[0]` rows of `pairs` and `amounts` are the live traces."""

    pairs: Ints  # (n, 2): a state or tile, and an action
    amounts: Floats  # (n, 2): e, and the pair's α
    live: Ints
    places: Ints  # (S, A): where each pair was last listed, which is stale if it is not there now
    fade: float  # γλ
    cutoff: float
    accumulate: bool

    @classmethod
    def of(
        cls, shape: tuple[int, int], gamma: float, lambda_: float, traces: str, cutoff: float
    ) -> "Traces":
        """From a user's settings, for values of this shape."""
        room = (2 * MOST_PER_STEP, 2)
        return cls(
            pairs=np.zeros(room, np.int64),
            amounts=np.zeros(room),
            live=np.zeros(1, np.int64),
            places=np.zeros(shape, np.uint32),
            fade=gamma * checks.probability("lambda_", lambda_),
            cutoff=checks.probability("cutoff", cutoff),
            accumulate=checks.choice("traces", traces, ("replacing", "accumulating"))
            == "accumulating",
        )


class Recent(NamedTuple):
    """What a learner with traces knows of the episode under way."""

    traces: Traces
    intention: Intention


@kernel
def visit(traces: Traces, row: int, action: int, alpha: float) -> float:
    """Raise a pair's trace, and return it."""
    pairs, amounts = traces.pairs, traces.amounts
    place = np.int64(traces.places[row, action])
    if not (place < traces.live[0] and pairs[place, 0] == row and pairs[place, 1] == action):
        place = traces.places[row, action] = traces.live[0]
        pairs[place, 0], pairs[place, 1], amounts[place, 0] = row, action, 0.0
        traces.live[0] += 1
    amounts[place, 0] = amounts[place, 0] + 1.0 if traces.accumulate else 1.0
    amounts[place, 1] = alpha
    return amounts[place, 0]


@kernel
def spread(traces: Traces, values: Floats, error: float, further: float) -> None:
    """Give each live trace its share of an error, and let it fade by γλ and `further`."""
    fade = traces.fade * further
    pairs, amounts, one = traces.pairs, traces.amounts, np.uint64(1)
    live = place = np.uint64(traces.live[0])
    while place > 0:
        place -= one
        trace = amounts[place, 0]
        values[np.uint64(pairs[place, 0]), np.uint64(pairs[place, 1])] += (
            amounts[place, 1] * trace * error
        )
        amounts[place, 0] = trace = trace * fade
        if trace <= traces.cutoff:  # the last in the list, which has had its share, moves here
            live -= one
            for column in range(2):
                pairs[place, column] = pairs[live, column]
                amounts[place, column] = amounts[live, column]
            traces.places[pairs[place, 0], pairs[place, 1]] = place
    traces.live[0] = live


@kernel
def clear(traces: Traces) -> None:
    """End every trace."""
    traces.live[0] = 0


@kernel
def move_along_traces(table: QTable, step: Transition, target: float) -> None:
    """Move Q(s,a) towards a target, and the pairs before it by their share of the same error."""
    state, action = step.state, step.action
    pair, traces = (np.uint64(state), np.uint64(action)), table.extra.traces
    target = aim(table, state, action, target)
    alpha = count_update(table, state, action, target - table.q[pair])
    trace = visit(traces, state, action, alpha)
    log_move(table.log, table, state, action, table.q[pair], target, alpha * trace)
    if table.errors.fades:
        _widen(traces, table.errors.margins, abs(target - table.q[pair]))
    spread(traces, table.q, target - table.q[pair], overtime(step, table.gamma))


@kernel
def _widen(traces: Traces, margins: Floats, error: float) -> None:
    """Make each traced pair's margin at least as large as the move that it is about to make."""
    for place in range(np.uint64(traces.live[0])):
        short_loop()
        pair = np.uint64(traces.pairs[place, 0]), np.uint64(traces.pairs[place, 1])
        move = traces.amounts[place, 0] * traces.amounts[place, 1] * error
        margins[pair] = larger(margins[pair], move)


@kernel
def _full(table: Any) -> bool:
    traces = table.extra.traces
    return traces.live[0] + MOST_PER_STEP > len(traces.pairs)


class Tracing(Learner):
    """The upkeep of a learner whose table's `extra` is a `Recent`."""

    full_kernel = _full
    growing = ("extra.traces.pairs", "extra.traces.amounts")

    def adjust(self, name: str, value: Any) -> None:
        """Put a setting's new value into the table."""
        if name == "lambda_":
            self._change_traces(fade=self.gamma * checks.probability(name, value))
        else:
            super().adjust(name, value)

    def abandon_episode(self) -> None:
        """End every trace, and forget the next action."""
        self.table.extra.traces.live[0] = 0
        self.table.extra.intention.forget()

    def grow(self) -> None:
        """Double the room for traces."""
        pairs, amounts = (np.tile(array, (2, 1)) for array in self.table.extra.traces[:2])
        self._change_traces(pairs=pairs, amounts=amounts)

    def is_sound(self) -> bool:
        """Whether the list of traces has room, and names only values that exist."""
        pairs, amounts, live, places, *_ = self.table.extra.traces
        has_room = 0 <= live[0] <= len(pairs) - MOST_PER_STEP
        return has_room and pairs.shape == amounts.shape and are_pairs(pairs, places.shape)

    def _change_traces(self, **fields: Any) -> None:
        traces, intention = self.table.extra
        self.table = self.table._replace(extra=Recent(traces._replace(**fields), intention))


class TraceLearner(Tracing, QLearner):
    """A tabular learner with traces. `QLearner` lists the other settings.

    Args:
        lambda_: λ, from 0 for the one-step method to 1 for whole returns.
        traces: "replacing" or "accumulating".
        cutoff: A trace dies on fading to this. 0 keeps every trace until the episode ends.
    """

    bytes_per_pair = 37

    def __init__(
        self,
        env: Any,
        *,
        lambda_: float = 0.25,
        traces: str = "replacing",
        cutoff: float = 0.001,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        recent = Recent(
            Traces.of(self.shape, self.gamma, lambda_, traces, cutoff), Intention.none()
        )
        self.table = self.table._replace(extra=recent)
