"""The method for models that never end: only the differences between values need to settle.

After a synchronous sweep that changed the values by between `low` and `high` (MacQueen, 1966),

    V + low · γ/(1 − γ)  ≤  V*  ≤  V + high · γ/(1 − γ)

and at γ = 1 the best gain lies between `low` and `high` (Odoni, 1969). The two close as fast as the
chain mixes, whatever γ is. Sweeps in place would spoil that.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlzoo.agents.planning.analysis.rewards import Rewards
from rlzoo.agents.planning.parts.bellman import EPSILON, magnitude, rounding
from rlzoo.agents.planning.parts.solution import Solution
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Floats, Ints

from .extrapolation import Extrapolation
from .packing import Rows
from .shared import SharedSweeper
from .sweeps import Sweeper

_POLICY_SWEEPS = 20
_LONG = 30  # outcomes; sweeps of longer rows cost far more than extrapolating them does
_EVALUATIONS = 40  # exact ones; a model that needs more is left to another method
_FACTORED = 3_000  # states; a larger discounted model that mixes slowly is better swept in order
_NARROW = 10  # the bandwidth up to which factors are small
_THRIFT = 40  # larger ones wait until sweeps have cost this many times as much


class Changes(NamedTuple):
    """The least and the greatest change in the last sweep, and what rounding may hide of them."""

    low: float
    high: float
    noise: float


class Mixer:
    """Modified policy iteration on relative values. Where sweeps are slow, it solves equations."""

    def __init__(self, mdp: MDP, rewards: Rewards, initial: Floats | None = None) -> None:
        pairs, values = mdp.pairs, np.zeros(mdp.n_states) if initial is None else initial.copy()
        self.sweeper: Sweeper | SharedSweeper
        if pairs.shared:
            self.sweeper = SharedSweeper(pairs, rewards.means, values, mdp.gamma)
            rewards = rewards._replace(width=self.sweeper.width)
        else:
            offsets, p, targets, _, _ = pairs.outcomes
            rows = Rows(rewards.means, offsets.view(np.uint64), p, targets.view(np.uint32)).frozen()
            self.sweeper = Sweeper(rows, pairs.first.view(np.uint64), values, mdp.gamma, False)
        self._mdp, self._rewards, self.evaluations = mdp, rewards, 0
        self._factors = mdp.gamma == 1 or pairs.shared or mdp.n_states <= _FACTORED
        lengths = len(pairs.outcomes.rewards) / max(mdp.n_states, len(pairs.outcomes.offsets) - 1)
        self._trail = Extrapolation(mdp.n_states) if lengths > _LONG else None
        if initial is None:
            self.sweeper.start_greedily()
            self.sweeper.spread(), self.sweeper.spread()

    def narrow(self, goal: float, slow: bool = False) -> Changes | None:
        """Sweep until the changes differ by at most `goal`, or only by rounding. None if it fails.

        Args:
            slow: The model is known to mix slowly.
        """
        sweeper, paid, exact = self.sweeper, -np.inf if slow else 0, np.inf
        while self._factors or sweeper.sweeps < 300:
            sweeper.values -= sweeper.values.sum() / len(sweeper.values)  # small numbers round less
            if self._trail:
                self._trail.begin(sweeper.values)
            low, high = sweeper.improve()
            spread, size = high - low, magnitude(sweeper.values) + max(high, -low)
            noise = rounding(self._rewards.width) * (size + self._rewards.cancelled)
            if spread <= goal or spread <= noise:
                return Changes(low, high, noise)
            if not spread < np.inf:
                return None
            # A policy that has nearly stopped changing is worth evaluating to the end.
            enough = max(spread * min(0.1, spread / size), goal / 2, noise / 2)
            if self._trail and enough < 1000 * goal:  # a new trail would take as long to pay
                enough = max(0.9 * goal, noise / 2)
            cheap = self._factors and self.evaluations > 0 and self._price() < 3 * _POLICY_SWEEPS
            spread, rate = (spread, 1.0) if cheap else self._follow(spread, enough)
            if spread > enough:
                price = self._price() if self._factors else np.inf
                lasts = rate >= 1 or spread * rate**price > goal
                if cheap or (lasts and sweeper.sweeps - paid >= price):
                    # Exact values that solve nothing better have only rounding left to lose.
                    if abs(exact - high) <= noise and high - low <= 100 * noise:
                        return Changes(*sweeper.improve(), noise)
                    if self.evaluations == _EVALUATIONS or not self._evaluate():
                        return None
                    paid, exact = sweeper.sweeps, high
                elif not self._factors and rate > 0.9:
                    return None
                elif self._mdp.gamma == 1:  # the mean of two sweeps damps a periodic chain
                    earlier = sweeper.values.copy()
                    sweeper.spread()
                    sweeper.values[:] = (sweeper.values + earlier) / 2
            if sweeper.improvements > 10_000 + self._mdp.n_states:
                break
        return None

    def policy(self) -> Ints:
        """The chosen actions."""
        return self._mdp.pairs.actions_of(self.sweeper.choices.astype(np.int64))

    def _follow(self, spread: float, enough: float) -> tuple[float, float]:
        """Sweep the policy. Returns the last range of changes, and the rate at which it falls."""
        for _ in range(_POLICY_SWEEPS):
            if self._trail and self._trail.advance(self.sweeper.values, enough):
                return enough, 0.0
            before, spread = spread, self.sweeper.spread()
            if spread <= enough:
                break
        return spread, spread / before

    def _price(self) -> float:
        """Roughly what an exact evaluation costs, in sweeps."""
        n, terms = self.sweeper.chain_size()
        cost = min(_dense_cost(n, terms), _sparse_cost(n, terms))
        price = cost / (terms + 2 * self._mdp.n_states + 5000)
        waits = self._mdp.gamma == 1 and n > _FACTORED and not self.evaluations
        return price * (_THRIFT if waits and self.sweeper.sweeps >= price and self._fills else 1)

    @cached_property
    def _fills(self) -> bool:
        """Whether the chain could be factored, but only in several times the model's memory."""
        from scipy import sparse

        from rlzoo.agents.planning.analysis.linear import WIDEST, bandwidth

        _, offsets, p, targets = self.sweeper.chain()
        n, places = len(offsets) - 1, (targets.astype(np.int32), offsets.astype(np.int32))
        return _NARROW < bandwidth(sparse.csr_array((p, *places), (n, n))) <= WIDEST * n

    def _evaluate(self) -> bool:
        """Solve v + g = r + γ P v, with g in the place of v(0) = 0. False if that fails."""
        rewards, offsets, p, targets = self.sweeper.chain()
        n, self.evaluations = len(rewards), self.evaluations + 1
        offsets, p = offsets.astype(np.int64), -self._mdp.gamma * p
        try:
            if _dense_cost(n, len(p)) < _sparse_cost(n, len(p)):
                places = np.repeat(np.arange(0, n * n, n), np.diff(offsets)) + targets
                system = np.bincount(places, p, n * n).reshape(n, n)
                system.flat[:: n + 1] += 1
                system[:, 0] = 1
                values = np.linalg.solve(system, rewards)
            else:
                from scipy import sparse
                from scipy.sparse import linalg

                from rlzoo.agents.planning.analysis.linear import factors_stay_sparse

                moves = sparse.csr_array((p, targets, offsets), (n, n))
                if n > _FACTORED and not factors_stay_sparse(moves):
                    return False
                moves = moves + sparse.eye_array(n)
                system = sparse.hstack([sparse.csc_array(np.ones((n, 1))), moves.tocsc()[:, 1:]])
                values = linalg.splu(system).solve(rewards)
        except (np.linalg.LinAlgError, RuntimeError):
            return False
        values[0] = 0
        if not np.abs(values).max() <= 1e11 * magnitude(rewards):  # singular, but for rounding
            return False
        self.sweeper.adopt(values.astype(np.float64))
        return True


def _dense_cost(n: int, terms: int) -> float:
    return n**3 / 60 + 6 * n**2 + 10 * terms + 40_000


def _sparse_cost(n: int, terms: int) -> float:
    return (100 + 3 * n**0.5) * (terms + n) + 500_000


def solve_mixing(
    mdp: MDP, rewards: Rewards, tolerance: float, initial: Floats | None = None
) -> Solution | None:
    """A discounted model's solution, or None if it is large and turns out to mix slowly.

    Flags that end an episode are ignored, so they may only be on the moves into terminal states.
    """
    mixer, ahead = Mixer(mdp, rewards, initial), mdp.gamma / (1 - mdp.gamma)
    if (changes := mixer.narrow(1.5 * tolerance / ahead if ahead else np.inf)) is None:
        return None
    (low, high, noise), sweeper = changes, mixer.sweeper
    values = sweeper.values + ahead * (low + high) / 2
    values[mdp.terminal] = 0
    bound = ahead * (high - low) / 2 + (1 + ahead) * noise + 4 * EPSILON * magnitude(values)
    work = sweeper.improvements, sweeper.sweeps * mdp.n_states
    return Solution(mdp, values, mixer.policy(), bound, True, *work)
