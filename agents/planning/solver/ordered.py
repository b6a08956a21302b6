"""`solve`'s general method: Gauss-Seidel sweeps outwards from the end, and a proof of the result.

Any U with TU ≤ U lies above V*, and any L with TL ≥ L below it, where T is the Bellman backup of
the packed model. A sweep that changes no value by more than c leaves |TV − V| ≤ c. So:

- with a discount, the error is at most c / (1 − γ);
- if every step costs at least m, U and L are multiples of V, and it is at most |V| c / (m − c);
- otherwise, solving with c taken off each reward gives an L. A guess just above it is swept until
  it is a U, or failing that, solving with c added gives one.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rlzoo.agents.planning.analysis.graphs import search_back
from rlzoo.agents.planning.analysis.rewards import Rewards
from rlzoo.agents.planning.analysis.survey import Loops
from rlzoo.agents.planning.parts.bellman import magnitude, rounding
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Floats, Ints

from .ceiling import is_made_ceiling
from .packing import pack
from .sweeps import Sweeper

_FEWEST, _MOST = 10, 50  # sweeps of a policy between improvements
_EVALUATIONS = 100
_LARGE = 50_000  # nodes; the factors of more cost as much in memory as in time
_LINGERING = 1e7  # steps; a policy that takes more is no guide to the next one


class OrderedSolver:
    """Solves the states in `order`. Entering any other counts as ending."""

    def __init__(
        self,
        mdp: MDP,
        rewards: Rewards,
        order: Ints,
        loops: Loops | None = None,
        initial: Floats | None = None,
    ) -> None:
        self.packed = pack(mdp, rewards.means, order, loops)
        self._pairs, self._gamma, self._rounding = mdp.pairs, mdp.gamma, rounding(rewards.width)
        self._cancelled = rewards.cancelled * self.packed.stretch
        n_nodes = len(self.packed.first_rows) - 1
        # From below, the best action leads to states already swept, and not to lingering.
        first, some = mdp.pairs.first, order[:: 1 + len(order) // 20]
        sample = sorted(rewards.means[first[state] : first[state + 1]].max() for state in some)
        steps = n_nodes / max(1, n_nodes * (1 - mdp.gamma))
        start = min(sample[len(sample) // 2], 0) * steps or min(self.packed.rows.rewards.min(), 0)
        values = np.full(n_nodes, start, float)
        if initial is not None:
            values[self.packed.nodes[order]] = initial[order]
        self.sweeper = Sweeper(self.packed.rows, self.packed.first_rows, values, 1.0, in_place=True)
        self._steps: Floats | None = None  # to the end, for the last policy evaluated exactly
        self._price = 2e5 / n_nodes + 6 * n_nodes**0.5  # of an exact evaluation, in sweeps
        if n_nodes > _LARGE:
            self._price *= 2

    def solve(self, tolerance: float) -> tuple[Floats, Floats, float]:
        """Each state's value, a value whose greedy policy earns as much, and the error bound."""
        bound = self._bound_by_change(tolerance)
        values = lower = self.sweeper.values
        if bound == np.inf or (bound > tolerance and self._gamma > 1 - 1e-6):
            lower, upper, values = self._bracket(tolerance)
            if self._steps is None and tolerance < 1e-9:  # so that 1 + 1 is 2 to the last digit
                self.sweeper.restart(0.0)
                self.sweeper.follow(self.packed.blocks, _MOST, 0.0)
                values = self.sweeper.values
            values = values.clip(lower, upper, out=self.sweeper.values)
            values[(lower <= 0) & (upper >= 0) & (upper < np.inf)] = 0  # and not −1e-15
            bound = max((upper - values).max(), (values - lower).max()) + self._noise()
            del upper
        return self._by_state(values), self._by_state(lower), float(bound)

    def policy(self) -> Ints:
        """The action of each state's chosen row."""
        return self._by_state(self._pairs.actions_of(self.packed.origins[self.sweeper.choices]))

    def _by_state(self, of_nodes: np.ndarray) -> np.ndarray:
        """0 for the states that are not solved."""
        of_states = of_nodes[self.packed.nodes]
        of_states[self.packed.nodes < 0] = 0
        return of_states

    def _bound_by_change(self, tolerance: float) -> float:
        """Sweep until one of the first two bounds meets the tolerance, if either applies."""
        least_cost = self._least_cost

        def bound(change: float) -> float:
            c = change + self._noise()
            by_discount = c / (1 - self._gamma) if self._gamma < 1 else np.inf
            if c >= least_cost:
                return by_discount
            return min(by_discount, c + magnitude(self.sweeper.values) * c / (least_cost - c))

        if self._gamma == 1 and least_cost <= 0:
            return np.inf
        return bound(self.settle(lambda change: bound(change) <= tolerance))

    @cached_property
    def _least_cost(self) -> float:
        """That of any row, but for the lone rows of nodes that are worth 0 and lead nowhere."""
        rows, first_rows = self.packed.rows, self.packed.first_rows
        if most := float(rows.rewards.max()):
            return -most
        wanted = np.ones(len(rows.rewards), np.bool_)
        lone = first_rows[:-1][np.diff(first_rows) == 1]
        wanted[lone] = (rows.offsets[lone] != rows.offsets[lone + 1]) | (rows.rewards[lone] != 0)
        return -float(rows.rewards.max(where=wanted, initial=-np.inf))

    def _bracket(self, tolerance: float) -> tuple[Floats, Floats, Floats]:
        """L, U and an estimate. U may be inf, or further than tolerance if rounding forces."""
        sweeper, best, least = self.sweeper, None, np.inf
        scale = min(tolerance, magnitude(self.packed.rows.rewards) + 1e-200)
        bonus = max(scale / 40_000, 3.3 * self._noise())
        for _ in range(10):
            self._restart(-bonus)
            self.settle(lambda change: max(change / 8, self._fall) <= -sweeper.bonus / 2)
            low, choices, floor = (
                sweeper.values.copy(),
                sweeper.choices.astype(np.uint32),
                3 * self._noise(),
            )
            proven = self._fall + self._noise() <= bonus
            likely = low if self._steps is None else low + bonus * self._steps
            if best is None or (proven and least == np.inf):
                best = low, np.broadcast_to(np.inf, len(low)), likely, choices
            if bonus < floor:
                bonus = 1.1 * floor
                continue
            upper = self._above(low, bonus, scale) if proven else None
            gap = np.inf if upper is None else (upper - low).max()
            if upper is not None and gap < least:
                best, least = (low, upper, likely, choices), gap
            if gap <= 0.9 * tolerance or bonus <= 1.2 * floor or not proven:
                break
            sweeper.values[:], sweeper.choices[:], sweeper.bonus = low, choices, -bonus
            bonus = max(bonus * (tolerance / gap / 4 or 1e-3), 1.1 * floor)
        assert best is not None
        sweeper.values[:], _, _, sweeper.choices[:] = best
        return best[:3]

    def _above(self, low: Floats, bonus: float, scale: float) -> Floats | None:
        """A U near the L that was found with this bonus taken off, or None."""
        sweeper = self.sweeper
        if self._gamma == 1 and not self._cancelled and self._least_cost <= bonus:
            upper = low + max(scale / 4, 2 * bonus * sweeper.sweeps)
            if self._steps is not None:
                upper += 3 * bonus * np.minimum(self._steps, _LINGERING)
            margin = min(8 * bonus, max(bonus, scale / 5000))
            terms = sweeper.choices, margin, 2 * self._rounding, 200 + sweeper.sweeps
            if is_made_ceiling(self.packed, upper, *terms):
                return upper
        # A bonus above some loop's cost makes it gain for ever, and then this does not settle.
        self._restart(bonus)
        limit = 2 * magnitude(low) + scale
        change = self.settle(lambda change: change <= bonus / 2, limit=limit)
        return sweeper.values.copy() if change + self._noise() <= bonus else None

    def _restart(self, bonus: float) -> None:
        """Change the bonus, and the values as it changes those of the last evaluated policy."""
        if self._steps is not None:
            self.sweeper.values += (bonus - self.sweeper.bonus) * np.minimum(
                self._steps, _LINGERING
            )
        self.sweeper.restart(bonus)

    def _noise(self) -> float:
        """The most that rounding can hide in a sweep."""
        return self._rounding * (magnitude(self.sweeper.values) + self._cancelled)

    def settle(self, good_enough: Callable[[float], bool], limit: float = np.inf) -> float:
        """Sweep until the largest change is good enough, or can fall no further. Returns it.

        The steadier the policy, the more it is swept between improvements. It is evaluated exactly
        once those sweeps have cost as much, or up to three times as much while they gain digits.
        This gives up if evaluations stop helping, or if the values pass a limit.
        """
        sweeper, exact, evaluations = self.sweeper, None, _EVALUATIONS
        sweeps, spent, earlier, left = _FEWEST, 0.0, 0.0, 0.0
        while True:
            low, high = sweeper.improve()
            change, self._fall, noise = max(high, -low), -low, self._noise()
            if good_enough(change) or not change > noise:
                return change
            if sweeper.improvements == 1:  # where no state can be returned to, one sweep was all
                continue
            earlier = change if spent < self._price / 2 else earlier
            patience = min(max(1, 1.5 * np.log10(earlier / change)), 3)
            if self._steps is not None:  # it is known to mix slowly
                patience = 0.25 if self._gamma == 1 else 0.75
            if spent < patience * self._price:
                steady, began = change < 2 * left, sweeper.sweeps
                sweeps = min(sweeps + 4, _MOST) if steady else max(sweeps - 8, _FEWEST)
                enough = max(abs(sweeper.bonus), change * 1e-9, noise)
                left = sweeper.follow(self.packed.blocks, sweeps, enough)
                spent += (1 + sweeper.sweeps - began) * (1 if steady else 0.4)
                continue
            if not evaluations or sweeper.values.max() > limit or not self._evaluate_policy():
                return change
            before, exact = exact, sweeper.values.copy()
            stalled = before is not None and (exact - before).sum() <= 0  # only rounding is left
            evaluations, sweeps, spent = 0 if stalled else evaluations - 1, _FEWEST, 0

    def _evaluate_policy(self) -> bool:
        """Solve the chosen rows' equations, for a model that mixes slowly. False means give up."""
        from rlzoo.agents.planning.analysis.linear import Equations

        sweeper, n = self.sweeper, len(self.sweeper.values)
        rewards = self.packed.rows.rewards
        matrix, leak = self._matrix
        rows = sweeper.choices.astype(np.int64)
        stuck = (
            np.zeros(n, np.bool_)
            if self._gamma < 1 - 1e-9
            else _way_out(matrix, leak, rows, np.arange(n)) < 0
        )
        if stuck.any() and sweeper.bonus > 0:
            return False
        if stuck.any():  # some loop costs too little for sweeps to have noticed
            owners = np.repeat(np.arange(n), np.diff(self.packed.first_rows).astype(np.int64))
            exits = _way_out(matrix, leak, np.arange(len(rewards)), owners)
            if exits.min() < 0:
                return False
            rows[stuck] = sweeper.choices[stuck] = exits[stuck]
        equations = Equations(matrix[rows], leak[rows], slow=True)
        sweeper.values[:] = equations.solve(rewards[rows] + sweeper.bonus)
        sweeper.restart(sweeper.bonus)
        self._steps = equations.steps()
        return True

    @cached_property
    def _matrix(self) -> tuple[Any, Floats]:
        """The rows as a sparse matrix, and each one's chance of ending."""
        from scipy import sparse

        rewards, offsets, probabilities, targets = self.packed.rows
        shape = len(rewards), len(self.sweeper.values)
        matrix = sparse.csr_array((probabilities, targets, offsets), shape)
        if self._gamma == 1:
            return matrix, self.packed.leaks
        leak = 1 - matrix.sum(axis=1)
        return matrix, np.where(leak < self._rounding, 0, leak)


def _way_out(matrix: np.ndarray, leak: Floats, rows: Ints, owners: Ints) -> Ints:
    """For each node, one of these rows that may take it nearer the end, or −1."""
    n, (movers, targets) = matrix.shape[1], matrix[rows].nonzero()
    enders = np.flatnonzero(leak[rows])
    edges, targets = np.append(movers, enders), np.append(targets, np.full(len(enders), n))
    _, via = search_back(owners[edges].astype(np.int32), targets.astype(np.int32), n, edges[:0])
    return np.append(rows[edges], [-1, -1])[via]
