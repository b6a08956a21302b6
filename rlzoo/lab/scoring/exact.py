"""Exact scores, from a model: of a table in an MDP, and of what one guarantees in a game."""

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from rlzoo import agents
from rlzoo.agents.games.shapley import value_within
from rlzoo.agents.planning.analysis.survey import EndlessGainError
from rlzoo.agents.planning.horizon.time_limit import optimal_value, policy_value
from rlzoo.agents.planning.parts.bellman import magnitude
from rlzoo.agents.planning.parts.policies import Rule, read_rule
from rlzoo.agents.planning.parts.solution import Solution
from rlzoo.core import checks
from rlzoo.core.models.markov_game import MarkovGame
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes
from rlzoo.core.types import Floats

from .score import Score

_SMALL, _KEPT = 2**13, 1000  # the bytes in a table whose score is kept, and how many are
_optima: weakref.WeakKeyDictionary[Any, dict[Any, float]] = weakref.WeakKeyDictionary()


class Total:
    """The total reward in a model, under a discount and a time limit."""

    def __init__(self, mdp: MDP, gamma: float | None, horizon: int | None) -> None:
        self._owner, self.horizon = mdp, horizon
        self.mdp = mdp if gamma is None else mdp.with_gamma(gamma)
        self._scored: dict[object, Score] = {}

    def score(self, table: np.ndarray, steps: int | None = None) -> Score:
        """A table's; or with `steps`, that of so many tables in turn, over as many steps."""
        if table.nbytes > _SMALL:
            return self._score(table, steps)
        key = table.tobytes(), table.dtype, table.shape, steps  # a learning curve repeats policies
        if (score := self._scored.get(key)) is None:
            if len(self._scored) >= _KEPT:
                self._scored.clear()
            score = self._scored[key] = self._score(table, steps)
        return score

    def _score(self, table: np.ndarray, steps: int | None) -> Score:
        mdp, horizon = self.mdp, min(filter(None, (self.horizon, steps)), default=None)
        policy = table if steps is None else Solution(mdp, mdp.start, table, np.inf, horizon=steps)
        value = float(policy_value(mdp, policy, horizon))
        later = partial(_deviation, mdp, np.array(table), steps is not None, horizon)
        score = Score(value, None, None, mdp.gamma, horizon, find_deviation=later)
        return score.beside(self.optimum(horizon), self._scale)

    def optimum(self, horizon: int | None) -> float:
        """The most that any policy earns."""
        return _known(
            self._owner, (self.mdp.gamma, horizon), lambda: optimal_value(self.mdp, horizon)
        )

    @property
    def _scale(self) -> float:
        return self._owner.largest_reward


class Average(Total):
    """The reward per step, for ever. An environment `restarts` at its end; a model does not."""

    def __init__(self, mdp: MDP, restarts: bool) -> None:
        super().__init__(_restarting(mdp) if restarts else mdp, 1, None)

    def _score(self, table: np.ndarray, steps: int | None) -> Score:
        if steps is not None:
            raise ValueError(
                "a policy that changes with time has no reward per step in the long run"
            )
        return Score(self._gain(table), None, None, 1.0, None).beside(
            self.optimum(None), self._scale
        )

    def optimum(self, horizon: int | None) -> float:
        return _known(self._owner, "gain", lambda: self._gain(self.best))

    @cached_property
    def best(self) -> np.ndarray:
        """The policy with the most."""
        return agents.average_reward(self.mdp).policy

    def _gain(self, table: np.ndarray) -> float:
        from rlzoo.agents.planning.average_reward import policy_gain  # SciPy is slow to load

        return policy_gain(self.mdp, table)


def guarantee(game: MarkovGame, table: Floats, player: int, horizon: int | None) -> Score:
    """What a policy wins against the best response, which may watch the clock."""
    hostile = game.hostile(player)
    best = _known(game, (player, horizon), lambda: value_within(hostile, horizon))
    try:
        value = 0.0 - optimal_value(hostile.view(table, 1 - player), horizon)
    except EndlessGainError:
        value = -np.inf
    score = Score(value, None, None, game.gamma, horizon)
    return score.beside(0.0 - best if player else best, 10 * magnitude(game.rewards[player]))


def _deviation(mdp: MDP, table: np.ndarray, by_step: bool, horizon: int | None) -> float:
    from rlzoo.agents.planning.analysis.spread import standard_deviation  # SciPy is slow to load

    rules = [Rule.of(actions) for actions in table] if by_step else read_rule(mdp, table)
    return standard_deviation(mdp, rules, horizon)


def _known(model: object, key: object, work: Callable[[], float]) -> float:
    known = _optima.setdefault(model, {})
    if key not in known:
        known[key] = work()
    return known[key]


def _restarting(mdp: MDP) -> MDP:
    """The model in which an outcome that ends an episode leads to the start of the next."""
    if not mdp.ends:
        return mdp
    old, starts = mdp.pairs.outcomes, np.flatnonzero(mdp.start)
    copies = np.where(old.terminated, len(starts), 1)
    checks.memory(60 * copies.sum(), "a model that restarts", 'use criterion="total"')
    counts = np.diff(np.concatenate(([0], np.cumsum(copies)))[old.offsets])
    columns: list[Any] = [np.repeat(column, copies) for column in old[1:]]
    p, next_states, rewards, ended = columns
    next_states[ended] = np.tile(starts, np.count_nonzero(old.terminated))
    p[ended] *= mdp.start[next_states[ended]]
    durations = None if mdp.durations is None else np.repeat(mdp.durations, copies)
    outcomes = Outcomes.of(counts, p, next_states, rewards, False)
    return mdp.with_rows(outcomes, 1, durations)
