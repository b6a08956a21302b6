"""Modified policy iteration's two kinds of sweep, tuned: the engine under `solve`."""

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints

from .bellman import magnitude
from .packing import Rows


class Sweeper:
    """Values and a chosen row for each node, improved by sweeps in place or synchronous ones.

    A row is skipped while it cannot be best: each keeps the Q-value that it last had, and no
    Q-value can have risen by more than the values have since (Hastings and van Nunen, 1977).
    """

    def __init__(
        self, rows: Rows, first_rows: Ints, values: Floats, gamma: float, in_place: bool
    ) -> None:
        self.rows, self.first_rows, self.values = rows, first_rows, values
        self.choices = first_rows[:-1].copy()
        self.improvements = self.sweeps = 0
        self._gamma, self._in_place = gamma, in_place
        self._spare = values if in_place else np.empty_like(values)
        self._policy = Rows.empty(len(values), 0)
        self._ceilings = np.empty(len(rows.rewards))
        self.set_bonus(0.0)

    def set_bonus(self, bonus: float) -> None:
        """Add this to every reward from now on."""
        self.bonus, self._risen, self._seen = bonus, 0.0, self.values.copy()
        if self.values.any():
            self._ceilings.fill(np.inf)
        else:
            np.add(self.rows.rewards, bonus, out=self._ceilings)

    def improve(self) -> tuple[float, float]:
        """Back up every node by its best row. Returns the least and the greatest change."""
        rise = float((self.values - self._seen).max())
        self._risen += self._gamma * (max(rise, 0.0) if self._in_place else rise)
        margin = 1e-12 * (abs(self._risen) + magnitude(self.values))  # for rounding
        low, high, size = _improve(
            *(self.rows, self.first_rows, self._gamma, self.bonus, self.values, self._spare),
            *(self.choices, self._ceilings, self._risen, margin, float(self._in_place)),
        )
        self._seen[:] = self.values
        if self._in_place:
            self._risen += max(high, 0.0)
        self.values, self._spare = self._spare, self.values
        if size > len(self._policy.targets):
            self._policy = Rows.empty(len(self.values), size + size // 4)
        self.improvements += 1
        self.sweeps += 1
        return low, high

    def policy(self) -> Rows:
        """The chosen rows, copied side by side, with the bonus in their rewards."""
        _gather(self.rows, self.choices, self.bonus, self._policy)
        return self._policy

    def follow(self, policy: Rows, sweeps: int) -> Floats:
        """Back up every node by its chosen row, some times. Returns the last sweep's changes."""
        for left in reversed(range(sweeps)):
            if not left:
                before = self.values.copy()
            _follow(policy, self._gamma, self.values, self._spare)
            self.values, self._spare = self._spare, self.values
        self.sweeps += sweeps
        return self.values - before


@kernel(fastmath={"contract"})
def _mean_next(rows: Rows, row: int, values: Floats) -> float:
    total = 0.0
    for k in range(rows.offsets[row], rows.offsets[row + np.uint64(1)]):
        total += rows.probabilities[k] * values[rows.targets[k]]
    return total


@kernel
def _improve(
    rows: Rows,
    first_rows: Ints,
    gamma: float,
    bonus: float,
    old: Floats,
    new: Floats,
    choices: Ints,
    ceilings: Floats,
    risen: float,
    margin: float,
    in_place: float,
) -> tuple[float, float, int]:
    low, high, size = np.inf, -np.inf, 0
    for node in range(len(old)):
        kept = choice = choices[node]
        best = rows.rewards[kept] + bonus + gamma * _mean_next(rows, kept, old)
        ceilings[kept] = best - risen
        allowance = risen + margin + in_place * max(high, 0.0)
        for row in range(first_rows[node], first_rows[node + 1]):
            if ceilings[row] + allowance > best and row != kept:
                q = rows.rewards[row] + bonus + gamma * _mean_next(rows, row, old)
                ceilings[row] = q - risen
                if q > best:
                    best, choice = q, row
        low, high = min(low, best - old[node]), max(high, best - old[node])
        new[node], choices[node] = best, choice
        size += np.int64(rows.offsets[choice + np.uint64(1)] - rows.offsets[choice])
    return low, high, size


@kernel
def _gather(rows: Rows, choices: Ints, bonus: float, policy: Rows) -> None:
    end = np.uint64(0)
    for node in range(len(choices)):
        row = choices[node]
        for k in range(rows.offsets[row], rows.offsets[row + np.uint64(1)]):
            policy.probabilities[end], policy.targets[end] = rows.probabilities[k], rows.targets[k]
            end += np.uint64(1)
        policy.rewards[node], policy.offsets[node + 1] = rows.rewards[row] + bonus, end


@kernel
def _follow(policy: Rows, gamma: float, old: Floats, new: Floats) -> None:
    for node in range(np.uint64(len(old))):
        new[node] = policy.rewards[node] + gamma * _mean_next(policy, node, old)
