"""Many copies of a finite environment, stepped by one kernel: what `gym.make_vec` returns."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from rlzoo.core import checks
from rlzoo.core.generators import Words, draw_each, fresh_words, seeded_words
from rlzoo.core.hints import prefetch
from rlzoo.core.kernel import kernel, specialised
from rlzoo.core.types import Bools, Floats, Ints

from .env import SimulatedEnv
from .mdp_env import MDPEnv
from .sampling import World, fetch_row, note_duration, sample_start, sample_step

_DISABLED, _SAME_STEP = AutoresetMode.DISABLED, AutoresetMode.SAME_STEP  # slow to look up
_CACHED, _AHEAD = 20_000, 16  # a model of more outcomes is fetched so many copies ahead


class NativeVectorEnv(VectorEnv[Any, Any, Any]):
    """Copies of a finite environment. For the same seeds, it gives what `SyncVectorEnv` does."""

    def __init__(
        self,
        env: SimulatedEnv,
        num_envs: int,
        max_episode_steps: int | None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.env = env
        self.num_envs = checks.integer("num_envs", num_envs, 1, 10**8)
        modes = [*AutoresetMode, *(mode.value for mode in AutoresetMode)]
        self.autoreset_mode = AutoresetMode(checks.choice("autoreset_mode", autoreset_mode, modes))
        self.metadata = {**env.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = env.render_mode
        self.single_observation_space: Any = env.observation_space
        actions: Any = env.action_space
        self.single_action_space = actions
        self.observation_space = batch_space(env.observation_space, self.num_envs)
        self.action_space = batch_space(env.action_space, self.num_envs)
        limit = 2**62 if max_episode_steps in (None, -1) else max_episode_steps
        self._limit = checks.integer("max_episode_steps", limit, 1)
        self._n_actions = int(actions.n)
        self._states = np.zeros(self.num_envs, np.int64)
        self._lengths = np.zeros(self.num_envs, np.int64)  # −1 once an episode has ended
        self._words = fresh_words(self.num_envs).T.copy()  # a column for each copy's generator
        self._all = np.ones(self.num_envs, np.bool_)
        self._ready = False
        self._compiled: Any = None

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        """Start episodes. Copy i gets `seed + i`, or its own seed from a list.

        The options are `state`, one or one for each copy, and `reset_mask`.
        """
        options, n = options or {}, self.num_envs
        chosen = np.asarray(options.get("reset_mask", self._all))
        if chosen.shape != (n,) or chosen.dtype != np.bool_ or not chosen.any():
            raise ValueError(f"reset_mask must be {n} booleans, at least one of them true")
        listed = bool(np.iterable(seed))
        if listed and len(seed) != n:
            raise ValueError(
                f"a list of seeds must have one for each of {n} copies, not {len(seed)}"
            )
        if "state" in options:
            given = options["state"] if np.ndim(options["state"]) else np.full(n, options["state"])
            given = self._indices("state", given, int(self.single_observation_space.n))
        if seed is not None:
            if not listed:
                super().reset(seed=(first := checks.integer("seed", seed, 0)))
                seed = range(first, first + n)
            seeded = [i for i in np.flatnonzero(chosen).tolist() if seed[i] is not None]
            self._seed(seeded, [checks.integer("seed", seed[i], 0) for i in seeded])
        if "state" in options:
            self._states[chosen] = given[chosen]
        else:
            self._start(np.array(chosen))
        self._lengths[chosen], self._ready = 0, True
        return self._states.copy(), self._info(chosen)

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, dict[str, Any]]:
        """Take one action in each copy."""
        mode = self.autoreset_mode
        if not self._ready or (mode is _DISABLED and self._lengths.min() < 0):
            raise gym.error.ResetNeeded("call reset before step, and after an episode ends")
        rewards, ends = np.empty(self.num_envs), np.empty((2, self.num_envs), np.bool_)
        self._advance(self._indices("actions", actions, self._n_actions), rewards, ends)
        if mode is _SAME_STEP and (ended := self._lengths < 0).any():
            info = self._restart(ended)
        else:
            info = self._info(self._all, self._all)
        return self._states.copy(), rewards, ends[0], ends[1], info

    def render(self) -> tuple[Any, ...]:
        """A frame for each copy."""
        frames = []
        for state in self._states.tolist():
            self.env.state = state
            frames.append(self.env.render())
        return tuple(frames)

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if there is one."""
        self.env.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    def _run(self, step_all: Any, terms: tuple[Any, ...]) -> None:
        """Call the one kernel that `_advance` uses, with no check of its types after the first."""
        if self._compiled is None:
            self._compiled = specialised(step_all, *terms)
        self._compiled(*terms)

    def _restart(self, ended: Bools) -> dict[str, Any]:
        final = {
            "final_obs": np.where(ended, self._states, np.array(None)),
            "_final_obs": ended,
            "final_info": self._info(ended, ended),
            "_final_info": ended.copy(),
        }
        self._start(ended)
        self._lengths[ended] = 0
        return final | self._info(self._all, ~ended)

    def _seed(self, copies: list[int], seeds: list[int]) -> None:
        self._words[:, copies] = seeded_words(seeds).T

    def _start(self, chosen: Bools) -> None:
        """Put the chosen copies in start states."""

    def _advance(self, actions: Ints, rewards: Floats, ends: Bools) -> None:
        """Step or reset each copy. The two rows of `ends` are terminated and truncated."""
        raise NotImplementedError

    def _info(self, chosen: Bools, moved: Bools | None = None) -> dict[str, Any]:
        """The chosen copies' masks, and how long the steps took of those that moved."""
        return {}

    def _indices(self, name: str, given: Any, n: int) -> Ints:
        array = np.asarray(given)
        if array.dtype.kind in "iu" and array.shape == (self.num_envs,):
            if array.dtype != np.int64 or not array.flags.carray:
                array = array.astype(np.int64)
            if _all_below(array, n):
                return array
        raise ValueError(f"{name} must be {self.num_envs} whole numbers from 0 to {n - 1}")


