"""Monte Carlo control: move each value towards the return that followed (Sutton and Barto, 5.4).

Q(s,a) ← Q(s,a) + α [G − Q(s,a)]    where G = r + γ r′ + γ² r″ + … to the end of the episode

Where a time limit cuts an episode short, the value of the last state stands in for the rest.
With exploring starts (5.3), each episode opens with a random state and action, and then is greedy.
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.exploration import any_legal
from rlzoo.agents.parts.sequence import SequenceLearner, append, explore_or_escape
from rlzoo.agents.tabular import QTable, expected_value, move_towards
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.types import Bools


@kernel(inline=False)
def _learn_from_returns(table: QTable, last: Transition) -> None:
    (pairs, rewards, discounts, length), (first_visit, seen, _) = table.extra
    following = 0.0 if last.terminated else expected_value(table, last.next_state)
    for t in range(length[0] - 1, -1, -1):
        rewards[t] = following = rewards[t] + discounts[t] * following  # now the return from t
        seen[pairs[t, 0], pairs[t, 1]] = False
    for t in range(length[0]):
        state, action = pairs[t, 0], pairs[t, 1]
        if not seen[state, action]:
            move_towards(table, state, action, rewards[t])
            seen[state, action] = first_visit
    length[0] = 0


@kernel
def _learn(table: QTable, step: Transition) -> None:
    append(table.extra.sequence, step)
    if step.terminated or step.truncated:
        _learn_from_returns(table, step)


@kernel
def _act(table: QTable, state: int) -> int:
    if table.extra.own.exploring_starts and table.extra.sequence.length[0] == 0:
        return any_legal(table.q[state], table.legal[state], table.stream)
    return explore_or_escape(table, state)


class Visits(NamedTuple):
    """Which of an episode's visits count, and how the first comes about."""

    first_only: bool
    seen: Bools  # (S, A) marks for the pairs that have had their first
    exploring_starts: bool


class MonteCarlo(SequenceLearner):
    """On-policy Monte Carlo control. `QLearner` lists the other settings.

    Args:
        first_visit: Count only the first return of each state and action in an episode.
        exploring_starts: Open each episode with a random action, and by default play greedily
            from then on. In an `MDPEnv`, `rlzoo.train` also draws the first state at random.
    """

    act_kernel, learn_kernel = _act, _learn
    bytes_per_pair = 34
    on_policy, usual_rate = True, (1.0, 3.0)

    def __init__(
        self, env: Any, *, first_visit: bool = True, exploring_starts: bool = False, **options: Any
    ) -> None:
        self.starts_anywhere = checks.flag("exploring_starts", exploring_starts)
        if self.starts_anywhere:
            self.usual_exploration = "greedy"
        super().__init__(env, **options)
        seen = np.zeros(self.shape, np.bool_)
        self._remember(Visits(checks.flag("first_visit", first_visit), seen, self.starts_anywhere))
