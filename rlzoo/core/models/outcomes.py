"""The flat arrays of a finite model, and the kernels that sample them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Bools, Floats, Ints

BYTES_PER_OUTCOME = 21
ROW_TOLERANCE = 1e-5  # float32 rows pass, and are rescaled; 0.33 three times does not


class Outcomes(NamedTuple):
    """What each action may lead to. Row s·A + a spans `offsets[row]` to `offsets[row + 1]`."""

    offsets: Ints  # int64
    probabilities: Floats
    next_states: Ints  # int32
    rewards: Floats
    terminated: Bools

    @classmethod
    def empty(cls, n_rows: int, n_outcomes: int) -> "Outcomes":
        """Arrays to fill."""
        kinds = (np.float64, np.int32, np.float64, np.bool_)
        columns: list[np.ndarray] = [np.empty(n_outcomes, kind) for kind in kinds]
        return cls(np.zeros(n_rows + 1, np.int64), *columns)

    @classmethod
    def of(cls, counts: Ints | list[int], *columns: ArrayLike) -> "Outcomes":
        """From each row's number of outcomes, and the four columns."""
        result = cls.empty(len(counts), int(np.sum(counts)))
        np.cumsum(counts, out=result.offsets[1:])
        for target, column in zip(result[1:], columns, strict=True):
            target[:] = column
        return result

    def rows(self) -> Ints:
        """The row of each outcome."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def keep(self, wanted: Bools) -> "Outcomes":
        """Only the wanted outcomes, each still in its row."""
        offsets = np.concatenate(([0], np.cumsum(wanted)))[self.offsets]
        return Outcomes.of(np.diff(offsets), *(column[wanted] for column in self[1:]))

    def merged(self) -> "Outcomes":
        """With outcomes that differ only in their probability joined, in the place of the first."""
        keys = (*self[2:], self.rows())
        order = np.lexsort(keys)
        fresh = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
        fresh |= ~(p := self.probabilities[order] > 0) | np.roll(~p, 1)  # faults stay in sight
        totals, kept = np.zeros(len(order)), np.zeros(len(order), np.bool_)
        totals[order[fresh]] = np.add.reduceat(self.probabilities[order], np.flatnonzero(fresh))
        kept[order[fresh]] = True
        return self._replace(probabilities=totals).keep(kept)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view, like a model's own arrays, so that one compiled version serves both."""
    view = array.view()
    view.flags.writeable = False
    return view


def spans(firsts: Ints, counts: Ints) -> Ints:
    """Ranges of indices, one after another."""
    return np.arange(counts.sum()) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)


@kernel
def sample_outcome(outcomes: Outcomes, row: int, uniform: float) -> int:
    """The index of the row's outcome that a uniform number from [0, 1) selects."""
    index, last = outcomes.offsets[row], outcomes.offsets[row + 1] - 1
    if index > last:
        raise ValueError("the action is masked in this state")
    while index < last:
        uniform -= outcomes.probabilities[index]
        if uniform < 0.0:
            break
        index += 1
    return index


@kernel
def sample_cumulative(cumulative: Floats, uniform: float) -> int:
    """The first index at which a cumulative distribution exceeds a uniform number."""
    guess = int(uniform * len(cumulative))  # right, if all are equally likely
    if cumulative[guess] > uniform and (guess == 0 or cumulative[guess - 1] <= uniform):
        return guess
    return np.int64(first_above(cumulative, np.uint64(0), np.uint64(len(cumulative) - 1), uniform))  # type: ignore[return-value]


@kernel
def first_above(rising: Floats, first: Any, last: Any, number: float) -> Any:
    """The first index from `first` of an entry above a number, or else `last`. All are unsigned."""
    while first < last:
        middle = (first + last) >> np.uint64(1)
        if rising[middle] > number:
            last = middle
        else:
            first = middle + np.uint64(1)
    return first


@kernel
def end_at_terminal(outcomes: Outcomes, terminal: Bools) -> None:
    """Flag every outcome that enters a terminal state."""
    for k in range(len(outcomes.next_states)):
        outcomes.terminated[k] |= terminal[np.uint32(outcomes.next_states[k])]
