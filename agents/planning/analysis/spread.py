"""The standard deviation of a policy's return, by the law of total variance (Sobel, 1982).

Var(s) = E [(r + γ V(s′) − V(s))² + γ² Var(s′)]
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlzoo.agents.planning.parts.bellman import EPSILON, magnitude
from rlzoo.agents.planning.parts.policies import Rule
from rlzoo.agents.planning.parts.solution import mean_over_start
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import spans
from rlzoo.core.types import Floats, Ints

from .chains import Chain


class _Branches(NamedTuple):
    """Each has a chance in its group, pays a reward, and leads to a target at a discount."""

    groups: Ints
    chances: Floats
    rewards: Floats
    targets: Ints
    discounts: Floats


class _Step:
    """One step of a rule. The policy must not reach an action that has no outcomes."""

    def __init__(self, mdp: MDP, rule: Rule) -> None:
        states, _, pairs, weights = rule.choices(mdp)
        states, weights, pairs = states[real := pairs >= 0], weights[real], pairs[real]
        rows, taken = np.unique(mdp.pairs.rows_of(pairs), return_inverse=True)
        paid = mdp.pairs.rewards[pairs] if mdp.pairs.shared else np.zeros(len(pairs))
        self._actions = _Branches(states.astype(np.int64), weights, paid, taken, np.ones(len(paid)))
        offsets, p, targets, rewards, ends = mdp.pairs.outcomes
        counts = offsets[rows + 1] - offsets[rows]
        picks, sources = spans(offsets[rows], counts), np.repeat(np.arange(len(rows)), counts)
        times = 1.0 if mdp.durations is None else mdp.durations[picks]
        later = targets[picks].astype(np.int64), ~ends[picks] * mdp.gamma**times
        self._outcomes, self._n_rows = (
            _Branches(sources, p[picks], rewards[picks], *later),
            len(rows),
        )

    def back_up(self, values: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The return's mean and variance, from those one step later."""
        for branches, n in ((self._outcomes, self._n_rows), (self._actions, len(values))):
            later, values, variances = (values, variances), np.zeros(n), np.zeros(n)
            _mix(branches, *later, values, variances)
        return values, variances


@kernel
def _mix(branches: _Branches, later: Floats, doubt: Floats, means: Floats, spreads: Floats) -> None:
    groups, chances, rewards, targets, discounts = branches
    for k in range(len(groups)):
        group, target = np.uint64(groups[k]), np.uint64(targets[k])
        means[group] += chances[k] * (rewards[k] + discounts[k] * later[target])
    for k in range(len(groups)):
        group, target = np.uint64(groups[k]), np.uint64(targets[k])
        surprise = rewards[k] + discounts[k] * later[target] - means[group]
        spreads[group] += chances[k] * (surprise**2 + discounts[k] ** 2 * doubt[target])


def standard_deviation(mdp: MDP, rules: Rule | Sequence[Rule], horizon: int | None) -> float:
    """That of the return from the start, for one rule or for one a step. NaN if no mean exists."""
    values = variances = np.zeros(mdp.n_states)
    if not isinstance(rules, Rule):
        for rule in reversed(rules[:horizon]):
            values, variances = _Step(mdp, rule).back_up(values, variances)
    elif horizon is None:
        chain = Chain(mdp, rules, True)
        values = chain.total()[0]
        if chain.cancels or not np.isfinite(values).all():
            return np.nan
        local = _Step(mdp, rules).back_up(values, variances)[1] * chain.reached[: mdp.n_states]
        variances = Chain(mdp.with_gamma(mdp.gamma**2), rules, True).paying(local).total()[0]
    else:
        values, variances = _within(_Step(mdp, rules), values, horizon)
    apart = values - mean_over_start(mdp, values)
    return max(mean_over_start(mdp, variances + apart**2), 0.0) ** 0.5


def _within(step: _Step, values: Floats, horizon: int) -> tuple[Floats, Floats]:
    variances = values
    for _ in range(horizon):
        before, (values, variances) = (values, variances), step.back_up(values, variances)
        pairs = zip(before, (values, variances), strict=True)
        if all(magnitude(new - old) <= EPSILON * magnitude(new) for old, new in pairs):
            break
    return values, variances