class MDPVectorEnv(NativeVectorEnv):
    """Copies that share one model."""

    def __init__(self, env: MDPEnv, *arguments: Any) -> None:
        super().__init__(env, *arguments)
        self.mdp, self._masked, self._world = env.mdp, env.masked, env.world
        self._refuses = env.refuses
        self._elapsed = None if env.mdp.durations is None else np.zeros(self.num_envs)

    def action_masks(self) -> Bools:
        """Each copy's legal actions now."""
        return self.mdp.mask[self._states]

    def _start(self, chosen: Bools) -> None:
        _start_some(self._world, self._words, chosen, self._states, np.zeros(self.num_envs))

    def _advance(self, actions: Ints, rewards: Floats, ends: Bools) -> None:
        if self._refuses:
            missing = self.mdp.pairs.find(self._states, actions) < 0
            for copy in np.flatnonzero(missing & (self._lengths >= 0)):
                place = self.mdp.describe(self._states[copy], actions[copy])
                raise ValueError(f"{place}: the action is masked")
        if self._elapsed is not None:
            self._elapsed[:] = 0  # as it stays for a copy that is reset
        episodes = (self._limit, self._states, self._lengths)
        terms = self._world, self._words, *episodes, actions, rewards, ends, self._elapsed
        self._run(_step_all, terms)

    def _info(self, chosen: Bools, moved: Bools | None = None) -> dict[str, Any]:
        info: dict[str, Any] = {}
        if self._masked:
            masks = self.mdp.mask.take(self._states, axis=0).view(np.int8)
            if chosen is not self._all:
                masks[~chosen] = 0
            info = {"action_mask": masks, "_action_mask": chosen.copy()}
        if self._elapsed is not None and moved is not None:
            stepped = moved & (self._elapsed > 0)
            if stepped.any():
                info |= {"duration": self._elapsed * stepped, "_duration": stepped}
        return info


@kernel
def _all_below(indices: Ints, n: int) -> bool:
    strays = 0
    for i in range(len(indices)):
        strays |= indices[i] | (n - 1 - indices[i])
    return strays >= 0


@kernel
def _start_some(world: World, words: Words, chosen: Bools, states: Ints, uniforms: Floats) -> None:
    if len(world.starts) > 1:
        draw_each(words, chosen, uniforms)
    for i in range(len(states)):
        if chosen[i]:
            states[i] = sample_start(world, uniforms[i])


@kernel
def _step_all(
    world: World,
    words: Words,
    limit: int,
    states: Ints,
    lengths: Ints,
    actions: Ints,
    rewards: Floats,
    ends: Bools,
    elapsed: Floats | None,
) -> None:
    terminated, truncated = ends[0], ends[1]
    draws, uniforms = terminated, rewards  # each entry is read before its place is needed
    for i in range(len(states)):
        draws[i] = (lengths[i] >= 0) | (len(world.starts) > 1)
    draw_each(words, draws, uniforms)
    fetched = len(states) - _AHEAD if len(world.cumulative) > _CACHED else 0
    for i in range(fetched):
        prefetch(world.offsets, states[i + _AHEAD] * world.n_actions + actions[i + _AHEAD])
    for i in range(len(states)):
        if i < fetched:
            later = np.uint64(i + _AHEAD)
            fetch_row(world, world.pairs, states[later], actions[later])
        if lengths[i] < 0:
            states[i], lengths[i], rewards[i] = sample_start(world, uniforms[i]), 0, 0.0
            terminated[i] = truncated[i] = False
        else:
            index, rewards[i] = sample_step(world, states[i], actions[i], uniforms[i])
            note_duration(world.durations, index, elapsed, i)
            over, length = world.terminated[index], lengths[i] + 1
            states[i], terminated[i], truncated[i] = (
                world.next_states[index],
                over,
                length >= limit,
            )
            lengths[i] = length | -np.int64(over | (length >= limit))
