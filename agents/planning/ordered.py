"""`solve`'s general method: Gauss-Seidel sweeps outwards from the end, and a proof of the result.

Any U with TU ≤ U lies above V*, and any L with TL ≥ L below it, where T is the Bellman backup of
the packed model. A sweep that changes no value by more than c leaves |TV − V| ≤ c. So:

- with a discount, the error is at most c / (1 − γ);
- if every step costs at least m, U and L are multiples of V, and it is at most |V| c / (m − c);
- otherwise, solving with c added to each reward gives a U, and with c taken off, an L.
"""

from collections.abc import Callable

import numpy as np

from rlzoo.core.mdp import MDP
from rlzoo.core.types import Floats, Ints

from .bellman import magnitude, rounding
from .graphs import search_back
from .packing import pack
from .rewards import Rewards
from .sweeps import Sweeper

_POLICY_SWEEPS = 10
_MAX_EVALUATIONS = 200


class OrderedSolver:
    """Solves the states in `order`. Entering any other counts as ending."""

    def __init__(self, mdp: MDP, rewards: Rewards, order: Ints, labels: Ints | None = None) -> None:
        self.packed = pack(mdp, rewards.means, order, labels)
        self._gamma, self._rounding = mdp.gamma, rounding(rewards.width)
        self._cancelled = rewards.cancelled * self.packed.stretch
        n_nodes = len(self.packed.first_rows) - 1
        # From below, the best action is the one that leads to states already swept.
        sample = rewards.means.reshape(mdp.mask.shape)[order[:: 1 + len(order) // 100]].max(axis=1)
        steps = n_nodes / max(1, n_nodes * (1 - mdp.gamma))
        values = np.full(n_nodes, min(np.sort(sample)[len(sample) // 2], 0) * steps)
        self.sweeper = Sweeper(self.packed.rows, self.packed.first_rows, values, 1.0, in_place=True)
        self._patience = 200 + 4 * n_nodes**0.5  # sweeps: about the price of an exact evaluation
        self._evaluations = self._evaluated_at = 0

    def solve(self, tolerance: float) -> tuple[Floats, Floats, float]:
        """Each state's value, a value whose greedy policy earns as much, and the error bound."""
        bound = self._bound_by_change(tolerance)
        values = lower = self.sweeper.values.copy()
        if bound > tolerance:
            low, high = self._bracket(tolerance)
            if (gap := float((high - low).max()) / 2 + self._noise()) < bound:
                values, lower, bound = (low + high) / 2, low, gap
            elif bound == np.inf:
                values = lower = low
        return (
            np.append(values, 0)[self.packed.nodes],
            np.append(lower, 0)[self.packed.nodes],
            bound,
        )

    def policy(self) -> Ints:
        """The action of each state's chosen row."""
        return np.append(self.packed.actions[self.sweeper.choices], 0)[self.packed.nodes].astype(
            int
        )

    def _bound_by_change(self, tolerance: float) -> float:
        """Sweep until one of the first two bounds meets the tolerance, if either applies."""
        rows = self.packed.rows
        least_cost = -float(rows.rewards.max())
        if least_cost == 0:  # terminal states are exact, and do not count
            least_cost = -rows.rewards.max(where=self._may_change(), initial=-np.inf)

        def bound(change: float) -> float:
            c = change + self._noise()
            by_discount = c / (1 - self._gamma) if self._gamma < 1 else np.inf
            if c >= least_cost:
                return by_discount
            return min(by_discount, c + magnitude(self.sweeper.values) * c / (least_cost - c))

        if self._gamma == 1 and least_cost <= 0:
            return np.inf
        return bound(self.settle(lambda change: bound(change) <= tolerance))

    def _may_change(self) -> np.ndarray:
        """Every row but the lone rows of nodes that are worth 0 and lead nowhere."""
        rows, first_rows = self.packed.rows, self.packed.first_rows
        wanted = np.ones(len(rows.rewards), np.bool_)
        lone = first_rows[:-1][np.diff(first_rows) == 1]
        wanted[lone] = (rows.offsets[lone] != rows.offsets[lone + 1]) | (rows.rewards[lone] != 0)
        return wanted

    def _bracket(self, tolerance: float) -> tuple[Floats, Floats]:
        """An L and a U as close as rounding allows, if not within twice the tolerance."""
        sweeper, scale = self.sweeper, magnitude(self.packed.rows.rewards[self.sweeper.choices])
        bonus = max(min(tolerance, scale) / 100, 1e-300)
        best = None
        while True:
            sweeper.restart(-bonus)
            change = self.settle(lambda change: change <= -sweeper.bonus / 2)
            low, choices = sweeper.values.copy(), sweeper.choices.copy()
            floor, gap = 3 * self._noise(), np.inf
            best = best or (low, low + np.inf, choices)
            if bonus < floor:
                if np.isfinite(best[1][0]):
                    break
                bonus = floor * 1.01
                continue
            if change + self._noise() > bonus:
                break
            # A bonus above some loop's cost makes it gain for ever, and then this does not settle.
            sweeper.restart(bonus)
            if self.settle(lambda change: change <= sweeper.bonus / 2) + self._noise() <= bonus:
                best, gap = (low, sweeper.values.copy(), choices), (sweeper.values - low).max() / 2
            if gap <= 0.9 * tolerance or bonus <= floor * 1.1:
                break
            bonus = max(bonus * max(0.5 * tolerance / gap, 1e-3 * (gap == np.inf)), floor * 1.01)
            sweeper.values[:], sweeper.choices[:] = low, choices
        sweeper.values[:], _, sweeper.choices[:] = best
        return best[:2]

    def _noise(self) -> float:
        """The most that rounding can hide in a sweep."""
        return self._rounding * (magnitude(self.sweeper.values) + self._cancelled)

    def settle(self, good_enough: Callable[[float], bool]) -> float:
        """Sweep until the largest change is good enough, or can fall no further. Returns it."""
        sweeper = self.sweeper
        while True:
            low, high = sweeper.improve()
            change = max(high, -low)
            if good_enough(change) or change <= self._noise():
                return change
            if sweeper.sweeps - self._evaluated_at < self._patience:
                self._follow_policy()
            elif not self._evaluate_policy():
                return change

    def _follow_policy(self) -> None:
        """Sweep the chosen rows. If the changes shrink in proportion, jump to their sum."""
        before = self.sweeper.follow(_POLICY_SWEEPS - 1)
        after = self.sweeper.follow(1)
        if (top := magnitude(before)) > 0:
            before, after = before / top, after / top
            ratio = np.einsum("i,i", after, before) / np.einsum("i,i", before, before)
            if 0 < ratio < 1 - 1e-9 and magnitude(after - ratio * before) < 0.1 * (1 - ratio):
                self.sweeper.values += after * (top * ratio / (1 - ratio))

    def _evaluate_policy(self) -> bool:
        """Solve the chosen rows' equations, for a model that mixes slowly. False means give up."""
        from scipy import sparse

        from .linear import Equations

        self._evaluations, self._evaluated_at = self._evaluations + 1, self.sweeper.sweeps
        sweeper, n = self.sweeper, len(self.sweeper.values)
        rewards, offsets, probabilities, targets = self.packed.rows
        matrix = sparse.csr_array((probabilities, targets, offsets), (len(rewards), n))
        leak = 1 - matrix.sum(axis=1)
        leak[leak < self._rounding] = 0
        stuck = _way_out(matrix, leak, sweeper.choices.astype(np.int64), np.arange(n)) < 0
        if self._evaluations > _MAX_EVALUATIONS or (stuck.any() and sweeper.bonus > 0):
            return False
        if stuck.any():  # some loop costs too little for sweeps to have noticed
            owners = np.repeat(np.arange(n), np.diff(self.packed.first_rows).astype(np.int64))
            exits = _way_out(matrix, leak, np.arange(len(rewards)), owners)
            if exits.min() < 0:
                return False
            sweeper.choices[stuck] = exits[stuck]
        rows = sweeper.choices.astype(np.int64)
        sweeper.values[:] = Equations(matrix[rows], leak[rows]).solve(rewards[rows] + sweeper.bonus)
        sweeper.restart(sweeper.bonus)
        return True


def _way_out(matrix: np.ndarray, leak: Floats, rows: Ints, owners: Ints) -> Ints:
    """For each node, one of these rows that may take it nearer the end, or −1."""
    n, (movers, targets) = matrix.shape[1], matrix[rows].nonzero()
    enders = np.flatnonzero(leak[rows])
    edges, targets = np.append(movers, enders), np.append(targets, np.full(len(enders), n))
    _, via = search_back(owners[edges].astype(np.int32), targets.astype(np.int32), n, edges[:0])
    return np.append(rows[edges], [-1, -1])[via]
