"""Synchronous sweeps of a model whose pairs share rows: each expectation is computed once."""

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.models.outcomes import frozen, spans
from rlzoo.core.models.pairs import Pairs
from rlzoo.core.types import Bools, Floats, Ints

from .packing import Rows

_PIECE = 1024  # terms; a longer row is summed in pieces, which rounds far less


class SharedSweeper:
    """What `Sweeper` does for a model with a row for each pair.

    Attributes:
        width: A backup rounds no more than one over so many outcomes does.
    """

    def __init__(self, pairs: Pairs, rewards: Floats, values: Floats, gamma: float) -> None:
        offsets, probabilities, targets, _, _ = pairs.outcomes
        self.rows = Rows(
            frozen(rewards), offsets.view(np.uint64), probabilities, targets.view(np.uint32)
        )
        self.values, self.choices, self._gamma = values, np.empty(len(values), np.uint64), gamma
        self.improvements = self.sweeps = 0
        self._first, self._after = pairs.first.view(np.uint64), pairs.rows.view(np.uint32)
        self._means, self._runs = np.zeros(len(offsets) - 1), np.empty(len(offsets) - 1, np.bool_)
        self._earned, self._leads = np.empty(len(values)), np.empty(len(values), np.uint32)
        self._every = self._used = np.arange(len(self._means))
        _find_runs(self.rows, self._runs)
        # A long row's sum may be further from 1 than its pieces round, so it is divided out.
        self._scales = np.full(len(self._means), gamma)
        long = np.flatnonzero((lengths := offsets[1:] - offsets[:-1]) > _PIECE)
        if len(long):
            sums, ones = np.empty(len(lengths)), np.ones(max(len(values), len(lengths)))
            _expect(self.rows, self._runs, long, ones, ones, sums)
            self._scales[long] /= sums[long]
        self.width = min(int(lengths.max()), _PIECE) + int(lengths.max()) // _PIECE

    def start_greedily(self) -> None:
        """Make the first sweep, from zeros."""
        self._choose()

    def improve(self) -> tuple[float, float]:
        """Back up every state by its best pair. Returns the least and the greatest change."""
        _expect(self.rows, self._runs, self._every, self._scales, self.values, self._means)
        self.improvements, self.sweeps = self.improvements + 1, self.sweeps + 1
        return self._choose()

    def spread(self) -> float:
        """Back up every state by its chosen pair. Returns the range of the changes."""
        self.sweeps += 1
        _expect(self.rows, self._runs, self._used, self._scales, self.values, self._means)
        return _follow(self._earned, self._leads, self._means, self.values)

    def chain_size(self) -> tuple[int, int]:
        """The numbers of unknowns and of terms in `chain`."""
        offsets = self.rows.offsets
        return len(self._used), int((offsets[self._used + 1] - offsets[self._used]).sum())

    def chain(self) -> Rows:
        """The chosen pairs' equations, from row to row: there may be far fewer rows than states."""
        offsets = self.rows.offsets.view(np.int64)
        counts = offsets[self._used + 1] - offsets[self._used]
        picks, starts = spans(offsets[self._used], counts), np.append(0, np.cumsum(counts))
        p, states = self.rows.probabilities[picks], self.rows.targets[picks]
        rewards = np.add.reduceat(p * self._earned[states], starts[:-1])
        return Rows(rewards, starts, p, np.searchsorted(self._used, self._leads)[states])

    def adopt(self, solution: Floats) -> None:
        """Take on the values that solve `chain`."""
        self._means[self._used] = self._gamma * solution
        _follow(self._earned, self._leads, self._means, self.values)

    def _choose(self) -> tuple[float, float]:
        used = np.zeros(len(self._means), np.bool_)
        terms = self._first, self._after, self.rows.rewards, self._means, self.values
        changes = _improve(*terms, self.choices, self._earned, self._leads, used)
        (self._used,) = used.nonzero()
        return changes


