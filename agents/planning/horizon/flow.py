"""A policy's value under a time limit, by pushing the start distribution forwards.

It stops when too little probability is left to matter. What is trapped, or seeps away slowly, is
extrapolated, with an error bound.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlzoo.agents.planning.parts.policies import Rule
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Floats, Ints

from .reach import Reach, reach
from .repetition import discounted_steps

_ERROR = 1e-11  # allowed, relative to the value if that is above 1
_MODES = 64  # the most vectors in a Krylov space


class _Flow:
    """The discounted probability of being in each place, with the episode still going."""

    def __init__(
        self, mdp: MDP, rule: Rule, start: tuple[Ints, Floats], steps: int, horizon: int
    ) -> None:
        self.reach, self.work = reach(mdp, rule, start[0], steps), 0
        self.mass, self._arriving = np.zeros((2, len(self.reach.places)))
        self.mass[: len(start[0])] = start[1]
        self._moves = 1 + mdp.pairs.shared
        # So little that dropping it from every state at every step would not be noticed.
        self._nothing = _ERROR / (1 + mdp.largest_reward * mdp.n_states * horizon**2)

    def advance(self, mass: Floats, steps: int) -> float:
        """Move some probability on by some steps, and return the reward that it earns."""
        earned, work = _advance(
            self.reach, mass, self._arriving, steps * self._moves, self._nothing
        )
        self.work += work
        return earned


def value_in_turn(mdp: MDP, rules: Iterable[Rule], horizon: int) -> float:
    """The expected return of `horizon` rules, one for each step."""
    mdp, total = mdp.ordinary, 0.0
    held = _start(mdp)
    for rule in rules:
        flow = _Flow(mdp, rule, held, 1, horizon)
        total += flow.advance(flow.mass, 1)
        held = flow.reach.places[flow.mass != 0], flow.mass[flow.mass != 0]
    return total


def value_within(mdp: MDP, rule: Rule, horizon: int) -> float:
    """The expected return of episodes cut at `horizon` steps."""
    mdp, total, done, due = mdp.ordinary, 0.0, 0, 32
    flow = _Flow(mdp, rule, _start(mdp), horizon, horizon)
    while done < horizon:
        stride = max(8, done // 16)  # slower modes take longer steps to tell apart
        steps, work = min(16 + done // 16, horizon - done), flow.work
        steps += (horizon - done - steps) % stride
        total, done = total + flow.advance(flow.mass, steps), done + steps
        left = horizon - done
        at_stake = mdp.largest_reward * discounted_steps(mdp.gamma, left)  # a unit of probability
        if flow.mass.sum() * at_stake <= _ERROR / 10 * abs(total):
            break
        # Try only what is likely to cost far less than the steps that are left.
        price = 25 * stride * len(flow.reach.weights) + 1_000_000
        if done >= due and (flow.work - work) / steps * left > 2 * price:
            if (rest := _extrapolate(flow, stride, left // stride, total, at_stake)) is not None:
                return total + rest
            due = 2 * done + stride * _MODES
    return total


def _start(mdp: MDP) -> tuple[Ints, Floats]:
    states = np.flatnonzero((mdp.start > 0) & ~mdp.terminal)
    return states, mdp.start[states]


def _extrapolate(
    flow: _Flow, stride: int, strides: int, total: float, at_stake: float
) -> float | None:
    """The reward of many more strides, if the probability that this misplaces cannot matter.

    Arnoldi's method finds the few slow modes that are left, and a small matrix that steps them.
    """
    basis, size = np.empty((_MODES + 1, len(flow.mass))), _length(flow.mass)
    step, earnings = np.zeros((len(basis), len(basis))), np.zeros(len(basis))
    basis[0] = flow.mass / size
    for m in range(1, len(basis)):
        basis[m] = basis[m - 1]
        mass = basis[m]
        earnings[m - 1] = flow.advance(mass, stride)
        for _ in range(2):  # twice is enough
            overlap = np.einsum("ij,j", basis[:m], mass)
            mass -= np.einsum("i,ij", overlap, basis[:m])
            step[:m, m - 1] += overlap
        step[m, m - 1] = remainder = _length(mass)
        if m % 4 == 0 or remainder < 1e-12:
            visits, last = _sum_of_powers(step[:m, :m], strides)
            rest, misplaced = size * float(earnings[:m] @ visits), size * np.abs(mass).sum() * last
            if misplaced * at_stake <= _ERROR * max(1, abs(total + rest)) < np.inf:
                return float(rest)
            if remainder < 1e-15:
                break
        mass /= remainder
    return None


def _length(vector: Floats) -> float:
    return float(np.sqrt(np.einsum("i,i", vector, vector)))  # BLAS's sums depend on its threads


def _sum_of_powers(matrix: Floats, steps: int) -> tuple[Floats, float]:
    """The sum of Mᵗe₁ over t < steps, and a bound on the sum of |its last entry|."""
    identity = np.eye(len(matrix))
    power, total = matrix, identity
    last_rows: Any = identity[-1:]
    with np.errstate(all="ignore"):
        for bit in f"{steps:b}"[1:]:
            # The stacked last rows of the powers so far; QR keeps their columns' lengths.
            last_rows = np.linalg.qr(np.vstack([last_rows, last_rows @ power]), mode="r")
            total, power = total + power @ total, power @ power
            if bit == "1":
                last_rows = np.vstack([last_rows, power[-1]])
                total, power = total + power, power @ matrix
            if not np.abs(power).max() < 1e6:
                return total[:, 0], np.inf
    return total[:, 0], float(np.sqrt(steps * (last_rows[:, 0] ** 2).sum()))


@kernel(fastmath={"reassoc"})
def _advance(
    reach: Reach, mass: Floats, arriving: Floats, moves: int, nothing: float
) -> tuple[float, int]:
    """Only the places from `low` to `high` hold any probability."""
    _, rewards, first, sources, targets, weights = reach
    total, work, one = 0.0, 0, np.uint64(1)
    low, high = np.uint64(0), np.uint64(len(mass))
    for _ in range(moves):
        while low < high and mass[low] == 0:
            low += one
        while low < high and mass[high - one] == 0:
            high -= one
        least, most, earned = np.uint64(len(mass)), np.uint64(0), 0.0
        for k in range(np.uint64(first[low]), np.uint64(first[high])):
            target = np.uint64(targets[k])
            arriving[target] += weights[k] * mass[sources[k]]
            least = target if target < least else least
            most = target if target > most else most
        for place in range(low, high):
            earned += mass[place] * rewards[place]
            mass[place] = 0
        total, work = total + earned, work + first[high] - first[low]
        if least > most or low == high:
            break
        low, high = least, most + one
        for place in range(low, high):
            mass[place] = arriving[place] if abs(arriving[place]) > nothing else 0.0
            arriving[place] = 0
    return total, work
