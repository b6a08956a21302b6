"""`MDPEnv`: any model as a Gymnasium environment. The finite problems all build on it."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rlzoo.core.drawing.drawn import Move
from rlzoo.core.drawing.lazy import drawn_by
from rlzoo.core.fixed import read_only, refuse_edit
from rlzoo.core.kernel import interpreted
from rlzoo.core.loop import Simulator, unit_duration
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.pairs import find_pair
from rlzoo.core.models.table_view import TableView
from rlzoo.core.types import Bools, Floats, Ints

from . import sampling
from .env import SimulatedEnv, Step
from .sampling import World

_find_pair = interpreted(find_pair)


class TabularEnv(SimulatedEnv):
    """An environment that shows its model as Gymnasium's toy-text ones do."""

    @property
    def P(self) -> TableView:
        """The transition table: `P[s][a]` lists (probability, next state, reward, terminated)."""
        return self._table

    @P.setter
    def P(self, table: Any) -> None:
        refuse_edit("P", "make rlzoo.MDPEnv(rlzoo.MDP.from_table(P, gamma=..., start=...))")

    @property
    def initial_state_distrib(self) -> Floats:
        """The probability of starting in each state."""
        return read_only(self._table.mdp.start)

    @initial_state_distrib.setter
    def initial_state_distrib(self, start: Any) -> None:
        refuse_edit("the start", "make rlzoo.MDPEnv(rlzoo.model(env, start=...))")

    @cached_property
    def _table(self) -> TableView:
        if self.mdp is None:
            raise AttributeError(f"this {type(self).__name__} has no transition table")
        return TableView(self.mdp)


class MDPEnv(TabularEnv):
    """Samples a model. Observations and actions are its state and action numbers.

    If the model masks any action, `info["action_mask"]` gives the legal ones. A masked action
    follows its row of the model, or raises if that row is empty. If the model has `durations`,
    `info["duration"]` says how long the step took.
    """

    mdp: MDP
    fixed: tuple[str, ...] = ("masked",)
    _world: World | None = None

    def __init__(self, mdp: MDP, render_mode: str | None = None) -> None:
        if not isinstance(mdp, MDP):
            raise TypeError(f"mdp must be an rlzoo.MDP, not {type(mdp).__name__}")
        super().__init__(render_mode)
        self.mdp, self.gamma = mdp, mdp.gamma
        self.observation_space = spaces.Discrete(mdp.n_states)
        self.action_space = spaces.Discrete(mdp.n_actions)
        self.keys = self.keys or {str(a): a for a in range(min(mdp.n_actions, 10))}
        ragged = len(mdp.pairs.legal) < mdp.n_states * mdp.n_actions
        self.masked = ragged or not mdp.pairs.legal.all()
        self.refuses = ragged or (self.masked and not np.diff(mdp.pairs.outcomes.offsets).all())
        self._masked, self._timed = self.masked, mdp.durations is not None

    @property
    def simulator(self) -> Simulator:  # type: ignore[override]
        """The model and its kernels, starting from the present state."""
        self.world.state[0] = self.state or 0
        mask = self.mdp.mask if self.masked else self.mdp.mask[:0]
        duration = sampling.elapsed if self._timed else unit_duration
        return Simulator(self.world, sampling.reset, sampling.step, mask, duration)

    @property
    def world(self) -> World:
        """The model, ready to be sampled. Unlike a cached property's, its arrays go to copies."""
        if self._world is None:
            self._world = World.of(self.mdp)
        return self._world

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode: anywhere, with `options={"state": s}`."""
        if seed is not None or options or self.render_mode:
            return super().reset(seed=seed, options=options)
        self.state = self._start()  # all that is left to do, and episodes can be two steps long
        return self.state, self._info()

    def step(self, action: Any) -> Step:
        """Take an action."""
        before = self.state
        offsets, cumulative, next_states, rewards, terminated, n_actions, listed = self._views
        if before is None:
            raise gym.error.ResetNeeded("call reset before step")
        if type(action) is not int or not 0 <= action < n_actions:
            action = self._actions.encode(action)
        pair = row = before * n_actions + action
        if listed is not None:
            row = listed.rows_of(pair := _find_pair(listed, before, action))
        first, last = offsets[row], offsets[row + 1] - 1
        if pair < 0 or last < first:
            raise ValueError(f"{self.mdp.describe(before, action)}: the action is masked")
        index = bisect_right(cumulative, (self._np_random or self.np_random).random(), first, last)
        self.state = state = next_states[index]
        reward = listed.rewards.item(pair) if listed and listed.shared else rewards[index]
        if self.render_mode:
            self._show(Move(before, action, reward, state))
        info: dict[str, Any] = {"action_mask": self._mask_of(state).copy()} if self._masked else {}
        if self._timed:
            info["duration"] = float(self.world.durations[index])  # type: ignore[index]
        return state, reward, terminated[index], False, info

    def action_masks(self) -> Bools:
        """The legal actions now, under the name that sb3-contrib's MaskablePPO looks for."""
        return self.mdp.mask[self.s].copy()

    @property
    def s(self) -> int:
        """The present state, under the name that Gymnasium's toy-text environments use."""
        return int(self.state)

    @s.setter
    def s(self, state: int) -> None:
        self.state = self._place(state)

    def decode(self, state: int) -> Any:
        """What a state number means."""
        return self.mdp.state_labels[self._observations.encode(state)]

    def encode(self, *parts: Any) -> int:
        """The number of a state: `encode(*decode(s))` and `encode(decode(s))` both give s."""
        label = parts[0] if len(parts) == 1 else parts
        return self.mdp.state_index(tuple(label) if isinstance(label, list | np.ndarray) else label)

    def features(self) -> np.ndarray:
        """The decoded states as numbers, (S, n)."""
        try:
            return np.array(self.mdp.state_labels, np.float64).reshape(self.mdp.n_states, -1)
        except (TypeError, ValueError):
            raise TypeError("features need states labelled by numbers, or tuples of them") from None

    def text(self) -> str:
        """The last move and the present state, by label."""
        last = ""
        if self.moves:
            move = self.moves[-1]
            last = f"action {self.mdp.action_labels[move.action]!r}, reward {move.reward:g}\n"
        return f"{last}{self.mdp.describe(self.state)}\n"

    picture = drawn_by("model_drawing", "picture")
    plot = drawn_by("model_chart", "plot")

    def _start(self) -> int:
        starts, cumulative = self._start_views
        if len(starts) == 1:
            return starts[0]
        return starts[bisect_right(cumulative, self.np_random.random(), 0, len(starts) - 1)]

    def _place(self, state: Any) -> int:
        return int(self._observations.encode(state))

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._mask_of(self.state).copy()} if self._masked else {}

    @cached_property
    def _views(self) -> Any:
        """Python indexes a memoryview faster than an array, and gets plain numbers from it."""
        world = self.world
        return *(column.data for column in world[:5]), world.n_actions, world.pairs

    @cached_property
    def _start_views(self) -> Any:
        return self.world.starts.data, self.world.start_cumulative.data

    @cached_property
    def _mask_of(self) -> Callable[[int], Ints]:
        return lru_cache(4096)(self.mdp.mask.view(np.int8).__getitem__)