@kernel
def _find_runs(rows: Rows, runs: Bools) -> None:
    """Flag the long rows whose next states are consecutive, as those of a dense matrix are."""
    for row in range(len(runs)):
        targets = rows.targets[rows.offsets[row] : rows.offsets[row + 1]]
        run = len(targets) >= 16
        for k in range(len(targets) - 1):
            run &= targets[k + 1] - targets[k] == 1
        runs[row] = run


@kernel
def _expect(
    rows: Rows, runs: Bools, wanted: Ints, scales: Floats, values: Floats, means: Floats
) -> None:
    place = 0
    while place < len(wanted):
        may = runs[wanted[place]] and place + 4 <= len(wanted)
        if may and _expect_four(rows, runs, wanted, place, values, means):
            end = place + 4
        else:
            means[wanted[place]], end = _expect_one(rows, runs, wanted[place], values), place + 1
        while place < end:
            means[wanted[place]] *= scales[wanted[place]]
            place += 1


@kernel(fastmath={"reassoc", "contract"})
def _expect_one(rows: Rows, runs: Bools, row: int, values: Floats) -> float:
    begin, last, total = rows.offsets[row], rows.offsets[row + 1], 0.0
    while begin < last:
        end, piece = min(begin + np.uint64(_PIECE), last), 0.0
        if runs[row]:
            first = np.uint64(rows.targets[begin])
            for k in range(end - begin):
                piece += rows.probabilities[begin + k] * values[first + k]
        else:
            for k in range(begin, end):
                piece += rows.probabilities[k] * values[rows.targets[k]]
        begin, total = end, _added(total, piece)
    return total


@kernel(fastmath={"reassoc", "contract"})
def _expect_four(
    rows: Rows, runs: Bools, wanted: Ints, place: int, values: Floats, means: Floats
) -> bool:
    """Four rows in one loop, which is far quicker. False unless all are the same run of states."""
    offsets, p = rows.offsets, rows.probabilities
    begin = offsets[wanted[place]]
    first, size = np.uint64(rows.targets[begin]), offsets[wanted[place] + 1] - begin
    for i in range(place, place + 4):
        row = wanted[i]
        if not runs[row] or size > _PIECE or offsets[row + 1] - offsets[row] != size:
            return False
        if rows.targets[offsets[row]] != first:
            return False
    b, c, d = offsets[wanted[place + 1]], offsets[wanted[place + 2]], offsets[wanted[place + 3]]
    one = two = three = four = 0.0
    for k in range(size):
        value = values[first + k]
        one, two = one + p[begin + k] * value, two + p[b + k] * value
        three, four = three + p[c + k] * value, four + p[d + k] * value
    means[wanted[place]], means[wanted[place + 1]] = one, two
    means[wanted[place + 2]], means[wanted[place + 3]] = three, four
    return True


@kernel(fastmath={"contract"})
def _added(total: float, piece: float) -> float:
    """A sum that the compiler may not merge with the one that gave `piece`."""
    return total + piece


@kernel
def _follow(earned: Floats, leads: Ints, means: Floats, values: Floats) -> float:
    low, high = np.inf, -np.inf
    for state in range(len(values)):
        new = earned[state] + means[leads[state]]
        low, high = min(low, new - values[state]), max(high, new - values[state])
        values[state] = new
    return high - low


@kernel
def _improve(
    first: Ints,
    after: Ints,
    rewards: Floats,
    means: Floats,
    values: Floats,
    choices: Ints,
    earned: Floats,
    leads: Ints,
    used: Bools,
) -> tuple[float, float]:
    """Also notes each best pair's reward and row, and flags those rows."""
    low, high = np.inf, -np.inf
    for state in range(len(values)):
        best, choice = -np.inf, first[state]
        for pair in range(first[state], first[state + 1]):
            q = rewards[pair] + means[after[pair]]
            if q > best:
                best, choice = q, pair
        low, high = min(low, best - values[state]), max(high, best - values[state])
        values[state], choices[state] = best, choice
        earned[state], leads[state], used[after[choice]] = rewards[choice], after[choice], True
    return low, high
