"""The checks that every model passes as it is built. Errors name the state and the action."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.types import Bools, Floats

from .outcomes import ROW_TOLERANCE, Outcomes, frozen
from .pairs import Pairs
from .readers import numbers

Describe = Callable[..., str]  # `MDP.describe`
MISFIT = "the model's arrays and labels do not fit its states and actions"


def checked_pairs(pairs: Pairs, n_actions: int, normalize: bool, describe: Describe) -> Pairs:
    """The pairs with rows that sum to 1, no impossible outcome, and no index that strays."""
    kinds = (np.int64, np.float64, np.int32, np.float64, np.bool_)
    columns = zip(pairs.outcomes, kinds, strict=True)
    outcomes = Outcomes(*(np.require(array, kind, ["C", "W"]) for array, kind in columns))
    pairs = pairs._replace(outcomes=outcomes)
    _refuse_stuck(pairs.first[1:] != pairs.first[:-1], describe)
    if not pairs.fits(n_actions):
        raise ValueError(MISFIT)
    if not pairs.legal.all():
        _refuse_stuck(pairs.some(pairs.legal), describe)
    if not (sound := np.isfinite(pairs.rewards)).all():
        pair = sound.argmin()
        raise ValueError(f"{_place(pairs, pair, describe)}: a reward is {pairs.rewards[pair]:g}")
    needed = np.ones(len(outcomes.offsets) - 1, np.bool_) if pairs.shared else pairs.legal
    tolerance = np.inf if normalize else ROW_TOLERANCE
    row, impossible = _rescale(outcomes, frozen(needed), pairs.n_states, tolerance)
    if row >= 0:
        user = (pairs.rows == row).argmax() if pairs.shared else row
        fault = _fault(outcomes, row, pairs.n_states)
        raise ValueError(f"{_place(pairs, user, describe)}: {fault}")
    return (
        pairs._replace(outcomes=outcomes.keep(outcomes.probabilities > 0)) if impossible else pairs
    )


def checked_durations(
    durations: ArrayLike, given: Outcomes, pairs: Pairs, describe: Describe
) -> Floats:
    """The durations of those of the given outcomes that `checked_pairs` kept."""
    times = numbers("durations", durations)
    if times.shape != np.shape(given.probabilities):
        raise ValueError(f"durations must be one for each outcome, not shaped {times.shape}")
    if pairs.shared or len(pairs.actions):
        raise ValueError("durations need a row for every state and action")
    times = times[np.asarray(given.probabilities) > 0]
    if not (sound := (times > 0) & (times < np.inf)).all():
        place = _place(pairs, pairs.outcomes.rows()[sound.argmin()], describe)
        raise ValueError(
            f"{place}: durations must be finite and above 0, not {times[sound.argmin()]:g}"
        )
    return times


def checked_start(start: ArrayLike | None, terminal: Bools) -> Floats:
    """A probability for each state; by default, uniform over those that are not terminal."""
    if start is None:
        weights = (terminal if terminal.all() else ~terminal).astype(np.float64)
        return weights / weights.sum()
    if np.ndim(start) == 0:
        weights = np.zeros(len(terminal))
        weights[checks.integer("start", start, 0, len(terminal) - 1)] = 1
        return weights
    weights = checks.floats("start", start, terminal.shape)
    total = weights.sum()
    if weights.min() < 0 or abs(total - 1) > ROW_TOLERANCE:
        raise ValueError("start must be a state, or a probability for each that sums to 1")
    return weights if abs(total - 1) < 1e-14 else weights / total


def _refuse_stuck(free: Bools, describe: Describe) -> None:
    if not free.all():
        place = describe(int(free.argmin()))
        raise ValueError(f"{place} has no legal action; give it one or make it terminal")


def _place(pairs: Pairs, pair: Any, describe: Describe) -> str:
    return describe(int(pairs.states_of(pair)), int(pairs.actions_of(pair)))


def _fault(outcomes: Outcomes, row: int, n_states: int) -> str:
    span = slice(*outcomes.offsets[row : row + 2])
    for p, next_state, reward, _ in zip(*(c[span] for c in outcomes[1:]), strict=True):
        if not 0 <= p < np.inf:
            return f"a probability is {p:g}"
        if not 0 <= next_state < n_states:
            return f"next state {next_state} is not from 0 to {n_states - 1}"
        if not np.isfinite(reward):
            return f"a reward is {reward:g}"
    total = outcomes.probabilities[span].sum()
    advice = "from_arrays can rescale rows with normalize=True" if total else "mask the action"
    return f"its probabilities sum to {total:.8g}, not 1 ({advice})"


@kernel(fastmath={"reassoc"})
def _rescale(outcomes: Outcomes, legal: Bools, n_states: int, tolerance: float) -> tuple[int, bool]:
    """Make each row sum to 1. Returns the first unsound row or −1, and whether any chance is 0."""
    offsets, probabilities, next_states, rewards, _ = outcomes
    stray, impossible = len(rewards), False
    for k in range(len(rewards)):  # in one loop, however short the rows are
        sound = (probabilities[k] >= 0) & (abs(rewards[k]) < np.inf)
        sound &= np.uint32(next_states[k]) < np.uint32(n_states)
        stray, impossible = (
            min(stray, len(rewards) if sound else k),
            impossible | (probabilities[k] == 0),
        )
    for row in range(len(legal)):
        first, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        if first == end and not legal[row]:
            continue
        total = 0.0
        for k in range(first, end):
            total += probabilities[k]
        if not (offsets[row + 1] <= stray and 0 < total < np.inf and abs(total - 1) <= tolerance):
            return row, impossible
        if abs(total - 1) > 4e-16 * (end - first):  # more than the sum's own rounding
            for k in range(first, end):
                probabilities[k] /= total
                impossible |= probabilities[k] == 0
    return -1, impossible
