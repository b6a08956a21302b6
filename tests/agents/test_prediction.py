"""TD(λ) and the supervised rule, against the lecture's sum, each other and exact values."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents

WALK = gym.make("RandomWalk-v0")
FEATURES = np.random.default_rng(0).normal(size=(7, 3)) * (np.arange(21).reshape(7, 3) % 4 > 0)
FUNCTIONS = [{}, {"features": FEATURES}, {"features": FEATURES, "hidden": 3}, {"hidden": (2, 2)}]
steps = st.lists(st.tuples(st.integers(0, 6), st.integers(-2, 2)), min_size=2, max_size=40)


def feed(agent, path, terminated=True):
    for t in range(1, len(path)):
        last = t == len(path) - 1
        agent.observe(path[t - 1][0], 0, path[t][1], path[t][0], last and terminated, last)


@given(steps, st.sampled_from([0.0, 0.3, 1.0]), st.booleans())
def test_td_lambda_is_the_lectures_sum(path, lambda_, table):
    """Δw = α (r + γP′ − P) Σ (γλ)^(t−k) ∇P_k, which at λ = 0 is the one-step rule."""
    x = np.eye(7) if table else FEATURES
    options = {} if table else {"features": x}
    agent = agents.TDLambda(WALK, lambda_=lambda_, alpha=0.05, gamma=0.9, **options)
    w = np.zeros(x.shape[1])
    for _ in range(2):  # the second episode inherits no traces
        feed(agent, path)
        for t in range(1, len(path)):
            later = 0 if t == len(path) - 1 else w @ x[path[t][0]]
            trace = sum((0.9 * lambda_) ** (t - 1 - k) * x[path[k][0]] for k in range(t))
            w = w + 0.05 * (path[t][1] + 0.9 * later - w @ x[path[t - 1][0]]) * trace
    np.testing.assert_allclose(agent.weights, w, atol=1e-7)


@given(steps, st.sampled_from(FUNCTIONS), st.booleans())
def test_offline_td_1_is_the_supervised_rule(path, function, terminated):
    options = {"alpha": 0.01, "tau": 5, "gamma": 0.9, "offline": True, "seed": 0, **function}
    pair = agents.TDLambda(WALK, lambda_=1, **options), agents.Supervised(WALK, **options)
    for agent in 2 * pair:
        feed(agent, path, terminated)
    np.testing.assert_allclose(pair[0].weights, pair[1].weights, atol=1e-10)


def test_the_supervised_rule_averages_returns_over_a_long_episode():
    """At α = 1/n, with 200 visits whose returns are 200, 199, … 1."""
    agent = agents.Supervised(WALK, alpha=1, tau=1)
    feed(agent, [(3, 1)] * 201)
    assert agent.predict(3) == pytest.approx(100.5)


@pytest.mark.parametrize("kind", [agents.TDLambda, agents.Supervised])
@pytest.mark.parametrize("function", [{}, {"features": lambda s: [1, (s - 3) / 2]}, {"hidden": 4}])
def test_predictions_tend_to_the_chance_of_leaving_by_the_right(kind, function, tmp_path):
    agent = kind(WALK, tau=100, seed=0, **function)
    rlzoo.train(agent, WALK, episodes=20_000)
    errors = agent.values[1:-1] - np.arange(1, 6) / 6
    assert rlzoo.prediction_error(WALK, agent) == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert np.abs(errors).max() < 0.04
    agent.save(tmp_path / "agent.npz")
    np.testing.assert_array_equal(rlzoo.load(tmp_path / "agent.npz").values, agent.values)


@pytest.mark.parametrize(
    ("kind", "options"), [(agents.Supervised, {}), (agents.TDLambda, {"lambda_": 1})]
)
def test_default_rates_are_stable_where_states_recur_often(kind, options):
    env = gym.make("RandomWalk-v0", length=29)
    agent = kind(env, seed=0, **options)
    rlzoo.train(agent, env, episodes=500)
    assert np.abs(agent.values).max() < 1.1


def test_a_time_limit_is_not_an_ending():
    env = gym.wrappers.TimeLimit(rlzoo.MDPEnv(rlzoo.MDP.from_arrays([[[1]]], [1], gamma=0.9)), 5)
    for kind in (agents.TDLambda, agents.Supervised):
        agent = kind(env, seed=0)
        rlzoo.train(agent, env, steps=5000)
        assert agent.predict(0) == pytest.approx(10)


def test_the_optimal_policy_is_scored_only_where_it_goes(tmp_path):
    env = gym.make("DeterministicNavigation-v0")
    agents.TDLambda(env, policy="optimal", seed=0).save(tmp_path / "agent.npz")
    agent = rlzoo.load(tmp_path / "agent.npz")
    rlzoo.train(agent, env, episodes=1000)
    assert agent.predict(env.unwrapped.encode(2, 0)) == pytest.approx(0.8)
    assert rlzoo.prediction_error(env, agent) < 1e-6


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("random", [0.5, 0, 0.5]), ([[0.1, 0.6, 0.3]], [0.25, 0, 0.75]), ([1], [0.5, 0, 0.5])],
)
def test_masks_cut_the_policy_down(policy, expected):
    mdp = rlzoo.MDP.from_arrays(np.ones((1, 3, 1)), [[1, -np.inf, 0]], gamma=0.5)
    env = rlzoo.MDPEnv(mdp)
    agent = agents.TDLambda(env, policy=policy, alpha=1, tau=10, seed=0)
    rlzoo.train(agent, env, steps=100_000)
    np.testing.assert_allclose(agent.greedy_policy(), [expected])
    assert agent.predict(0) == pytest.approx(2 * expected[0], abs=0.03)


def test_a_box_is_its_own_features():
    agent = agents.TDLambda(gym.make("MountainCar-v0"), alpha=0.5)
    agent.observe([-1, 0.05], 0, 2, [0, 0], True, False)
    np.testing.assert_allclose(agent.weights, [-1, 0.05, 1])  # α r (x, 1)
    assert agent.predict([0.5, 0]) == pytest.approx(0.5)


def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="lower alpha"):
        rlzoo.train(agents.TDLambda(WALK, features=10 * FEATURES, alpha=1), WALK, steps=100_000)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lambda_", 1.5),
        ("offline", "yes"),
        ("policy", "best"),
        ("policy", [1] * 7),
        ("policy", [[0.5]] * 7),
        ("features", np.ones((3, 2))),
        ("features", lambda state: np.nan),
        ("hidden", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        agents.TDLambda(WALK, **{name: value})
