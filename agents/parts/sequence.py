"""The episode so far, for learners that leave their values alone until it ends."""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.tabular import QLearner, QTable, are_pairs, explore
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.stream import uniform
from rlzoo.core.types import Floats, Ints

from .exploration import any_legal


class Sequence(NamedTuple):
    """Each step's state and action, (n, 2), reward and discount. The first `length[0]` count."""

    pairs: Ints
    rewards: Floats
    discounts: Floats
    length: Ints


class Memory(NamedTuple):
    """A sequence, and whatever its learner needs to work through it."""

    sequence: Sequence
    own: Any


@kernel
def append(sequence: Sequence, step: Transition) -> None:
    """Add a step."""
    t = np.uint64(sequence.length[0])
    sequence.pairs[t, 0], sequence.pairs[t, 1] = step.state, step.action
    sequence.rewards[t], sequence.discounts[t] = step.reward, step.discount
    sequence.length[0] += 1


@kernel
def explore_or_escape(table: QTable, state: int) -> int:
    """`explore`, but optimistic play turns random as an episode's steps near the number of pairs.

    Frozen values may lead round in a circle, and with no discount nothing else cuts that short.
    """
    if table.errors.optimistic and table.gamma == 1.0:
        share = table.extra.sequence.length[0] / table.q.size
        if uniform(table.stream) < share * share:
            return any_legal(table.q[state], table.legal[state], table.stream)
    return explore(table, state)


@kernel
def _full(table: QTable) -> bool:
    return table.extra.sequence.length[0] == len(table.extra.sequence.rewards)


class SequenceLearner(QLearner):
    """A learner whose table's `extra` is a `Memory`."""

    full_kernel = _full
    growing = tuple(f"extra.sequence.{name}" for name in Sequence._fields[:3])
    needs_episodes = True

    @property
    def usual_epsilon(self) -> float:
        """ε stays above 0 even on-policy: values that stand still recover slowly from bad luck."""
        return 0.02 if self.on_policy else super().usual_epsilon

    def _remember(self, own: Any) -> None:
        sequence = Sequence(
            np.zeros((128, 2), np.int64), np.zeros(128), np.zeros(128), np.zeros(1, np.int64)
        )
        self.table = self.table._replace(extra=Memory(sequence, own))

    def abandon_episode(self) -> None:
        """Drop the steps of an unfinished episode."""
        self.table.extra.sequence.length[0] = 0

    def grow(self) -> None:
        """Double the room for steps."""
        (pairs, rewards, discounts, length), own = self.table.extra
        what = f"an episode of over {len(rewards):,} steps"
        checks.memory(3 * (pairs.nbytes + rewards.nbytes), what, "set max_episode_steps")
        sequence = Sequence(
            np.tile(pairs, (2, 1)), np.tile(rewards, 2), np.tile(discounts, 2), length
        )
        self.table = self.table._replace(extra=Memory(sequence, own))

    def is_sound(self) -> bool:
        """Whether the sequence has room, and holds only states and actions."""
        pairs, rewards, discounts, length = self.table.extra.sequence
        return are_pairs(pairs, self.shape) and 0 <= length[0] < len(rewards) == len(pairs) == len(
            discounts
        )
