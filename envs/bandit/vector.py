"""Many copies of a bandit, each with its own noise and drift."""

from functools import cached_property
from typing import Any

import numpy as np

from rlzoo.core.generators import Rewindable, Words, rewind
from rlzoo.core.kernel import kernel
from rlzoo.core.single.vector import NativeVectorEnv
from rlzoo.core.types import Bools, Floats, Ints

from .env import Arms, BanditEnv, pull


class BanditVectorEnv(NativeVectorEnv):
    """A pull ends its episode, so every second step is a reset, as Gymnasium's rule has it."""

    env: BanditEnv

    def __init__(self, env: BanditEnv, *arguments: Any) -> None:
        super().__init__(env, *arguments)
        self._drifted = np.zeros((self.num_envs if env.drift else 1, len(env.means)))

    def _seed(self, copies: list[int], seeds: list[int]) -> None:
        super()._seed(copies, seeds)
        if self.env.drift:
            self._drifted[copies] = 0

    def _advance(self, actions: Ints, rewards: Floats, ends: Bools) -> None:
        copies = (self._words, self._drifted, self._limit, self._lengths)
        self._run(_pull_all, (self.env.world, self._generator, *copies, actions, rewards, ends))

    @cached_property
    def _generator(self) -> Rewindable:
        return Rewindable.new()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_generator"
        }


@kernel
def _pull_all(
    arms: Arms,
    generator: Rewindable,
    words: Words,
    drifted: Floats,
    limit: int,
    lengths: Ints,
    actions: Ints,
    rewards: Floats,
    ends: Bools,
) -> None:
    for i in range(len(actions)):
        ready = lengths[i] == 0
        own = Arms(arms.means, arms.stds, drifted[i if arms.drift else 0], arms.cost, arms.drift)
        rewards[i] = 0.0
        if ready:  # with this copy's own generator
            rewind(generator, words[:, i])
            rewards[i] = pull(own, actions[i], generator.rng)[1]
            for k in range(4):
                words[k, i] = generator.words[k]
        ends[0, i], ends[1, i], lengths[i] = ready, ready and limit == 1, -1 if ready else 0
