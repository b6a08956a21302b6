"""Values under a time limit, against plain induction over every step."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import MDP, agents
from rlzoo.agents.planning.horizon import time_limit
from rlzoo.agents.planning.horizon.time_limit import optimal_value, policy_value


def by_matrix_power(mdp, weights, horizon):
    n = mdp.n_states
    step = np.eye(n + 1)
    step[:n, :n] = 0
    for state, action in zip(*np.nonzero(weights), strict=True):
        for p, target, reward, ends in mdp.transitions(state, action):
            step[state, n] += weights[state, action] * p * reward
            step[state, target] += weights[state, action] * p * mdp.gamma * (not ends)
    return np.linalg.matrix_power(step, horizon)[:n, n]


@given(seed=st.integers(0, 2**32), horizon=st.sampled_from([0, 1, 7, 100, 10_001, 1_000_003]))
def test_policy_values(oracle, seed, horizon):
    mdp, rng = oracle.any_model(seed), np.random.default_rng(seed)
    weights = np.eye(mdp.n_actions)[(mdp.mask * rng.random(mdp.mask.shape)).argmax(axis=1)]
    if seed % 2:
        weights = mdp.mask / mdp.mask.sum(axis=1, keepdims=True)
    truth = by_matrix_power(mdp, weights, horizon)
    close = {"rel": 1e-9, "abs": 1e-8}
    assert policy_value(mdp, weights, horizon) == pytest.approx(mdp.start @ truth, **close)
    assert agents.evaluate_policy(mdp, weights, horizon=horizon).values == pytest.approx(
        truth, **close
    )


@given(seed=st.integers(0, 2**32), horizon=st.sampled_from([1, 5, 50, 1001]), cheap=st.booleans())
def test_optimal_values(oracle, seed, horizon, cheap):
    mdp = oracle.any_model(seed)
    plan = agents.backward_induction(mdp, horizon)
    with pytest.MonkeyPatch.context() as patch:
        if not cheap:  # as for a large model, which tries to get by with the unlimited solution
            patch.setattr(time_limit, "_CHEAP", 0)
        patch.setattr(time_limit, "_TINY", 0 if seed % 2 else 10**9)  # 0 tries for shortest paths
        assert optimal_value(mdp, horizon) == pytest.approx(plan.start_value, abs=1e-8)
    assert policy_value(mdp, plan, horizon) == pytest.approx(plan.start_value, abs=1e-9)


@pytest.mark.parametrize("horizon", [30, 300, 450, 3000])
@pytest.mark.parametrize("slip", [0, 0.2])
def test_a_corridor_that_the_limit_may_cut_short(monkeypatch, horizon, slip):
    monkeypatch.setattr(time_limit, "_CHEAP", 0)
    layout = ["-" + "." * 20 + "S" + "." * 320 + "+"]
    mdp = rlzoo.model(gym.make("Navigation-v0", layout=layout, slip=slip, pit_reward=-20))
    assert optimal_value(mdp, horizon) == pytest.approx(
        agents.backward_induction(mdp, horizon).start_value, abs=1e-8
    )


@pytest.mark.parametrize("horizon", [20, 45, 1000])
def test_a_small_track_needs_no_solver_and_agrees_with_induction(monkeypatch, horizon):
    mdp = rlzoo.model(gym.make("Racetrack-v0", slip=0.2))
    monkeypatch.setattr(time_limit, "solve_closely", None)
    truth = agents.backward_induction(mdp, horizon).start_value
    assert optimal_value(mdp, horizon) == pytest.approx(truth, abs=1e-9)


@pytest.mark.parametrize("careless", [0.3, 0.9])
def test_extrapolation_agrees_with_sweeping_backwards(careless):
    mdp = rlzoo.model(gym.make("Racetrack-v0"))
    rng, policy = np.random.default_rng(0), agents.backward_induction(mdp, 50).policy[0]
    policy = np.where(rng.random(len(policy)) < careless, rng.integers(9, size=len(policy)), policy)
    truth = agents.evaluate_policy(mdp, policy, horizon=1003).start_value
    assert policy_value(mdp, policy, 1003) == pytest.approx(truth, rel=1e-10)


def test_shared_rows_agree_with_matrix_powers():
    mdp = rlzoo.model(gym.make("CarRental-v0", cars=4, max_move=2))
    assert mdp.pairs.shared
    weights, plan = (
        mdp.mask / mdp.mask.sum(axis=1, keepdims=True),
        agents.backward_induction(mdp, 9),
    )
    for horizon in (1, 2, 500):
        truth = mdp.start @ by_matrix_power(mdp, weights, horizon)
        assert policy_value(mdp, weights, horizon) == pytest.approx(truth, rel=1e-10)
    assert policy_value(mdp, plan, 9) == pytest.approx(plan.start_value, rel=1e-10)


def test_long_limits_take_few_sweeps():
    walker = rlzoo.model(gym.make("Walker-v0", fall=1), gamma=1)
    assert optimal_value(walker, 10**9) == pytest.approx(5e8, abs=1e-3)
    gait = agents.average_reward(walker)
    assert policy_value(walker, gait, 10**9) == pytest.approx(5e8, rel=1e-6)
    assert agents.evaluate_policy(walker, gait, horizon=10**9).iterations < 1000


def test_a_masked_action_matters_only_where_it_is_reached():
    table = [{0: [(1, 0, 1, True)], 1: [(1, 1, 0, False)]}, {1: [(1, 0, 1, False)]}]
    mdp = MDP.from_table(table, gamma=1, start=0)
    for horizon in (5, None):
        assert policy_value(mdp, [0, 0], horizon) == 1
        with pytest.raises(ValueError, match="state 1, action 0"):
            policy_value(mdp, [1, 0], horizon)
