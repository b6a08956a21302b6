"""The mixture of some sweeps' results whose changes are most nearly even (Eddy, 1979).

A policy's sweep is linear, so a mixture of values is changed by the same mixture of their changes.
The least squares are solved as the sweeps arrive, by Gram and Schmidt's method.
"""

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats

_LONGEST = 14  # sweeps; more are too nearly alike


class Extrapolation:
    """Follows the sweeps of one policy."""

    def __init__(self, n_states: int) -> None:
        # The first row of each is the best mixture's. The others are directions to move it in.
        self._values, self._changes = np.empty((2, _LONGEST, n_states))
        self._last, self._count = np.empty(n_states), 0

    def begin(self, values: Floats) -> None:
        """Forget all sweeps, and note the values before the next."""
        self._last[:], self._count = values, 0

    def advance(self, values: Floats, enough: float) -> bool:
        """Note a sweep's result. Tells if the best mixture's changes differ by at most `enough`.

        If so, or if there is no room for another sweep, the mixture replaces `values`.
        """
        done = _add(self._values, self._changes, self._count, self._last, values) <= enough
        self._count += 1
        if done or self._count == _LONGEST:
            values[:] = self._values[0]
            self.begin(values)
        return done


@kernel(fastmath={"reassoc", "contract"})
def _add(values: Floats, changes: Floats, new: int, last: Floats, swept: Floats) -> float:
    """Returns the range of the best mixture's changes."""
    mean, size = 0.0, 0.0
    for state in range(len(swept)):
        mean += (swept[state] - last[state]) / len(swept)
    for state in range(len(swept)):
        values[new, state], changes[new, state] = swept[state], swept[state] - last[state] - mean
        last[state] = swept[state]
        size += changes[new, state] ** 2
    for row in range(new + 1 if new else 0):  # subtract the best, each direction, and then the new
        source, target = row, new if row < new else 0
        overlap = square = 0.0
        for state in range(len(swept)):
            overlap += changes[source, state] * changes[target, state]
            square += changes[source, state] ** 2
        share = 1.0 if row == 0 else overlap / square if square > 1e-18 * size else 0.0
        for state in range(len(swept)):
            changes[target, state] -= share * changes[source, state]
            values[target, state] -= share * values[source, state]
    low, high = np.inf, -np.inf
    for state in range(len(swept)):
        low, high = min(low, changes[0, state]), max(high, changes[0, state])
    return high - low
