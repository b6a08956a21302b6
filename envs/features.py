"""`StateFeatures`: a finite environment as deep learners want it."""

from typing import Any

import gymnasium as gym
import numpy as np

from rlzoo.core import checks


class StateFeatures(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Observes the decoded state as a float32 `Box`. `rlzoo.evaluate` still scores exactly.

    Args:
        rescale: Map each feature onto −1 to 1, which suits a neural network.
    """

    def __init__(self, env: gym.Env[Any, Any], rescale: bool = False) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, rescale=rescale)
        super().__init__(env)
        inner: Any = env.unwrapped
        space = env.observation_space
        if not (isinstance(space, gym.spaces.Discrete) and hasattr(inner, "decode")):
            raise TypeError("StateFeatures needs Discrete observations and a decode method")
        if hasattr(inner, "features"):
            table = inner.features()
        else:
            table = np.array([list(inner.decode(state)) for state in range(space.n)], float)
        low = table.min(axis=0)
        high = np.where(table.max(axis=0) > low, table.max(axis=0), low + 1)
        if checks.flag("rescale", rescale):
            table, low, high = (2 * (part - low) / (high - low) - 1 for part in (table, low, high))
        self._table = table.astype(np.float32)
        self.observation_space = gym.spaces.Box(low.astype(np.float32), high.astype(np.float32))

    def observation(self, observation: int) -> np.ndarray:
        """The features of a state."""
        return np.array(self._table[observation])
