"""An optimistic start: values begin at a ceiling that no return can exceed.

    ceiling = max(the best reward that ends an episode, the best other reward / (1 − γ))

An action then looks good until it has been tried. Where a problem states no rewards, the ceiling
starts at 0 and rises with the rewards that are seen.

With no discount, a loop may cost nothing. Values then start under the best reward, and each
target loses 10⁻⁵ of itself, so that progress beats standing still. A maximum would keep its start
for ever in such a loop, so there a target no higher also loses 10 / (n + 100) after n updates.

A learned model would trust an action's first outcome, so its optimism fades over several tries.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rlzoo.core.env_models import NoModelError, has_table, stated_model
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.single.wrappers import is_plain, layers, only_watches
from rlzoo.core.types import Floats

_HEADROOM = 1.25  # so that rewards which creep upwards raise the ceiling seldom


class Optimism(NamedTuple):
    """Where values start, and the rewards that would raise that."""

    ceiling: Floats  # of length 1
    bounds: Floats  # on a reward that does not end an episode, and on one that does
    leak: float = 0.0  # the share that a target loses
    echo: float = 0.0  # a target up to this may be only the start's echo, and loses more

    @classmethod
    def at(cls, value: float) -> "Optimism":
        """A start that never rises."""
        return cls(np.array([value]), np.full(2, np.inf))

    @classmethod
    def of(cls, env: Any, gamma: float, maximises: bool = True) -> "Optimism":
        """For a problem, and a learner whose targets may take the largest of noisy values."""
        if (bounds := _stated_bounds(env)) is None:
            rises = gamma < 1 and not may_compile(env)
            return cls(np.zeros(1), np.zeros(2)) if rises else cls.at(0.0)
        if gamma < 1:
            return cls.at(_ceiling(bounds, gamma))
        if bounds[0] < 0:
            return cls.at(bounds.max())
        start = (0.5 if maximises else 0.9) * float(bounds.max())
        return cls.at(start)._replace(leak=1e-5, echo=start if maximises else 0.0)

    def notice(self, reward: float, terminated: bool, gamma: float) -> float:
        """Allow for a reward, and return how far that raises the ceiling."""
        if reward <= self.bounds[int(terminated)]:
            return 0.0
        self.bounds[int(terminated)] = _HEADROOM * reward
        before, self.ceiling[0] = self.ceiling[0], _ceiling(self.bounds, gamma)
        return float(self.ceiling[0] - before)

    def settle(self) -> None:
        """Rise no more, so that the compiled and the stepped route agree."""
        self.bounds[:] = np.inf


@kernel
def with_doubt(estimate: float, tries: int, optimism: Optimism) -> float:
    """An estimate from a learned model, moved 1 / (n + 1)² of the way up to the ceiling."""
    return estimate + (optimism.ceiling[0] - estimate) / (tries + 1.0) ** 2


@kernel
def drained(target: float, updates: int, optimism: Optimism) -> float:
    """A target, less what it must lose where loops may cost nothing."""
    if optimism.leak > 0.0 and target > 0.0:
        return target * (1.0 - optimism.leak - (target <= optimism.echo) * 10.0 / (updates + 100))
    return target


def may_compile(env: Any) -> bool:
    """Whether training in an environment may run as one kernel, which notices no rewards."""
    if not isinstance(env, gym.Env):  # a game
        return True
    return is_plain(env) or (has_table(env) and all(map(only_watches, layers(env))))


def _ceiling(bounds: Floats, gamma: float) -> float:
    return float(max(bounds[0] / (1 - gamma), bounds[1]))


def stated_rewards(env: Any) -> MDP | None:
    """The model whose rewards an environment pays, if it has one and no wrapper changes them."""
    if isinstance(env, gym.Env):
        recoding = (gym.ObservationWrapper, gym.ActionWrapper)
        same = all(only_watches(layer) or isinstance(layer, recoding) for layer in layers(env))
        with suppress(NoModelError):
            return stated_model(env.unwrapped if same else env)
    return None


def _stated_bounds(env: Any) -> Floats | None:
    if (mdp := stated_rewards(env)) is None:
        return None
    rewards, ends = mdp.stored_rewards, mdp.pairs.outcomes.terminated
    if mdp.pairs.shared:  # a pair has one reward, however it turns out
        return np.array([rewards.max() if kind.any() else -np.inf for kind in (~ends, ends)])
    return np.array([rewards.max(where=kind, initial=-np.inf) for kind in (~ends, ends)])
