"""Between a network and an environment: observations become inputs, and outputs an action."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rlzoo.core.kernel import kernel
from rlzoo.core.spaces import codec
from rlzoo.core.types import Floats

MOST_STATES = 5000  # of a `Discrete` space, each of which takes an input of its own
_UNBOUNDED = 1e6  # a bound beyond this says nothing of a value's size


class Wiring(NamedTuple):
    """Senses and controls, as arrays and kernels. Each thread needs its own."""

    scale: Floats
    inputs: Floats
    low: Floats  # of a `Box` of actions; otherwise empty
    high: Floats
    controls: np.ndarray
    sense: Callable[..., None]  # (wiring, state) fills `inputs`
    decide: Callable[..., Any]  # (wiring, outputs) → action


class Body:
    """What one player's networks sense and control.

    Numbers are divided by the larger of their bounds, and finite observations are one-hot. Of
    finite actions, the one with the largest output is taken. For a `Box`, outputs from −1 to 1
    span its bounds.
    """

    def __init__(self, observation_space: Any, action_space: Any) -> None:
        if not observation_space.is_np_flattenable:
            raise TypeError(
                f"a network needs observations of a fixed size, not {observation_space}"
            )
        self.observations, self.actions = observation_space, codec(action_space, "action")
        self.n_inputs = spaces.flatdim(observation_space)
        self.n_outputs = self.actions.size or spaces.flatdim(action_space)
        if isinstance(observation_space, spaces.Discrete) and self.n_inputs > MOST_STATES:
            raise ValueError(
                f"a network would need an input for each of {self.n_inputs:,} states, and the "
                f"limit is {MOST_STATES:,}; wrap the environment in rlzoo.envs.StateFeatures"
            )

    @property
    def fits_simulators(self) -> bool:
        """Whether the wiring's kernels take and give what a simulator's do."""
        simple = isinstance(self.observations, spaces.Box | spaces.Discrete)
        return simple and (self.actions.size is not None or self.n_outputs <= 2)

    def wiring(self, flat: bool = False) -> Wiring:
        """Fresh wiring: for a simulator's states, or with `flat` for those from `flatten`."""
        box: Any = spaces.flatten_space(self.observations)
        size = np.maximum(np.abs(box.low, dtype=np.float64), np.abs(box.high, dtype=np.float64))
        scale = 1 / np.where((size > 0) & (size < _UNBOUNDED), size, 1.0)
        sense = _one_hot if isinstance(self.observations, spaces.Discrete) and not flat else _scaled
        inputs, space, none = np.zeros(self.n_inputs), self.actions.space, np.zeros(0)
        if self.actions.size is not None:
            return Wiring(scale, inputs, none, none, none, sense, _largest)
        low, high = (np.array(end, np.float64).ravel() for end in (space.low, space.high))
        controls = np.zeros(len(low), np.float32 if space.dtype == np.float32 else np.float64)
        decide = {1: _one_control, 2: _two_controls}.get(len(low), _set_controls)
        return Wiring(scale, inputs, low, high, controls, sense, decide)

    def flatten(self, observation: Any) -> Floats:
        """An observation, checked, as numbers."""
        space = self.observations
        try:
            if isinstance(space, spaces.Box):
                numbers = np.array(observation, np.float64, order="C")
                if numbers.shape == space.shape and np.isfinite(numbers).all():
                    return numbers.ravel()
            elif space.contains(observation):
                return np.asarray(spaces.flatten(space, observation), np.float64)
        except (TypeError, ValueError):
            pass
        raise ValueError(f"observation must be in {space}, not {observation!r:.80}")

    def action(self, wiring: Wiring, decision: Any) -> Any:
        """What `wiring.decide` returned, as a member of the action space."""
        return self.actions.decode(wiring.controls if self.actions.size is None else decision)


@kernel
def _scaled(wiring: Wiring, state: Any) -> None:
    for i in range(len(state)):
        wiring.inputs[i] = state[i] * wiring.scale[i]


@kernel
def _one_hot(wiring: Wiring, state: int) -> None:
    for i in range(len(wiring.inputs)):
        wiring.inputs[i] = i == state


@kernel
def _largest(wiring: Wiring, outputs: Floats) -> int:
    best = 0
    for action in range(1, len(outputs)):
        if outputs[action] > outputs[best]:
            best = action
    return best


@kernel
def _set_controls(wiring: Wiring, outputs: Floats) -> None:
    for i in range(len(outputs)):
        low, high, value = wiring.low[i], wiring.high[i], outputs[i]
        if high - low < _UNBOUNDED:
            value = 0.5 * (low + high + value * (high - low))
        wiring.controls[i] = max(low, min(high, value))


@kernel
def _one_control(wiring: Wiring, outputs: Floats) -> tuple[Any, ...]:
    _set_controls(wiring, outputs)
    return (np.float64(wiring.controls[0]),)


@kernel
def _two_controls(wiring: Wiring, outputs: Floats) -> tuple[Any, ...]:
    _set_controls(wiring, outputs)
    return np.float64(wiring.controls[0]), np.float64(wiring.controls[1])
