"""The interaction loop, compiled: a learner's two functions against a simulator's two."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .kernel import kernel
from .types import Bools, Floats, Ints


class Transition(NamedTuple):
    """One step of experience. A state is an index, or a tuple of floats for a `Box`.

    `discount` is what the next state's value counts for: the learner's γ to the power `duration`.
    """

    state: Any
    action: Any
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool
    discount: float
    duration: float = 1.0


@kernel
def unit_duration(world: Any) -> float:
    """`Simulator.duration` where every step takes one unit of time."""
    return 1.0


class Simulator(NamedTuple):
    """An environment as arrays and kernels. `world` holds all that an episode changes."""

    world: Any
    reset: Callable[..., Any]  # (world, rng) → state
    step: Callable[..., Any]  # (world, action, rng) → next state, reward, terminated
    mask: Bools | None = None  # (S, A), or (0, 0) if all are legal; None unless states are indices
    duration: Callable[..., float] = unit_duration  # (world) → how long the last step took


class CompiledAgent(NamedTuple):
    """A learner as arrays and kernels. `table` holds all that it knows, and its random stream."""

    table: Any
    act: Callable[..., Any]  # (table, state) → action
    learn: Callable[..., None]  # (table, transition)
    full: Callable[..., bool]  # (table) → whether its arrays must grow before the next step
    legal: Bools | None  # (S, A), the masks that it has seen; None unless states are indices
    gamma: float


class Episode(NamedTuple):
    """The episode under way, if any, between two calls of `interact`."""

    running: bool
    state: Any
    total: float
    length: int


@kernel
def interact(
    compiled: CompiledAgent,
    simulator: Simulator,
    rng: np.random.Generator,
    episode: Episode,
    time_limit: int,
    max_steps: int,
    returns: Floats,
    lengths: Ints,
    rewards: Floats,
) -> tuple[tuple[bool, Any, float, int], int, int]:
    """Act and learn until `max_steps` are taken, `returns` is filled or the learner is full.

    Each step's reward goes in `rewards`, as far as there is room.

    Returns the episode under way, and the numbers of steps taken and of episodes ended. The
    tuples are plain: Numba runs Python to build a named one, and crashes if Ctrl-C is pending.
    """
    table, world = compiled.table, simulator.world
    running, state, total, length = episode
    steps = ended = 0
    if running:
        _reveal(compiled.legal, simulator.mask, state)
    while steps < max_steps and ended < len(returns) and not compiled.full(table):
        if not running:
            running, state, total, length = True, simulator.reset(world, rng), 0.0, 0
            _reveal(compiled.legal, simulator.mask, state)
        action = compiled.act(table, state)
        next_state, reward, terminated = simulator.step(world, action, rng)
        if steps < len(rewards):
            rewards[np.uint64(steps)] = reward
        steps, total, length = steps + 1, total + reward, length + 1
        truncated = length >= time_limit
        if not terminated:
            _reveal(compiled.legal, simulator.mask, next_state)
        time = simulator.duration(world)
        ending = (terminated, truncated, discount(compiled.gamma, time), time)
        compiled.learn(table, Transition(state, action, reward, next_state, *ending))
        state = next_state
        if terminated or truncated:
            returns[np.uint64(ended)], lengths[np.uint64(ended)] = total, length
            running, ended = False, ended + 1
    return (running, state, total, length), steps, ended


@kernel
def discount(gamma: float, duration: float) -> float:
    """γ to the power of a duration."""
    return gamma if duration == 1.0 else gamma**duration


@kernel
def overtime(step: Transition, gamma: float) -> float:
    """A step's discount as a multiple of γ, by which traces fade further."""
    return 1.0 if step.duration == 1.0 or gamma == 0.0 else step.discount / gamma


@kernel
def never_full(table: Any) -> bool:
    """`CompiledAgent.full` for a learner whose arrays have a fixed size."""
    return False


@kernel
def _reveal(legal: Bools | None, mask: Bools | None, state: int) -> None:
    if legal is not None and np.uint64(state) >= np.uint64(len(legal)):
        raise ValueError("the simulator gave a state outside its observation space")
    if legal is not None and mask is not None and len(mask):
        for action in range(mask.shape[1]):
            legal[np.uint64(state), action] = mask[np.uint64(state), action]
