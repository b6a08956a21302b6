"""What a pair's errors δ say of its value: how fast to learn it, and how much to doubt it.

The margin m is the value's standard error. Optimistic exploration chooses by Q + m, so it retries
the actions that may have been unlucky, and not those known to be bad.

    m² ← (1 − α)² m² + α² δ²

An on-policy learner pays for its own random actions, so for it they must fade. At a step in ten it
draws an action a, and takes that in place of its choice b with probability

    0.1 [m(a) + m(b)] / [Q(b) − Q(a)]

Margins shrink with α, so play becomes greedy in the limit. Its margins also inherit that of the
value in their target (O'Donoghue and others, 2018), or a fall while exploring would be held for
ever against the path that led up to it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.hints import short_loop
from rlzoo.core.kernel import kernel
from rlzoo.core.stream import Stream, uniform
from rlzoo.core.types import Bools, Floats, Ints

from .exploration import any_legal
from .step_size import StepSize, rate, reverses

_DRAWN, _DOUBT = 0.1, 0.1  # how often an action is drawn, and what the margins count for
_INHERITED = 0.8  # of the next value's variance
_WEIGHT = 1.25  # of a margin, with no steady ε; at 1.5, exploring can feed its own margins


class Errors(NamedTuple):
    """What each pair's errors have been like, (S, A), and which rules go by that."""

    reversals: Ints  # of sign, for Kesten's rule
    margins: Floats
    row: Floats  # room for one state's values with their margins
    inherited: Floats  # of length 1: the margin of the value in the next update's target
    kesten: bool = False
    optimistic: bool = False
    fades: bool = False

    @classmethod
    def none(cls, shape: tuple[int, int]) -> "Errors":
        """Before any update."""
        return cls(np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape[1]), np.zeros(1))


@kernel
def note_error(
    errors: Errors, pair: Any, error: float, schedule: StepSize, n: int, shared_by: int
) -> float:
    """Allow for the error of a pair that has had n updates, and return its α."""
    if errors.kesten:
        n = errors.reversals[pair]
        errors.reversals[pair] = n = n + reverses(n, error)
    alpha = rate(schedule, n // shared_by)
    if errors.optimistic:
        variance = ((1.0 - alpha) * errors.margins[pair]) ** 2 + (alpha * error) ** 2
        if errors.fades:
            variance += _INHERITED * alpha * (2.0 - alpha) * errors.inherited[0] ** 2
            errors.inherited[0] = 0.0
        errors.margins[pair] = math.sqrt(variance)
    return alpha


@kernel
def inherit(errors: Errors, state: int, action: int) -> None:
    """Note that the next update's target holds this pair's value."""
    if errors.fades:
        errors.inherited[0] = errors.margins[np.uint64(state), np.uint64(action)]


@kernel
def add_margins(errors: Errors, state: Any, q: Floats) -> None:
    """Put a state's values plus their margins in `row`."""
    weight = _WEIGHT if errors.fades else 1.0
    for action in range(len(q)):
        short_loop()
        errors.row[action] = q[action] + weight * errors.margins[state, action]


@kernel
def retry(errors: Errors, state: Any, q: Floats, legal: Bools, chosen: int, stream: Stream) -> int:
    """The chosen action or, ever more seldom, another that may be as good."""
    if uniform(stream) < _DRAWN:
        other = any_legal(q, legal, stream)
        if uniform(stream) * (q[chosen] - q[other]) <= _doubt(errors, state, chosen, other):
            return other
    return chosen


@kernel
def cost_of_retries(errors: Errors, state: Any, q: Floats, legal: Bools, chosen: int) -> float:
    """How much less than the chosen action's value that of `retry`'s is, on average."""
    total = count = 0.0
    for other in range(len(q)):
        short_loop()
        if legal[other]:
            total += min(q[np.uint64(chosen)] - q[other], _doubt(errors, state, chosen, other))
            count += 1.0
    return _DRAWN * total / count


@kernel
def _doubt(errors: Errors, state: Any, one: int, other: int) -> float:
    margins = errors.margins[state]
    return _DOUBT * (margins[np.uint64(one)] + margins[np.uint64(other)])
