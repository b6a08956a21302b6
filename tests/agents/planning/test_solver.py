"""`solve` on models too large to enumerate, where each of its methods comes into play."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse

import rlzoo
from rlzoo import MDP, agents


def random_arrays(n, n_actions, successors, seed=0):
    rng = np.random.default_rng(seed)
    rows = np.repeat(np.arange(n * n_actions), successors)
    p = rng.dirichlet(np.ones(successors), n * n_actions).ravel()
    T = sparse.csr_array((p, (rows, rng.integers(n, size=len(rows)))), (n * n_actions, n))
    return T, rng.normal(size=(n, n_actions))


def random_walk(n):
    """From s, it takes n(n + 1) − s(s + 1) steps on average."""
    table = [
        [[(0.5, max(s - 1, 0), -1, False), (0.5, min(s + 1, n - 1), -1, s == n - 1)]]
        for s in range(n)
    ]
    return MDP.from_table(table, gamma=1)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6])
@pytest.mark.parametrize(
    ("successors", "gamma", "terminal", "shift"),
    [(8, 0.99, None, 0), (1, 0.95, None, 0), (8, 0.99, [0], 0), (8, 1, [0], -3), (8, 1, [0], -9)],
    ids=["mixing", "deterministic", "ending", "mixed-signs", "costs"],
)
def test_agrees_with_policy_iteration(successors, gamma, terminal, shift, tolerance):
    T, R = random_arrays(400, 8, successors)
    mdp = MDP.from_arrays(T, R + shift, gamma=gamma, terminal=terminal)
    best, exact = agents.solve(mdp, tolerance), agents.policy_iteration(mdp)
    assert best.error_bound <= tolerance
    assert np.abs(best.values - exact.values).max() <= best.error_bound + 1e-10
    assert np.abs(agents.evaluate_policy(mdp, best).values - exact.values).max() <= 2 * tolerance


@pytest.mark.parametrize("n", [1000, 8000])
def test_a_slow_walk_is_proven_past_the_rounding_of_its_sweeps(n):
    s = np.arange(n)
    best = agents.solve(random_walk(n))
    assert np.abs(best.values + n * (n + 1) - s * (s + 1)).max() <= best.error_bound <= 1e-6


def test_a_fair_gambler_for_whom_every_stake_ties():
    best = agents.solve(rlzoo.model(gym.make("Gambler-v0", goal=300, p_win=0.5)))
    assert np.abs(best.values[:-1] - np.arange(300) / 300).max() <= best.error_bound <= 1e-6


def test_a_lake_on_which_one_can_linger_almost_for_ever():
    lake = gym.make("FrozenLake-v1", desc=generate_random_map(30, 0.9, seed=1))
    best = agents.solve(rlzoo.model(lake, gamma=1))
    assert best.error_bound <= 1e-6
    assert best.values.max() <= 1 + best.error_bound
    assert agents.evaluate_policy(best.mdp, best).values == pytest.approx(best.values, abs=1e-6)


def test_values_too_large_for_the_tolerance():
    T, R = random_arrays(50, 2, 3)
    with pytest.warns(RuntimeWarning, match="closest that it can prove"):
        huge = agents.solve(MDP.from_arrays(T, R * 2.0**50, gamma=0.99))
    small = agents.solve(MDP.from_arrays(T, R, gamma=0.99), 1e-11)
    assert not huge.converged
    assert huge.error_bound < 1e-12 * np.abs(huge.values).max()
    assert huge.values / 2.0**50 == pytest.approx(small.values, abs=1e-10)


def test_loops_whose_rewards_cancel_only_to_rounding():
    mdp = rlzoo.model(gym.make("FrozenLake8x8-v1"), gamma=1)
    potential = np.random.default_rng(0).random(64) * ~mdp.terminal

    def shaped(s, a):
        return [(p, t, r + potential[t] - potential[s], e) for p, t, r, e in mdp.transitions(s, a)]

    # Now loops have rewards that cancel, and staying where the potential is high can pay.
    table = [[shaped(s, a) for a in range(4)] for s in range(64)]
    best = agents.solve(MDP.from_table(table, gamma=1))
    assert best.start_value == pytest.approx(agents.average_reward(best.mdp).start_value)
    assert (best.values >= agents.solve(mdp).values - potential - 1e-9).all()
    assert agents.evaluate_policy(best.mdp, best).values == pytest.approx(best.values, abs=1e-8)


def test_a_long_chain_of_risks_is_all_lost():
    n = 20_000  # each state may wait, or risk slipping towards a trap; removing them is linear
    table = [
        [[(1, s, -1, False)], [(0.5, max(s - 1, 0), -1, False), (0.5, s, -1, s > 0)]]
        for s in range(n)
    ]
    assert (agents.solve(MDP.from_table(table, gamma=1)).values == -np.inf).all()


def test_a_large_sparse_identity():
    mdp = MDP.from_arrays(sparse.eye_array(100_000), np.ones(100_000), gamma=0.9)
    assert np.abs(agents.solve(mdp).values - 10).max() < 1e-9


@pytest.mark.parametrize("tolerance", [0, -1, np.nan, "small"])
def test_bad_tolerance(tolerance):
    with pytest.raises((ValueError, TypeError), match="tolerance"):
        agents.solve(random_walk(2), tolerance)


@pytest.mark.parametrize("n", [20, 600])
def test_a_queue_that_mixes_slowly_has_the_gain_of_its_closed_form(n):
    T = sparse.diags_array([np.full(n - 1, 0.5)] * 2, offsets=[-1, 1]).tolil()
    T[0, 0] = T[-1, -1] = 0.5  # every length is equally likely
    best = agents.average_reward(MDP.from_arrays(T, -np.arange(n), gamma=1))
    assert abs(best.gain + (n - 1) / 2) <= best.error_bound <= 1e-6
    assert abs(best.values.mean()) < 1e-9 * np.ptp(best.values)


def test_long_shared_rows_agree_with_policy_iteration():
    rng, places = np.random.default_rng(0), np.arange(120)
    T = np.exp(-np.abs(places - places[:, None]) / 4)
    after = (places[:, None] + [-1, 0, 1]).clip(0, 119)
    mdp = MDP.from_afterstates(after, T, rng.normal(size=(120, 3)), gamma=0.99, normalize=True)
    best = agents.solve(mdp)
    assert (
        np.abs(best.values - agents.policy_iteration(mdp).values).max() <= best.error_bound + 1e-10
    )
    assert agents.solve(mdp, initial_values=best).backups < best.backups / 5


@pytest.mark.parametrize("seed", range(4))
def test_shared_rows_of_every_shape_agree_with_policy_iteration(seed):
    rng, n = np.random.default_rng(seed), 70
    T = rng.random((41, n))
    T[: 8 + seed, 0] = T[8 + seed : 20, -1] = 0  # runs of one length, from different states
    T[rng.integers(41, size=4), rng.integers(n, size=4)] = 0
    after, R = rng.integers(41, size=(n, 3)), rng.normal(size=(n, 3))
    mdp = MDP.from_afterstates(after, T, R, gamma=0.95, normalize=True)
    best, exact = agents.solve(mdp), agents.policy_iteration(mdp)
    assert np.abs(best.values - exact.values).max() <= best.error_bound + 1e-12 <= 1e-6
