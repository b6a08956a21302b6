"""The next action of a SARSA learner: chosen during an update, and kept until it is asked for."""

from typing import NamedTuple

import numpy as np

from rlzoo.agents.tabular import QTable, explore
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.types import Bools, Ints

from .errors import inherit

NO_ACTION = -1


class Intention(NamedTuple):
    """A state, and the action to take there or `NO_ACTION`."""

    pair: Ints

    @classmethod
    def none(cls) -> "Intention":
        """With nothing chosen."""
        return cls(np.full(2, NO_ACTION, np.int64))

    def forget(self) -> None:
        """Choose afresh at the next step."""
        self.pair[1] = NO_ACTION


@kernel
def intend(intention: Intention, state: int, action: int, truncated: bool) -> None:
    """Keep an action for the next step, if the episode has one."""
    intention.pair[0], intention.pair[1] = state, NO_ACTION if truncated else action


@kernel
def recall(intention: Intention, state: int, legal: Bools) -> int:
    """Take out the action kept for this state, if there is one and it is still legal."""
    action, intention.pair[1] = intention.pair[1], NO_ACTION
    if intention.pair[0] == state and 0 <= action < len(legal) and legal[action]:
        return action
    return NO_ACTION


@kernel
def next_value(table: QTable, intention: Intention, step: Transition) -> float:
    """Choose a′, and return Q(s′,a′)."""
    action = explore(table, step.next_state)
    intend(intention, step.next_state, action, step.truncated)
    inherit(table.errors, step.next_state, action)
    return table.q[np.uint64(step.next_state), np.uint64(action)]


@kernel
def act_as_intended(table: QTable, intention: Intention, state: int) -> int:
    """The a′ of the last update, or a fresh choice at the start of an episode."""
    action = recall(intention, state, table.legal[np.uint64(state)])
    return explore(table, state) if action == NO_ACTION else action
