"""The lecture's Q-learning: BUILD-SEQUENCE plays an episode, then UPDATE-Q-VALUES goes through it.

Q(s,a) ← (1 − α) Q(s,a) + α [r + γ Q(s′,a′)]    for each step in order, with a′ the action taken

Under greedy play a′ was the best action, and this is Q-learning; otherwise it is SARSA. Greedy play
with frozen values can loop for ever, so it explores by default, and also learns from an episode
that a time limit cuts short.
"""

from typing import Any

from rlzoo.agents.parts.errors import inherit
from rlzoo.agents.parts.sequence import SequenceLearner, append, explore_or_escape
from rlzoo.agents.tabular import QTable, best_value, move_towards
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition


@kernel(inline=False)
def _update_q_values(table: QTable, last: Transition) -> None:
    (pairs, rewards, discounts, length), follow_actions = table.extra
    for t in range(length[0]):
        if t + 1 == length[0]:
            future = 0.0 if last.terminated else best_value(table, last.next_state)
        elif follow_actions:
            future = table.q[pairs[t + 1, 0], pairs[t + 1, 1]]
            inherit(table.errors, pairs[t + 1, 0], pairs[t + 1, 1])
        else:
            future = best_value(table, pairs[t + 1, 0])
        move_towards(table, pairs[t, 0], pairs[t, 1], rewards[t] + discounts[t] * future)
    length[0] = 0


@kernel
def _build_sequence(table: QTable, step: Transition) -> None:
    append(table.extra.sequence, step)
    if step.terminated or step.truncated:
        _update_q_values(table, step)


class EpisodicQLearning(SequenceLearner):
    """Updates after each episode. `QLearner` lists the other settings.

    Args:
        bootstrap: From the next action "taken", as in the lecture, or from the "best" one.
    """

    act_kernel, learn_kernel = explore_or_escape, _build_sequence

    def __init__(self, env: Any, *, bootstrap: str = "taken", **options: Any) -> None:
        self.on_policy = checks.choice("bootstrap", bootstrap, ("taken", "best")) == "taken"
        super().__init__(env, **options)
        self._remember(self.on_policy)
