"""The parts of `solve`'s proof at γ = 1, each against an independent method."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse
from scipy.sparse import csgraph

import rlzoo
from rlzoo import MDP, agents
from rlzoo.agents.planning.analysis.graphs import components_in_turn
from rlzoo.agents.planning.analysis.survey import survey
from rlzoo.agents.planning.solver.ordered import OrderedSolver


def lake(size, seed):
    desc = generate_random_map(size, 0.9, seed)
    return rlzoo.model(gym.make("FrozenLake-v1", desc=desc), gamma=1)


def exact_backup(mdp, values, state, action):
    outcomes = mdp.transitions(state, action)
    total = sum(Fraction(p) * (Fraction(r) + values[t] * (not end)) for p, t, r, end in outcomes)
    return total / sum(Fraction(p) for p, *_ in outcomes)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_lakes_bounds_hold_in_exact_fractions(seed):
    """No backup of the model itself raises U, and the best one raises L, where play can go on."""
    mdp = lake(28, seed)
    found = survey(mdp)
    solver = OrderedSolver(mdp, found.rewards, found.order, found.loops)
    lower, upper, _ = solver._bracket(1e-6)
    assert (upper - lower).max() <= 1e-6
    low, high = ([Fraction(x) for x in side[solver.packed.nodes]] for side in (lower, upper))
    for state in np.flatnonzero(~mdp.terminal):
        assert max(exact_backup(mdp, high, state, a) for a in range(4)) <= high[state]
        assert max(exact_backup(mdp, low, state, a) for a in range(4)) >= low[state]


@pytest.mark.parametrize("seed", [0, 1])
def test_lingering_does_not_slow_the_proof_on_a_large_lake(seed):
    best = agents.solve(lake(64, seed))
    assert best.error_bound <= 1e-6
    assert best.backups < 3000 * best.mdp.n_states
    earned = agents.evaluate_policy(best.mdp, best).values
    assert np.abs(earned - best.values).max() <= best.error_bound


@pytest.mark.parametrize("seed", range(20))
def test_components_come_after_those_that_they_lead_to(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 200)
    targets = (np.arange(2 * n) // 2 + rng.integers(-6, 3, 2 * n)) % n
    T = sparse.csr_array((np.ones(2 * n), (np.arange(2 * n), targets)), (2 * n, n))
    order = components_in_turn(MDP.from_arrays(T, np.ones(n), gamma=1).pairs, rng.permutation(n))
    graph = sparse.csr_array((np.ones(2 * n), (np.arange(2 * n) // 2, targets)), (n, n))
    count, labels = csgraph.connected_components(graph, connection="strong")
    assert np.count_nonzero(np.diff(labels[order])) == count - 1
    place, (sources, targets) = np.argsort(order), graph.nonzero()
    assert ((labels[sources] == labels[targets]) | (place[targets] < place[sources])).all()
