"""Many copies of the example, each with its own noise."""

import numpy as np

from rlzoo.core.generators import Words, draw_each
from rlzoo.core.kernel import kernel
from rlzoo.core.single.vector import MDPVectorEnv
from rlzoo.core.types import Bools, Floats, Ints

from .env import B, MaximizationBiasEnv, noise


class MaximizationBiasVectorEnv(MDPVectorEnv):
    """Steps the model, and then adds noise to the rewards of the copies that were in B."""

    env: MaximizationBiasEnv

    def _advance(self, actions: Ints, rewards: Floats, ends: Bools) -> None:
        noisy = (self._states == B) & (self._lengths >= 0)
        super()._advance(actions, rewards, ends)
        _add_noise(self._words, noisy, self.env.std, rewards, np.empty((2, self.num_envs)))


@kernel
def _add_noise(words: Words, noisy: Bools, std: float, rewards: Floats, uniforms: Floats) -> None:
    draw_each(words, noisy, uniforms[0])
    draw_each(words, noisy, uniforms[1])
    for i in range(len(rewards)):
        if noisy[i]:
            rewards[i] += std * noise(uniforms[0, i], uniforms[1, i])
