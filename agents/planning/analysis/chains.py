"""The Markov chain that a policy makes of a model, and what it earns in the long run."""

import copy
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rlzoo.agents.planning.parts.bellman import EPSILON, magnitude, rooting_error
from rlzoo.agents.planning.parts.policies import Rule, masked_action
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import spans
from rlzoo.core.types import Bools, Floats

from .linear import Equations

NO_GAIN = 1e-11  # a loop is free if it gains less than this share of its rewards' mean size


class Chain:
    """Discounting counts as a chance of ending, and so does having no action to take.

    Its states are those of `mdp.unshared`, and the first `n_states` are the model's own.

    Attributes:
        stages: How many of its steps make one of the model's.
        endings: The state, next state and probability of each outcome that ends an episode.
        matrix: The sparse probabilities of moving on from state to state.
        leak: Each state's probability of ending.
        rewards: Each state's expected reward.
    """

    def __init__(self, mdp: MDP, rule: Rule, only_from_start: bool = False) -> None:
        self.n_states, terminal, mdp = mdp.n_states, mdp.terminal, mdp.unshared
        n, outcomes = mdp.n_states, mdp.pairs.outcomes
        states, actions, rows, weights = rule.choices(mdp)
        if n > self.n_states:  # each shared row has become a state, with one action
            live = ~terminal[states]  # in two stages, a terminal state no longer looks it
            states, actions, rows, weights = states[live], actions[live], rows[live], weights[live]
            extra = np.arange(self.n_states, n)
            states, rows = np.append(states, extra), np.append(rows, mdp.pairs.first[extra])
            weights = np.append(weights, np.ones(len(extra)))
        first = outcomes.offsets[rows]
        counts = np.where(rows < 0, 0, outcomes.offsets[rows + 1] - first)
        picks = spans(first, counts)
        sources, ends = np.repeat(states, counts), outcomes.terminated[picks]
        p = np.repeat(weights, counts) * outcomes.probabilities[picks]
        self.endings = sources[ends], outcomes.next_states[picks[ends]], p[ends]
        self.start, self._gamma, self.stages = mdp.start, mdp.gamma, 1 + (n > self.n_states)
        onward = mdp.gamma * p * ~ends
        self.matrix = sparse.csr_array((onward, (sources, outcomes.next_states[picks])), (n, n))
        self.matrix.eliminate_zeros()
        acting = np.bincount(sources, minlength=n) > 0
        self.leak = np.bincount(sources, p * np.where(ends, 1, 1 - mdp.gamma), n) + ~acting
        earned = p * outcomes.rewards[picks]
        self.rewards = np.bincount(sources, earned, n).astype(np.float64)
        self._sizes = np.bincount(sources, np.abs(earned), n).astype(np.float64)
        self.rewards[np.abs(self.rewards) <= 2 * EPSILON * self._sizes] = 0
        wanted = np.ones(n, np.bool_)
        if only_from_start:  # the other states end at once
            wanted = _reached(self.matrix, mdp.start > 0)
            self.matrix = sparse.diags_array(wanted * 1.0) @ self.matrix
            self.matrix.eliminate_zeros()
            self.leak[~wanted], self.rewards[~wanted], self._sizes[~wanted] = 1, 0, 0
        self.reached = wanted
        if (empty := (counts == 0) & wanted[states]).any():
            raise masked_action(mdp, states[empty.argmax()], actions[empty.argmax()])

    def total(self) -> tuple[Floats, float]:
        """The expected total reward from each of the model's states, and a proven error bound."""
        values, passing = self.lasting_values()
        if self.cancels:
            return values[: self.n_states], np.inf
        equations, b = self._equations(passing), self.rewards[passing]
        values[passing] = equations.solve(b)
        slack = 16 * EPSILON * magnitude(equations.solve(self._sizes[passing] - np.abs(b)))
        if len(values) > self.n_states:
            slack += rooting_error(self._gamma**2, values)
        return values[: self.n_states], equations.error(values[passing], b) + slack

    def paying(self, rewards: Floats) -> "Chain":
        """The same chain with another reward in each of the model's states."""
        other = copy.copy(self)
        vars(other).pop("_gains", None), vars(other).pop("cancels", None)
        other.rewards = np.append(rewards, np.zeros(len(self.leak) - self.n_states))
        other._sizes = np.abs(other.rewards)
        return other

    def onward(self, values: Floats) -> Floats:
        """The expected and discounted value, a whole step on from each of the model's states."""
        if extra := len(self.leak) - self.n_states:
            values = self.matrix @ np.append(values, np.zeros(extra))
        return (self.matrix @ values)[: self.n_states]

    def visits(self) -> Floats:
        """The expected number of visits to each state from the start; inf if they never cease."""
        visits = np.where(self.recurrent & _reached(self.matrix, self.start > 0), np.inf, 0.0)
        passing = ~self.recurrent
        visits[passing] = self._equations(passing).visits(self.start[passing])
        return visits

    def long_run(self) -> Floats:
        """The share of all steps, from the start, that is spent in each recurrent state."""
        if not (recurrent := self.recurrent).any():
            return np.zeros(len(recurrent))
        (others, equations), anchors = self._cut, self._anchors[recurrent]
        visits, shares = np.zeros(len(others)), 1.0 * ~others
        visits[others] = equations.visits(self.start[others])
        arriving = self.start + visits @ self.matrix
        shares[others] = equations.visits(
            (shares @ self.matrix)[others]
        )  # on a trip from an anchor
        shares[recurrent] *= arriving[anchors] / np.bincount(anchors, shares[recurrent])[anchors]
        return shares * recurrent

    def lasting_values(self) -> tuple[Floats, Bools]:
        """The totals that loops decide, and the other states, for which 0 stands in.

        A total is infinite where the chain may enter a loop that gains or loses. Where rewards
        cancel, it is the mean of the partial sums, which is the limit as γ rises to 1.
        """
        if self.cancels:
            gains, bias = self.gain_and_bias(self.rewards)
            return np.where(gains == 0, bias, np.copysign(np.inf, gains)), np.zeros(len(bias), bool)
        endless = _reached(self.matrix.T, self._gains != 0)
        infinity = np.copysign(np.inf, self._gains.sum())
        return np.where(endless, infinity, 0.0), ~self.recurrent & ~endless

    @cached_property
    def cancels(self) -> bool:
        """Whether gains and losses offset each other for ever, within a loop or between loops."""
        even = self.recurrent & (self._gains == 0)
        return bool(self.rewards[even].any() or self._gains.min() < 0 < self._gains.max())

    @cached_property
    def _gains(self) -> Floats:
        return self._loop_gains(self.rewards)

    def gain_and_bias(self, rewards: Floats) -> tuple[Floats, Floats]:
        """Solve g = P g and g + h = r + P h, where h averages 0 in the long run."""
        gains = self._loop_gains(rewards)
        if gains.any():
            sizes = self._spread(np.abs(gains))
            gains = self._spread(gains)
            gains[np.abs(gains) <= NO_GAIN * sizes] = 0
        relative = self._until_anchor(rewards - gains)
        return gains, relative - self._spread(self._loop_means(relative))

    @cached_property
    def recurrent(self) -> Bools:
        """The states to which the chain is sure to return."""
        return self._anchors >= 0

    @cached_property
    def _anchors(self) -> np.ndarray:
        """For each recurrent state, one much visited state of its class; −1 for the others."""
        n = len(self.leak)
        if self.leak.all():
            return np.full(n, -1)
        sources, targets = self.matrix.nonzero()
        labels = csgraph.connected_components(self.matrix, connection="strong")[1]
        visits, anchors = np.ones(n), np.empty(labels.max() + 1, np.int64)
        for _ in range(20):
            visits = (visits + visits @ self.matrix) / 2
        anchors[labels[np.argsort(visits)]] = np.argsort(visits)
        anchors[labels[sources[labels[sources] != labels[targets]]]] = -1
        anchors[labels[self.leak > 0]] = -1
        return anchors[labels]

    @cached_property
    def _cut(self) -> tuple[Bools, Equations]:
        """The states other than anchors, and the equations of the chain that ends at anchors."""
        others = self._anchors != np.arange(len(self.leak))
        return others, self._equations(others)

    def _equations(self, states: Bools) -> Equations:
        rows = self.matrix[states]
        return Equations(rows[:, states], self.leak[states] + rows @ (~states * 1.0))

    def _until_anchor(self, rewards: Floats) -> Floats:
        """The expected sum of some rewards until an anchor or the end."""
        (others, equations), sums = self._cut, np.zeros(len(rewards))
        sums[others] = equations.solve(rewards[others])
        return sums

    def _spread(self, of_loops: Floats) -> Floats:
        """For each state, the expectation of a number that belongs to the class it ends up in."""
        if not of_loops.any():
            return of_loops
        if not self.leak.any() and not np.ptp(of_loops[self.recurrent]):
            return np.full(len(of_loops), of_loops[self.recurrent][0])
        at_anchors = np.where(self._cut[0], 0, of_loops)
        return np.where(self.recurrent, of_loops, self._until_anchor(self.matrix @ at_anchors))

    def _loop_means(self, rewards: Floats) -> Floats:
        """The long-run mean in each recurrent state's class: that of a trip from its anchor."""
        means, anchors = np.zeros(len(rewards)), self._anchors[self.recurrent]
        if (rewards[self.recurrent] == rewards[anchors]).all():
            means[self.recurrent] = rewards[anchors]
        else:
            earned, steps = (
                (r + self.matrix @ self._until_anchor(r))[anchors]
                for r in (rewards * self.recurrent, self.recurrent.astype(np.float64))
            )
            means[self.recurrent] = earned / steps
        return means

    def _loop_gains(self, rewards: Floats) -> Floats:
        gains = self._loop_means(rewards)
        return np.where(np.abs(gains) <= NO_GAIN * self._loop_means(np.abs(rewards)), 0.0, gains)


def _reached(matrix: sparse.sparray, sources: Bools) -> Bools:
    if not sources.any():
        return sources
    steps = csgraph.dijkstra(
        matrix, indices=np.flatnonzero(sources), min_only=True, unweighted=True
    )
    return np.isfinite(steps)
