"""Readers for models whose pairs share rows, or whose states have different actions."""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints

from .outcomes import Outcomes
from .pairs import Pairs
from .readers import numbers, state_set

_WORTH_A_LOOK = 20_000  # entries of T
_SAVING = 8  # rows are shared if that leaves at most one entry in so many


class Matrix(NamedTuple):
    """A user's rows of probabilities, not copied. A dense matrix has no `columns`."""

    offsets: Ints
    entries: Floats
    columns: Ints
    width: int

    @classmethod
    def of(cls, T: Any, shape: str) -> "Matrix":
        """From two dimensions, dense or sparse."""
        from scipy import sparse

        table = T.tocsr() if sparse.issparse(T) and T.ndim == 2 else numbers("T", T)
        if table.ndim != 2 or 0 in table.shape:
            raise ValueError(f"T must have shape {shape}, not {table.shape}")
        if isinstance(table, np.ndarray):
            kind = np.int32 if table.size < 2**30 else np.int64
            offsets: Any = np.arange(0, table.size + 1, table.shape[1], dtype=kind)
            entries, columns = table.ravel(), np.empty(0, np.int32)
        else:
            offsets, entries, columns = table.indptr, table.data, table.indices
        return cls(
            np.require(offsets, None, ["C", "W"]),
            np.require(entries, np.float64, ["C", "W"]),
            np.require(columns, np.int32, ["C", "W"]),
            table.shape[1],
        )

    @property
    def n_rows(self) -> int:
        """How many rows there are."""
        return len(self.offsets) - 1

    def distinct(self) -> tuple[Ints, Ints] | None:
        """Each row's number among the different rows, and one row for each number; if that pays."""
        if len(self.entries) < _WORTH_A_LOOK:
            return None
        if self._is_deterministic():  # then a row is known by its next state
            firsts = np.full(self.width, -1)
            _note_rows(self.columns, firsts)
            return self.columns.copy(), firsts
        if self.n_rows > 4096 and self._estimate_distinct() > self.n_rows / _SAVING:
            return None
        after, room, weights = np.empty(self.n_rows, np.int32), 4096, self._weights()
        while True:
            slots, firsts = np.full(4 * room, -1, np.int32), np.empty(room, np.int64)
            count = _number_rows(self, weights, len(self.entries) // _SAVING, slots, firsts, after)
            if count < room:
                return None if count < 0 else (after, firsts[:count])
            room *= 16

    def gather(self, rows: Ints, loops: Ints) -> Outcomes:
        """Some rows with no rewards, and then a row that stays put for each of some states."""
        room = int((self.offsets[rows + 1] - self.offsets[rows]).sum())
        if not len(self.columns):
            room = min(room, int(np.count_nonzero(self.entries)) if room > 2**22 else room)
        size, offsets = room + len(loops) + 1, np.zeros(len(rows) + len(loops) + 1, np.int64)
        p, next_states = np.empty(size), np.empty(size, np.int32)
        end = _gather(self, rows.astype(np.int64), offsets, p, next_states)
        size = end + len(loops)
        offsets[len(rows) :], p[end:size], next_states[end:size] = range(end, size + 1), 1, loops
        for column in (p, next_states):
            column.resize(size, refcheck=False)
        return Outcomes(offsets, p, next_states, np.zeros(size), np.zeros(size, np.bool_))

    def _estimate_distinct(self) -> float:
        """From the rows that a sample meets once and twice (Chao, 1984).

        A few rows that are very common, such as those that restart a race, do not mislead it.
        """
        count = 4 * int(self.n_rows**0.5)
        places = np.sort(np.arange(count) ** 2 * 0.6180339887498949 % 1) * len(self.entries)
        sample = np.searchsorted(self.offsets, places.astype(self.offsets.dtype), "right")
        prints = np.empty(len(sample := np.unique(sample - 1)))
        _fingerprints(self, sample, self._weights(), prints)
        meetings = np.unique(prints, return_counts=True)[1]
        once, twice = (np.count_nonzero(meetings == times) for times in (1, 2))
        return float(len(meetings) + once * (once - 1) / (2 * twice + 2))

    def _is_deterministic(self) -> bool:
        fits = len(self.columns) == self.n_rows >= _SAVING * self.width
        return fits and _are_certain(self)

    def _weights(self) -> Floats:
        return 2 + np.sin(np.arange(0 if len(self.columns) else self.width) ** 2.0)


def read_afterstates(after: Any, T: Any, R: Any, terminal: Any) -> tuple[Pairs, int]:
    """Read `MDP.from_afterstates`'s arguments. Gives the pairs, and the number of actions."""
    matrix, after, rewards = Matrix.of(T, "(rows, S)"), np.asarray(after), numbers("R", R)
    if after.ndim != 2 or len(after) != matrix.width or not after.size:
        raise ValueError(f"after must have shape ({matrix.width}, A), not {after.shape}")
    if rewards.shape != after.shape:
        raise ValueError(f"R must have after's shape, {after.shape}, not {rewards.shape}")
    return _by_table(matrix, np.arange(matrix.n_rows), after, rewards, terminal), after.shape[1]


def read_if_shared(T: Any, R: Any, terminal: Any, mask: Any) -> tuple[Pairs, int] | None:
    """Read `MDP.from_arrays`'s arguments, if they are sound and many rows of T are equal."""
    from scipy import sparse

    table = T if sparse.issparse(T) else numbers("T", T)
    if table.size < _WORTH_A_LOOK or table.ndim != 3 - sparse.issparse(T) or sparse.issparse(R):
        return None
    n, rewards = table.shape[-1], numbers("R", R)
    shape = n, int(np.prod(table.shape[:-1])) // n
    fits = table.shape in ((*shape, n), (n * shape[1], n)) and rewards.shape in (shape, shape[:1])
    if not fits or (mask is not None and np.shape(mask) != shape):
        return None
    matrix = Matrix.of(table if table.ndim == 2 else table.reshape(-1, n), "(S·A, S)")
    if (found := matrix.distinct()) is None:
        return None
    rewards = np.broadcast_to(rewards.reshape(n, -1), shape)
    rewards = rewards if mask is None else np.where(numbers("mask", mask) != 0, rewards, -np.inf)
    return _by_table(matrix, found[1], found[0].reshape(shape), rewards, terminal), shape[1]


def read_pairs(states: Any, actions: Any, T: Any, R: Any, terminal: Any) -> tuple[Pairs, int]:
    """Read `MDP.from_pairs`'s arguments. Gives the pairs, and the number of actions."""
    matrix = Matrix.of(T, "(pairs, S)")
    rewards: Any = np.array(numbers("R", R))
    n, n_states = matrix.n_rows, matrix.width
    for name, column in (("states", states), ("actions", actions), ("R", rewards)):
        if np.shape(column) != (n,):
            raise ValueError(
                f"{name} must have shape ({n},), like T's rows, not {np.shape(column)}"
            )
    states, actions = _indices("states", states, n_states), _indices("actions", actions, 2**31 - 1)
    found, loops = matrix.distinct(), _states(terminal, n_states)
    n_actions = int(actions.max()) + 1
    rows: Any
    rows, firsts = found or (np.arange(n), np.arange(n))
    if not _ascend(states, actions):
        order = np.lexsort((actions, states))
        states, actions, rows, rewards = (x[order] for x in (states, actions, rows, rewards))
        if (twice := (np.diff(states) == 0) & (np.diff(actions) == 0)).any():
            state, action = states[twice.argmax()], actions[twice.argmax()]
            raise ValueError(f"state {state}, action {action} is given twice")
    if len(loops) or not rewards.min() > -np.inf:
        kept = (rewards != -np.inf) & ~np.isin(states, loops)
        at, own = np.searchsorted(states[kept], loops), len(firsts) + np.arange(len(loops))
        states, actions, rows, rewards = (
            np.insert(column[kept], at, extra)
            for column, extra in ((states, loops), (actions, 0), (rows, own), (rewards, 0))
        )
    first = np.searchsorted(states, np.arange(n_states + 1, dtype=np.int32))
    if found or len(loops):
        pairs = _shared(matrix, firsts, loops, first, actions, rows, rewards)
        return (pairs if found else pairs.copied_out()), n_actions
    outcomes, legal = matrix.gather(rows, loops), np.ones(len(rows), np.bool_)
    outcomes = outcomes._replace(rewards=np.repeat(rewards, np.diff(outcomes.offsets)))
    return Pairs.of(outcomes, first, legal, actions=actions), n_actions


def _by_table(matrix: Matrix, firsts: Ints, after: Ints, rewards: Floats, terminal: Any) -> Pairs:
    """From (S, A) rewards, and (S, A) places in a list of the matrix's rows."""
    loops, legal = _states(terminal, len(after)), rewards != -np.inf
    legal[loops] = True
    first = np.zeros(len(after) + 1, np.int64)
    legal.sum(axis=1).cumsum(out=first[1:])
    rows, rewards = after[legal], rewards[legal]
    own = (first[loops, None] + np.arange(after.shape[1])).ravel()
    rows[own] = rewards[own] = 0
    rows = _indices("after", rows, len(firsts))
    rows[own] = len(firsts) + np.arange(len(own)) // after.shape[1]
    every = np.broadcast_to(np.arange(after.shape[1], dtype=np.int32), after.shape)
    actions = every[legal] if len(rows) < after.size else np.empty(0, np.int32)
    return _shared(matrix, firsts, loops, first, actions, rows, rewards)


def _shared(
    matrix: Matrix, firsts: Ints, loops: Ints, first: Ints, actions: Ints, rows: Ints, R: Floats
) -> Pairs:
    """Keep only the rows that some pair leads to."""
    rows, used = rows.astype(np.int32, copy=False), np.zeros(len(firsts) + len(loops), np.int32)
    _flag(rows, used)
    if not used.all():
        rows, firsts = (np.cumsum(used) - 1)[rows], firsts[used[: len(firsts)] > 0]
    outcomes, legal = matrix.gather(firsts, loops), np.ones(len(rows), np.bool_)
    return Pairs.of(outcomes, first, legal, actions=actions, rows=rows, rewards=R)


def _states(terminal: Any, n_states: int) -> Ints:
    return np.flatnonzero(() if terminal is None else state_set(terminal, n_states))


def _indices(name: str, given: Any, n: int) -> Ints:
    array = np.asarray(given)
    if array.dtype.kind == "f" and (abs(array) < 2**31).all() and (array % 1 == 0).all():
        array = array.astype(np.int64)
    if array.dtype.kind in "iub":
        narrow = np.empty(len(array), np.int32)
        if _narrow(array.astype(np.int64, copy=False), n, narrow):
            return narrow
    raise ValueError(f"{name} must hold whole numbers from 0 to {n - 1:,}")


@kernel
def _narrow(wide: Ints, n: int, narrow: Ints) -> bool:
    """Copy some indices, and tell whether all are below n."""
    strays = 0
    for i in range(len(wide)):
        narrow[i], strays = wide[i], strays | wide[i] | (n - 1 - wide[i])
    return strays >= 0


@kernel
def _ascend(states: Ints, actions: Ints) -> bool:
    ordered = True
    for i in range(len(states) - 1):
        ordered &= (np.int64(states[i]) << 32) + actions[i] < (
            np.int64(states[i + 1]) << 32
        ) + actions[i + 1]
    return ordered


@kernel
def _are_certain(matrix: Matrix) -> bool:
    offsets, entries, columns, width = matrix
    certain = True
    for row in range(len(entries)):
        certain &= (
            (offsets[row] == row)
            & (entries[row] == 1)
            & (columns[row] >= 0)
            & (columns[row] < width)
        )
    return certain


@kernel
def _note_rows(columns: Ints, firsts: Ints) -> None:
    for row in range(len(columns)):
        firsts[np.uint32(columns[row])] = row


@kernel
def _flag(rows: Ints, used: Ints) -> None:
    for row in rows:
        used[np.uint32(row)] = 1


@kernel(fastmath={"reassoc", "contract"})
def _fingerprint(matrix: Matrix, row: int, weights: Floats) -> float:
    begin, end, total = np.uint64(matrix.offsets[row]), np.uint64(matrix.offsets[row + 1]), 0.0
    if len(matrix.columns):
        while begin < end:
            weight = 1 + (np.int64(matrix.columns[begin]) * 0x9E3779B1 & 0xFFFFFFFF)
            total, begin = total + matrix.entries[begin] * weight, begin + np.uint64(1)
    else:
        for k in range(end - begin):
            total += matrix.entries[begin + k] * weights[k]
    return total


@kernel
def _fingerprints(matrix: Matrix, rows: Ints, weights: Floats, prints: Floats) -> None:
    for i in range(len(rows)):
        prints[i] = _fingerprint(matrix, rows[i], weights)


@kernel
def _equal(matrix: Matrix, row: np.uint64, other: np.uint64) -> bool:
    offsets, entries, columns, _ = matrix
    here, there = np.uint64(offsets[row]), np.uint64(offsets[other])
    size = np.uint64(offsets[row + np.uint64(1)]) - here
    same = np.uint64(offsets[other + np.uint64(1)]) - there == size
    if same and len(columns):
        while same and size:
            size -= np.uint64(1)
            same = columns[here + size] == columns[there + size]
            same &= entries[here + size] == entries[there + size]
    elif same:
        same = entries[here] == entries[there]
        size *= np.uint64(same)
        for k in range(size):
            same &= entries[here + k] == entries[there + k]
    return bool(same)


@kernel
def _number_rows(
    matrix: Matrix, weights: Floats, budget: int, slots: Ints, firsts: Ints, after: Ints
) -> int:
    """How many rows differ. It stops when `firsts` is full, or with −1 past a budget of entries."""
    count, last, guess = 0, np.uint64(len(slots) - 1), 0
    for row in range(len(after)):
        # The rows of one state mostly come in the same order as those of the last.
        if guess < count and _equal(matrix, np.uint64(row), np.uint64(firsts[np.uint64(guess)])):
            after[row], guess = guess, guess + 1
            continue
        bits = np.float64(_fingerprint(matrix, row, weights)).view(np.uint64)
        slot = ((bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
        slot, tries = slot & last, 0
        while (
            slots[slot] >= 0
            and tries < 16
            and not _equal(matrix, np.uint64(row), np.uint64(firsts[slots[slot]]))
        ):
            slot, tries = (slot + np.uint64(1)) & last, tries + 1
        if slots[slot] < 0 or tries == 16:  # rows that differ only slightly must not pile up
            slots[slot], firsts[count], count = count, row, count + 1
            budget -= matrix.offsets[row + 1] - matrix.offsets[row]
            if budget < 0 or count == len(firsts):
                return -1 if budget < 0 else count
        after[row], guess = slots[slot], slots[slot] + 1
    return count


@kernel
def _gather(matrix: Matrix, rows: Ints, offsets: Ints, p: Floats, next_states: Ints) -> int:
    end = np.uint64(0)
    for i, row in enumerate(rows):
        begin, whole = np.uint64(matrix.offsets[row]), len(matrix.columns) == 0
        size = np.uint64(matrix.offsets[row + 1]) - begin
        if whole:  # a dense row with no zero is copied many entries at a time
            for k in range(size):
                whole &= matrix.entries[begin + k] != 0
        if whole:
            for k in range(size):
                p[end + k], next_states[end + k] = matrix.entries[begin + k], k
            end += size
        else:
            for k in range(begin, begin + size):
                p[end] = matrix.entries[k]
                next_states[end] = matrix.columns[k] if len(matrix.columns) else np.int32(k - begin)
                end += np.uint64(matrix.entries[k] != 0)
        offsets[i + 1] = end
    return np.int64(end)  # type: ignore[return-value]
