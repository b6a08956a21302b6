"""Modified policy iteration's two kinds of sweep, tuned: the engine under `solve`."""

from typing import Any

import numpy as np

from rlzoo.agents.planning.parts.bellman import magnitude
from rlzoo.agents.planning.threads import SweepThreads
from rlzoo.core.hints import prefetch
from rlzoo.core.kernel import kernel
from rlzoo.core.models.outcomes import frozen
from rlzoo.core.types import Floats, Ints

from .packing import Rows

_AHEAD = 12  # nodes
_CALL = 20_000  # backups that cost as much as a call from Python
_STRIDE = 4  # sweeps between looks at the changes, so that those which alternate cancel


class Sweeper:
    """Values and a chosen row for each node, improved by sweeps in place or synchronous ones.

    The chosen rows are copied side by side, where they stay in the cache. Another row is skipped
    while it cannot be best: each keeps the Q-value that it last had, and no Q-value can have risen
    by more than the values have since (Hastings and van Nunen, 1977).
    """

    def __init__(
        self, rows: Rows, first_rows: Ints, values: Floats, gamma: float, in_place: bool
    ) -> None:
        self.rows, self.first_rows, self.values = rows, frozen(first_rows), values
        self.choices = first_rows[:-1].copy()
        self.improvements = self.sweeps = 0
        self._gamma, self._in_place = gamma, in_place
        self._threads = SweepThreads(0 if in_place else len(rows.targets))
        self._spare = values if in_place else np.empty_like(values)
        self._policy = Rows.empty(len(values), 0)
        self._ceilings, self._seen = np.empty(len(rows.rewards)), np.empty_like(values)
        if not in_place:  # some rows may be masked
            _choose_by_reward(rows, self.first_rows, self.choices)
        self.restart(0.0)

    def restart(self, bonus: float) -> None:
        """Go on from the present values and choices, with a bonus added to every reward."""
        self.bonus, self._risen, self._seen[:], self._copied = bonus, 0.0, self.values, False
        self._ceilings.fill(np.inf)

    def start_greedily(self) -> None:
        """Make the first synchronous sweep from zeros, which needs only the rewards."""
        self._ceilings[:] = self.rows.rewards
        self.values[:] = self.rows.rewards[self.choices]

    def improve(self) -> tuple[float, float]:
        """Back up every node by its best row. Returns the least and the greatest change."""
        rise = float(np.subtract(self.values, self._seen, out=self._seen).max())
        self._risen += self._gamma * (max(rise, 0.0) if self._in_place else rise)
        margin = 1e-12 * (abs(self._risen) + magnitude(self.values))  # for rounding
        # Synchronous sweeps have rows that sum to 1, and so a second ceiling: r + γ max V.
        top = np.inf if self._in_place else self._gamma * self.values.max() + self.bonus + margin
        parts = self._threads.run(
            len(self.values),
            _improve,
            self.rows,
            self.first_rows,
            self._chosen_rows(),
            self.choices,
            self._gamma,
            self.bonus,
            self.values,
            self._spare,
            self._ceilings,
            self._risen,
            margin,
            top,
            float(self._in_place),
        )
        lows, highs, copied = zip(*parts, strict=True)
        low, high, self._copied = min(lows), max(highs), all(copied)
        self._seen[:] = self.values
        if self._in_place:
            self._risen += max(high, 0.0)
        self.values, self._spare = self._spare, self.values
        self.improvements += 1
        self.sweeps += 1
        return low, high

    def follow(self, blocks: Ints, sweeps: int, enough: float) -> float:
        """Sweep the chosen rows in place, a block at a time, until they change by `enough`.

        A block is swept at most so many times, or more if it is small. If each of its changes is at
        least ρ times the one before, so are all that follow, and that much is added at once
        (Porteus, 1971). A bolder leap may overshoot, and where play can linger that never heals.
        Returns about the largest change in a last sweep.
        """
        marks, changes = np.zeros((2, np.diff(blocks)[1::2].max(initial=0)))
        terms = self._chosen_rows(), blocks, self.values, marks, changes, sweeps, enough
        backups, left = _follow_in_place(*terms)
        self.sweeps += -(-backups // len(self.values))
        return left / _STRIDE

    def spread(self) -> float:
        """Back up every node by its chosen row. Returns the range of the changes."""
        terms = self._chosen_rows(), self._gamma, self.values, self._spare
        parts = self._threads.run(len(self.values), _follow, *terms)
        self.values, self._spare, self.sweeps = self._spare, self.values, self.sweeps + 1
        low, high = parts[0] if len(parts) == 1 else (np.min(parts), np.max(parts))
        return high - low

    def chain_size(self) -> tuple[int, int]:
        """The numbers of unknowns and of terms in `chain`."""
        return len(self.values), int(self._chosen_rows().offsets[-1])

    def chain(self) -> Rows:
        """The chosen rows' equations."""
        rewards, offsets, probabilities, targets = self._chosen_rows()
        return Rows(rewards, offsets, probabilities[: offsets[-1]], targets[: offsets[-1]])

    def adopt(self, solution: Floats) -> None:
        """Take on the values that solve `chain`."""
        self.values[:] = solution
        self.restart(self.bonus)

    def _chosen_rows(self) -> Rows:
        if not self._copied:
            sample = self.choices[:: 1 + len(self.choices) // 50]
            lengths = np.sort(self.rows.offsets[sample + 1] - self.rows.offsets[sample])
            usual = int(lengths[len(lengths) // 2])  # loops of one length are never mispredicted
            while not _gather(self.rows, self.choices, self.bonus, usual, self._policy):
                guess = 1.25 * lengths.clip(usual).mean() * len(self.choices) + 100
                room = int(max(guess, 1.5 * len(self._policy.targets)))
                self._policy = Rows.empty(len(self.choices), room)
            self._copied = True
        return self._policy


@kernel(fastmath={"contract"})
def _mean_next(rows: Rows, row: int, values: Floats) -> float:
    total = 0.0
    for k in range(rows.offsets[row], rows.offsets[row + np.uint64(1)]):
        total += rows.probabilities[k] * values[rows.targets[k]]
    return total


@kernel
def _follow(
    begin: int, end: int, policy: Rows, gamma: float, old: Floats, new: Floats
) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for node in range(begin, end):
        value = policy.rewards[node] + gamma * _mean_next(policy, node, old)
        low, high, new[node] = min(low, value - old[node]), max(high, value - old[node]), value
    return low, high


@kernel(fastmath={"contract"})
def _follow_in_place(
    policy: Rows,
    blocks: Ints,
    values: Floats,
    marks: Floats,
    changes: Floats,
    sweeps: int,
    enough: float,
) -> tuple[int, float]:
    backups, left = 0, 0.0
    for block in range(len(blocks) - 1):
        begin, end = np.uint64(blocks[block]), np.uint64(blocks[block + 1])
        size, done, looks, largest = blocks[block + 1] - blocks[block], 0, 0, 0.0
        limit = sweeps + _CALL // (size + 20) if block & 1 else 1
        while done < limit:
            for node in range(begin, end):
                values[node] = policy.rewards[node] + _mean_next(policy, node, values)
            done += 1
            if done % _STRIDE == 2:
                largest, ratio = _look(begin, end, values, marks, changes, enough)
                looks += 1
                if looks > 1 and largest <= enough:
                    break
                if looks > 2 and 0.5 < ratio < 1 - 1e-6:
                    looks, factor = 1, ratio / (1 - ratio)
                    for k in range(end - begin):
                        values[begin + k] = marks[k] = values[begin + k] + factor * changes[k]
        backups, left = backups + done * size, max(left, largest)
    return backups, left


@kernel(fastmath={"nnan", "nsz", "reassoc"})
def _look(
    begin: Any, end: Any, values: Floats, marks: Floats, changes: Floats, least: float
) -> tuple[float, float]:
    """Note the changes since the last look: the largest, and the least ratio to the one before."""
    largest, ratio = 0.0, 1.0
    for k in range(end - begin):
        before, change = changes[k], values[begin + k] - marks[k]
        marks[k], changes[k] = values[begin + k], change
        own = change / before if abs(before) > least else 1.0
        largest = abs(change) if abs(change) > largest else largest
        ratio = own if own < ratio else ratio
    return largest, ratio


@kernel
def _choose_by_reward(rows: Rows, first_rows: Ints, choices: Ints) -> None:
    for node in range(len(choices)):
        for row in range(first_rows[node], first_rows[node + 1]):
            if rows.rewards[row] > rows.rewards[choices[node]]:
                choices[node] = row


@kernel
def _improve(
    begin: int,
    end: int,
    rows: Rows,
    first_rows: Ints,
    policy: Rows,
    choices: Ints,
    gamma: float,
    bonus: float,
    old: Floats,
    new: Floats,
    ceilings: Floats,
    risen: float,
    margin: float,
    top: float,
    in_place: float,
) -> tuple[float, float, bool]:
    """Also returns whether `policy` had room for every new choice."""
    low, high, copied, one = np.inf, -np.inf, True, np.uint64(1)
    for node in range(begin, end):
        kept = choice = choices[node]
        best = policy.rewards[node] + gamma * _mean_next(policy, node, old)
        ceilings[kept] = -np.inf
        own, allowance = best, risen + margin + in_place * max(high, 0.0)
        for row in range(first_rows[node], first_rows[node + one]):
            if ceilings[row] + allowance > best and rows.rewards[row] + top > best:
                q = rows.rewards[row] + bonus + gamma * _mean_next(rows, row, old)
                ceilings[row] = q - risen
                if q > best:
                    best, choice = q, row
        ceilings[kept] = own - risen
        low, high = min(low, best - old[node]), max(high, best - old[node])
        new[node], choices[node] = best, choice
        if copied and choice != kept:
            copied = _copy_row(rows, choice, bonus, policy, node)
    return low, high, copied


@kernel
def _gather(rows: Rows, choices: Ints, bonus: float, width: int, policy: Rows) -> bool:
    """Copy the chosen rows, padded to at least `width` outcomes. False if they do not fit."""
    for node in range(len(choices)):
        if node + 2 * _AHEAD < len(choices):
            prefetch(rows.offsets, choices[node + 2 * _AHEAD])
            prefetch(rows.rewards, choices[node + 2 * _AHEAD])
            first = np.int64(rows.offsets[choices[node + _AHEAD]])
            for k in range(first, first + 16, 8):
                prefetch(rows.probabilities, k)
                prefetch(rows.targets, k)
        row = choices[node]
        length = max(rows.offsets[row + np.uint64(1)] - rows.offsets[row], np.uint64(width))
        policy.offsets[node + 1] = policy.offsets[node] + length
        if policy.offsets[node + 1] > len(policy.targets):
            return False
        _copy_row(rows, row, bonus, policy, np.uint64(node))
    return True


@kernel
def _copy_row(rows: Rows, row: int, bonus: float, policy: Rows, node: Any) -> bool:
    """Put a row in a node's place, padded with impossible outcomes. False if it does not fit."""
    one = np.uint64(1)
    k, last = rows.offsets[row], rows.offsets[row + one]
    slot, end = policy.offsets[node], policy.offsets[node + one]
    while slot < end:
        policy.probabilities[slot] = rows.probabilities[k] if k < last else 0.0
        policy.targets[slot] = rows.targets[k] if k < last else np.uint32(0)
        k, slot = k + one, slot + one
    policy.rewards[node] = rows.rewards[row] + bonus
    return k >= last
