"""Off-policy Monte Carlo: learn a policy π from another's returns (Sutton and Barto, 5.5 to 5.7).

Going back through an episode that the behaviour b played, with W = 1 at first:

    weighted:  C(s,a) ← C(s,a) + W,   Q(s,a) ← Q(s,a) + W / C(s,a) [G − Q(s,a)]
    ordinary:  Q(s,a) ← Q(s,a) + 1/n [W G − Q(s,a)]
    W ← W π(a|s) / b(a|s)

Those are the rules at the rate α = 1/n. At any other, C is a running mean of W at that rate, and
the weighted step is α W / C. Where a time limit cuts an episode, π's value stands in for the rest.

A greedy π makes W 0 at the last exploring move, so control by those rules learns only from the
tails of episodes, and seldom finds a good policy. Control therefore weighs each decision by itself,
with the book's control variate (7.4) and the ratio cut off at 1 (Retrace; Munos and others, 2016):

    per-decision:  G ← r + γ [V(s′) + min(1, π(a′|s′) / b(a′|s′)) (G − Q(s′,a′))]
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.errors import add_margins
from rlzoo.agents.parts.exploration import Exploration, faded, largest
from rlzoo.agents.parts.sequence import SequenceLearner, append
from rlzoo.agents.prediction.behaviour import chance, chances, read_policy
from rlzoo.agents.tabular import QTable, best_value, count_update, log_move, move_towards
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.types import Bools, Floats

SAMPLINGS = ("weighted", "ordinary", "per-decision")
WEIGHTED, ORDINARY, PER_DECISION = range(3)


@kernel(inline=False)
def _learn_from_returns(table: QTable, last: Transition) -> None:
    (pairs, rewards, discounts, length), (_, sampling, c, behaviour) = table.extra
    g, w = 0.0 if last.terminated else _target_value(table, last.next_state), 1.0
    for t in range(length[0] - 1, -1, -1):
        s, a, g = pairs[t, 0], pairs[t, 1], rewards[t] + discounts[t] * g
        if sampling == ORDINARY:
            move_towards(table, s, a, w * g)
        elif w > 1e-200:
            alpha = count_update(table, s, a, g - table.q[s, a])
            c[s, a] = (1.0 - alpha) * c[s, a] + alpha * w
            log_move(table.log, table, s, a, table.q[s, a], g, alpha * w / c[s, a])
            table.q[s, a] += alpha * w / c[s, a] * (g - table.q[s, a])
        else:
            break
        w = min(w * _target_chance(table, s, a) / behaviour[t], 1e100) if behaviour[t] else 0.0
    length[0] = 0


@kernel(inline=False)
def _learn_per_decision(table: QTable, last: Transition) -> None:
    (pairs, rewards, discounts, length), own = table.extra
    g = 0.0 if last.terminated else _target_value(table, last.next_state)
    for t in range(length[0] - 1, -1, -1):
        s, a, g = pairs[t, 0], pairs[t, 1], rewards[t] + discounts[t] * g
        move_towards(table, s, a, g)
        pi, b = _target_chance(table, s, a), own.behaviour[t]
        g = _target_value(table, s) + (pi / max(pi, b) if pi else 0.0) * (g - table.q[s, a])
    length[0] = 0


@kernel
def _learn(table: QTable, step: Transition) -> None:
    (sequence, own), s = table.extra, np.uint64(step.state)
    rule, q = faded(table.exploration, table.updates[s]), table.q[s]
    if table.errors.optimistic:
        add_margins(table.errors, s, q)
        q = table.errors.row
    own.behaviour[sequence.length[0]] = _chance(rule, q, table.legal[s], step.action)
    append(sequence, step)
    if step.terminated or step.truncated:
        if own.sampling == PER_DECISION:
            _learn_per_decision(table, step)
        else:
            _learn_from_returns(table, step)


@kernel
def _target_chance(table: QTable, state: int, action: int) -> float:
    if len(table.extra.own.target):
        return chance(table.extra.own.target, table.legal, state, action)
    return _chance(Exploration(0.0, 0.0, 0.0), table.q[state], table.legal[state], action)


@kernel
def _target_value(table: QTable, state: int) -> float:
    if not len(table.extra.own.target):
        return best_value(table, state)
    total = 0.0
    for action in range(table.q.shape[1]):
        total += _target_chance(table, state, action) * table.q[state, action]
    return total


@kernel
def _chance(rule: Exploration, q: Floats, legal: Bools, action: int) -> float:
    """The probability that an exploration rule takes an action."""
    best = largest(q, legal)
    own = total = n_legal = 0.0
    for other in range(len(q)):
        if legal[other]:
            gap = q[other] - best
            weight = np.exp(gap / rule.temperature) if rule.temperature > 0.0 else 1.0 * (gap == 0)
            own, total, n_legal = weight if other == action else own, total + weight, n_legal + 1
    return legal[action] * ((1.0 - rule.epsilon) * own / total + rule.epsilon / n_legal)


class Importance(NamedTuple):
    """π, with no rows if it is greedy; which rule; C; and b(a|s) for each step of the episode."""

    target: Floats
    sampling: int
    mean_weights: Floats
    behaviour: Floats


class OffPolicyMonteCarlo(SequenceLearner):
    """Every-visit Monte Carlo by importance sampling. `QLearner` lists the other settings.

    The behaviour is the exploration rule: with `epsilon=1`, the random policy. `alpha=1, tau=1`
    gives the book's averages.

    Args:
        target: "greedy", for control; or a fixed policy, in any form that `rlzoo.evaluate` takes.
        sampling: "weighted"; "ordinary", which is unbiased but can vary without limit; or
            "per-decision". By default the last for control, and otherwise the first.
    """

    learn_kernel = _learn
    bytes_per_pair = SequenceLearner.bytes_per_pair + 8
    growing = (*SequenceLearner.growing, "extra.own.behaviour")
    carried: Mapping[str, str] = {"extra.own.mean_weights": "sa"}

    def __init__(
        self, env: Any, *, target: Any = "greedy", sampling: str | None = None, **options: Any
    ) -> None:
        super().__init__(env, **options)
        rows = np.zeros((0, self.shape[1]))
        if not (isinstance(target, str) and target == "greedy"):
            self.settings["target"], rows = read_policy(
                "target", target, env, self.gamma, self.shape
            )
        rule = WEIGHTED if len(rows) else PER_DECISION
        if sampling is not None:
            rule = SAMPLINGS.index(checks.choice("sampling", sampling, SAMPLINGS))
        self._remember(Importance(rows, rule, np.ones(self.shape), np.zeros(0)))
        self._fit_behaviour()

    @property
    def values(self) -> Floats:
        """The target policy's value in each state: Σ π(a|s) Q(s,a)."""
        target, q, legal = self.table.extra.own.target, self.q_values, self.table.legal
        if len(target):
            return (chances(target, legal) * q).sum(axis=1)
        return np.where(legal, q, -np.inf).max(axis=1)

    def grow(self) -> None:
        """Double the room for steps."""
        super().grow()
        self._fit_behaviour()

    def is_sound(self) -> bool:
        """Whether the sequence is, and has room for each step's b(a|s)."""
        sequence, own = self.table.extra
        return super().is_sound() and len(own.behaviour) == len(sequence.rewards)

    def _fit_behaviour(self) -> None:
        sequence, own = memory = self.table.extra
        own = own._replace(behaviour=np.resize(own.behaviour, len(sequence.rewards)))
        self.table = self.table._replace(extra=memory._replace(own=own))
