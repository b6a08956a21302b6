"""Many copies of a bandit, each with its own noise and drift."""

from typing import Any

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Bools, Floats, Ints
from rlzoo.core.vector import NativeVectorEnv

from .env import Arms, BanditEnv, pull


class BanditVectorEnv(NativeVectorEnv):
    """A pull ends its episode, so every second step is a reset, as Gymnasium's rule has it."""

    env: BanditEnv

    def __init__(self, env: BanditEnv, num_envs: int, max_episode_steps: int | None) -> None:
        super().__init__(env, num_envs, max_episode_steps)
        self._drifted = np.zeros((self.num_envs if env.drift else 1, len(env.means)))

    def _starts(self, seeded: bool) -> Ints:
        if seeded:
            self._drifted[:] = 0
        return np.zeros(self.num_envs, np.int64)

    def _advance(self, actions: Ints, rewards: Floats, ends: Bools) -> None:
        ends[0] = self._lengths == 0
        ends[1] = ends[0] & (self._limit == 1)
        _pull_all(self.env.world, self._drifted, actions, ends[0], rewards, self.np_random)
        self._lengths[:] = np.where(ends[0], -1, 0)


@kernel
def _pull_all(
    arms: Arms, drifted: Floats, actions: Ints, ready: Bools, rewards: Floats, rng: Any
) -> None:
    for i in range(len(actions)):
        own = Arms(arms.means, arms.stds, drifted[i % len(drifted)], arms.cost, arms.drift)
        rewards[i] = pull(own, actions[i], rng)[1] if ready[i] else 0.0
