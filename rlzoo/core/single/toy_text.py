"""Gymnasium's own FrozenLake, CliffWalking and Taxi, whose `step` draws from their table `P`.

These and its blackjack can be trained in by the compiled loop.
"""

import sys
from itertools import accumulate
from typing import Any

import gymnasium as gym
import numpy as np

from rlzoo.core.loop import Simulator
from rlzoo.core.models.outcomes import Outcomes, frozen

from . import blackjack_hands, sampling
from .env import SimulatedEnv
from .sampling import World
from .wrappers import STOCK, layers, only_watches, time_limit, unchanged

_DECK = [*range(1, 11), 10, 10, 10]
_NAMES = {"FrozenLakeEnv": "FrozenLake", "CliffWalkingEnv": "CliffWalking", "TaxiEnv": "Taxi"}


def name_of(env: Any) -> str | None:
    """Which of them an environment is, if it is of just that class."""
    kind = type(env)
    if not kind.__module__.startswith("gymnasium.envs.toy_text.") or kind.__name__ not in _NAMES:
        return None
    shape = "×".join(map(str, env.desc.shape)) if kind.__name__ == "FrozenLakeEnv" else ""
    return f"{_NAMES[kind.__name__]} {shape}".rstrip()


def is_fickle(env: Any) -> bool:
    """Whether it has the one option that makes `P` untrue, perhaps too rarely to be sampled."""
    return bool(getattr(env, "fickle_passenger", False) and getattr(env, "fickle_probability", 1))


def obeys_table(env: Any) -> bool:
    """Whether an unwrapped environment is one of them, as Gymnasium wrote it."""
    methods = ("reset", "step", *(["action_mask"] if name_of(env) == "Taxi" else []))
    return bool(name_of(env)) and unchanged(env, "gymnasium", *methods) and not is_fickle(env)


def is_blackjack(env: Any) -> bool:
    """Whether an unwrapped environment is Gymnasium's blackjack, with its own rules and deck."""
    module = sys.modules.get("gymnasium.envs.toy_text.blackjack")
    if module is None or type(env).__module__ != module.__name__:
        return False
    return module.deck == _DECK and unchanged(env, "gymnasium", "reset", "step")


def compiled_form(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """An environment whose simulator draws just as one of these does; any other, as it is."""
    inner: Any = env.unwrapped
    stock = all(type(wrapper) in STOCK and only_watches(wrapper) for wrapper in layers(env))
    quiet = inner.render_mode != "human" and not getattr(inner, "fickle_passenger", False)
    stand_in: _StandIn
    if stock and quiet and is_blackjack(inner):
        stand_in = _Blackjack(env, blackjack_hands.simulator(inner))
    elif stock and quiet and obeys_table(inner) and (world := _read(inner)) is not None:
        taxi, states = name_of(inner) == "Taxi", range(inner.observation_space.n)
        masks = np.array([*map(inner.action_mask, states)] if taxi else np.zeros((0, 0)), np.bool_)
        stand_in = _StandIn(env, Simulator(world, sampling.reset, sampling.step, frozen(masks)))
    else:
        return env
    limit = time_limit(env)
    return stand_in if limit is None else gym.wrappers.TimeLimit(stand_in, limit)


def _read(env: Any) -> World | None:
    """The table with its own rounding, unless it has been edited into something unsound."""
    n_states, n_actions = int(env.observation_space.n), int(env.action_space.n)
    try:
        rows = [_completed(env.P[s][a]) for s in range(n_states) for a in range(n_actions)]
        p, next_states, rewards, ends = np.array([o for row in rows for o in row], np.float64).T
        start = np.array(env.initial_state_distrib, np.float64)
    except (LookupError, TypeError, ValueError):
        return None
    inside = np.isin(next_states, range(n_states)).all() and start.shape == (n_states,)
    if not (inside and np.isfinite(rewards).all() and (p >= 0).all() and (start >= 0).all()):
        return None
    outcomes = Outcomes.of([*map(len, rows)], p, next_states, rewards, ends != 0)
    world = World.over(Outcomes._make(map(frozen, outcomes)), n_actions, start)
    starts, cumulative = np.append(world.starts, 0), np.append(world.start_cumulative, np.inf)
    return world._replace(starts=starts, start_cumulative=cumulative)  # as for a short row


def _completed(row: list[Any]) -> list[Any]:
    """Where a row falls short of 1, Gymnasium's argmax gives the rest to the first outcome."""
    return row if [*accumulate(outcome[0] for outcome in row)][-1] >= 1 else [*row, row[0]]


class _StandIn(SimulatedEnv):
    """It shares the real environment's generator and state."""

    def __init__(self, env: Any, simulator: Simulator) -> None:
        super().__init__()
        self._env, self._inner = env, env.unwrapped
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.simulator = simulator

    @property
    def np_random(self) -> np.random.Generator:
        return self._inner.np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._inner.np_random = generator

    @property
    def state(self) -> int:
        return self._inner.s

    @state.setter
    def state(self, state: int) -> None:
        self._inner.s = state

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        start = self._env.reset(seed=seed, options=options)
        self.simulator.world.state[0] = start[0]
        return start


class _Blackjack(_StandIn):
    @property
    def state(self) -> int:
        return 0  # the hands are its state

    @state.setter
    def state(self, _: int) -> None:
        self.simulator.world.write(self._inner)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        start = self._env.reset(seed=seed, options=options)
        self.simulator.world.read(self._inner)
        return start
