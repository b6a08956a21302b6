"""A finite model, laid out for drawing steps from it in kernels."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.hints import prefetch, short_loop
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes, first_above, sample_cumulative
from rlzoo.core.models.pairs import Pairs, locate
from rlzoo.core.types import Bools, Floats, Ints

_SHORT = 6  # outcomes; rows no longer than this can be sampled without branches


class World(NamedTuple):
    """A model's `Outcomes`, and the present state. None spares kernels a test."""

    offsets: Ints
    cumulative: Floats  # each row's running sum of probabilities
    next_states: Ints
    rewards: Floats
    terminated: Bools
    n_actions: int
    starts: Ints
    start_cumulative: Floats
    state: Ints  # of length 1
    width: int  # the most outcomes in a row, if all are short and none is empty; else 0
    pairs: Pairs | None = None  # None if the row is s·A + a
    durations: Floats | None = None
    elapsed: Floats | None = None  # in the last step; of length 1

    @classmethod
    def of(cls, mdp: MDP) -> "World":
        """In state 0, until it is reset."""
        pairs = mdp.pairs
        return cls.over(pairs.outcomes, mdp.n_actions, mdp.start)._replace(
            pairs=None if pairs.plain else pairs,
            durations=mdp.durations,
            elapsed=None if mdp.durations is None else np.ones(1),
        )

    @classmethod
    def over(cls, outcomes: Outcomes, n_actions: int, start: Floats) -> "World":
        """For a row of outcomes for each state and action, and each state's chance of starting."""
        offsets, probabilities, next_states, rewards, terminated = outcomes
        sizes, starts, cumulative = np.diff(offsets), np.flatnonzero(start), probabilities.copy()
        _accumulate(offsets, cumulative)
        width = int(sizes.max()) if sizes.max() <= _SHORT and sizes.all() else 0
        begin = starts, np.cumsum(start[starts]), np.zeros(1, np.int64)
        return cls(offsets, cumulative, next_states, rewards, terminated, n_actions, *begin, width)

    def __deepcopy__(self, memo: dict[int, Any]) -> "World":
        """The model cannot change, so copies share it."""
        return self._replace(state=deepcopy(self.state, memo), elapsed=deepcopy(self.elapsed, memo))


@kernel
def _accumulate(offsets: Ints, chances: Floats) -> None:
    for row in range(len(offsets) - 1):
        for k in range(np.uint64(offsets[row] + 1), np.uint64(offsets[row + 1])):
            chances[k] += chances[k - np.uint64(1)]


@kernel
def sample_step(world: World, state: int, action: int, uniform: float) -> tuple[Any, float]:
    """The index of the outcome that a uniform number from [0, 1) selects, and its reward."""
    row, reward = locate(world.pairs, world.n_actions, state, action)
    if row < 0:
        raise ValueError("the action is masked in this state")
    index, one = np.uint64(row), np.uint64(1)
    if world.width != 1:
        first, end = np.uint64(world.offsets[index]), np.uint64(world.offsets[index + one])
        if world.width:
            index = _count_below(world.cumulative, first, end - one, world.width, uniform)
        elif first < end:
            index = first_above(world.cumulative, first, end - one, uniform)
        else:
            raise ValueError("the action is masked in this state")
    return index, reward + world.rewards[index]


@kernel
def _count_below(cumulative: Floats, first: Any, last: Any, width: int, uniform: float) -> Any:
    """`first_above`, with no branch to mispredict."""
    index = first
    for k in range(first, first + np.uint64(width - 1)):
        short_loop()
        index += np.uint64(cumulative[min(k, last)] <= uniform)
    return min(index, last)


@kernel
def sample_start(world: World, uniform: float) -> int:
    """The start state that a uniform number selects."""
    return world.starts[sample_cumulative(world.start_cumulative, uniform)]


@kernel
def note_duration(durations: Floats | None, index: int, elapsed: Floats | None, place: int) -> None:
    """Write down how long an outcome takes, if the model says."""
    if durations is not None and elapsed is not None:
        elapsed[place] = durations[index]


@kernel
def reset(world: World, rng: np.random.Generator) -> int:
    """`Simulator.reset`. It draws nothing if there is one start."""
    world.state[0] = state = sample_start(world, rng.random() if len(world.starts) > 1 else 0.0)
    return state


@kernel
def step(world: World, action: int, rng: np.random.Generator) -> tuple[int, float, bool]:
    """`Simulator.step`."""
    index, reward = sample_step(world, world.state[0], action, rng.random())
    world.state[0] = state = np.int64(world.next_states[index])
    note_duration(world.durations, index, world.elapsed, 0)
    _fetch_rows(world, world.pairs, state)
    return state, reward, world.terminated[index]  # type: ignore[return-value]


@kernel
def _fetch_rows(world: World, pairs: Pairs | None, state: Any) -> None:
    """Start loading a state's first rows, so that they arrive while the agent chooses."""
    if pairs is None and world.width != 1:
        first = world.offsets[np.uint64(state * world.n_actions)]
        prefetch(world.cumulative, first)
        prefetch(world.cumulative, first + 8)
        prefetch(world.cumulative, first + 16)
        prefetch(world.next_states, first)
        prefetch(world.next_states, first + 16)


@kernel
def fetch_row(world: World, pairs: Pairs | None, state: int, action: int) -> None:
    """Start loading the row of a step that is soon to be sampled."""
    if pairs is None:
        first = world.offsets[np.uint64(state * world.n_actions + action)]
        prefetch(world.cumulative, first)
        prefetch(world.next_states, first)
        prefetch(world.rewards, first)
        prefetch(world.terminated, first)


@kernel
def elapsed(world: Any) -> float:
    """`Simulator.duration`, for a model with durations."""
    return world.elapsed[0]
