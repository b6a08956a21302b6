"""The interaction loop, compiled: a learner's two functions against a simulator's two."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .kernel import kernel
from .types import Bools, Floats, Ints


class Transition(NamedTuple):
    """One step of experience. A state is an index, or a tuple of floats for a `Box`."""

    state: Any
    action: Any
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool


class Simulator(NamedTuple):
    """An environment as arrays and kernels. `world` holds all that an episode changes."""

    world: Any
    reset: Callable[..., Any]  # (world, rng) → state
    step: Callable[..., Any]  # (world, action, rng) → next state, reward, terminated
    mask: Bools | None = None  # (S, A), or (0, 0) if all are legal; None unless states are indices


class Brain(NamedTuple):
    """A learner as arrays and kernels. `table` holds all that it knows, and its random stream."""

    table: Any
    act: Callable[..., Any]  # (table, state) → action
    learn: Callable[..., None]  # (table, transition)
    full: Callable[..., bool]  # (table) → whether its arrays must grow before the next step
    legal: Bools | None  # (S, A), the masks that it has seen; None unless states are indices


class Episode(NamedTuple):
    """The episode under way, if any, between two calls of `interact`."""

    running: bool
    state: Any
    total: float
    length: int


@kernel
def interact(
    brain: Brain,
    simulator: Simulator,
    rng: np.random.Generator,
    episode: Episode,
    time_limit: int,
    max_steps: int,
    returns: Floats,
    lengths: Ints,
) -> tuple[tuple[bool, Any, float, int], int, int]:
    """Act and learn until `max_steps` are taken, `returns` is filled or the learner is full.

    Returns the episode under way, and the numbers of steps taken and of episodes ended. The
    tuples are plain: Numba runs Python to build a named one, and crashes if Ctrl-C is pending.
    """
    table, world = brain.table, simulator.world
    running, state, total, length = episode
    steps = ended = 0
    if running:
        _reveal(brain.legal, simulator.mask, state)
    while steps < max_steps and ended < len(returns) and not brain.full(table):
        if not running:
            running, state, total, length = True, simulator.reset(world, rng), 0.0, 0
            _reveal(brain.legal, simulator.mask, state)
        action = brain.act(table, state)
        next_state, reward, terminated = simulator.step(world, action, rng)
        steps, total, length = steps + 1, total + reward, length + 1
        truncated = length >= time_limit
        if not terminated:
            _reveal(brain.legal, simulator.mask, next_state)
        brain.learn(table, Transition(state, action, reward, next_state, terminated, truncated))
        state = next_state
        if terminated or truncated:
            returns[ended], lengths[ended] = total, length
            running, ended = False, ended + 1
    return (running, state, total, length), steps, ended


@kernel
def never_full(table: Any) -> bool:
    """`Brain.full` for a learner whose arrays have a fixed size."""
    return False


@kernel
def _reveal(legal: Bools | None, mask: Bools | None, state: int) -> None:
    if legal is not None and mask is not None and len(mask):
        for action in range(mask.shape[1]):
            legal[state, action] = mask[state, action]
