"""Models with shared rows or ragged actions, against the same models spelled out."""

import copy
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse

import rlzoo
from rlzoo import MDP, agents
from rlzoo.core.models import sharing
from rlzoo.core.models.sharing import Matrix
from rlzoo.core.single.vector import MDPVectorEnv


def afterstates(n=60, n_actions=8, n_rows=20):
    rng = np.random.default_rng(0)
    T = rng.random((n_rows, n)) * (rng.random((n_rows, n)) < np.linspace(0.2, 2, n_rows)[:, None])
    R = np.where(rng.random((n, n_actions)) < 0.8, rng.normal(size=(n, n_actions)), -np.inf)
    return rng.integers(n_rows, size=R.shape), T / T.sum(axis=1, keepdims=True), R


def spelled_out(after, T, R, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "_WORTH_A_LOOK", np.inf)
        return MDP.from_arrays(T[after], R, gamma=0.9, **options)


@pytest.mark.parametrize("terminal", [None, [3, 7]])
def test_every_layout_gives_the_same_model(terminal, tmp_path):
    after, T, R = afterstates()
    flat, options = (
        spelled_out(after, T, R, terminal=terminal),
        {"gamma": 0.9, "terminal": terminal},
    )
    models = [
        MDP.from_afterstates(after, T, R, **options),
        MDP.from_afterstates(after, sparse.coo_array(T), R, **options),
        MDP.from_arrays(T[after], R, **options),
    ]
    models[0].save(tmp_path / "shared.npz")
    for mdp in (*models, rlzoo.load(tmp_path / "shared.npz"), copy.deepcopy(models[0])):
        assert mdp.nbytes < flat.nbytes / 5
        np.testing.assert_equal([*mdp.outcomes, mdp.mask], [*flat.outcomes, flat.mask])
        assert all(mdp.transitions(5, a) == flat.transitions(5, a) for a in range(8))
        assert agents.solve(mdp).q_values == pytest.approx(agents.solve(flat).q_values, abs=1e-6)
    s, a = np.random.default_rng(0).permutation(np.argwhere(np.ones_like(R))).T
    listed = MDP.from_pairs(s, a, T[after[s, a]], R[s, a], **options)
    assert listed.nbytes < flat.nbytes / 5
    assert agents.solve(listed).values == pytest.approx(agents.solve(flat).values, abs=1e-6)


def test_environments_draw_alike():
    after, T, R = afterstates()
    models = (
        spelled_out(after, T, R, terminal=[3]),
        MDP.from_afterstates(after, T, R, gamma=0.9, terminal=[3]),
    )
    envs = [MDPVectorEnv(rlzoo.MDPEnv(mdp), 3, 20) for mdp in models]
    envs.append(
        gym.vector.SyncVectorEnv([lambda: gym.wrappers.TimeLimit(rlzoo.MDPEnv(models[1]), 20)] * 3)
    )
    results = [env.reset(seed=0) for env in envs]
    for _ in range(50):
        actions = results[0][-1]["action_mask"].argmax(axis=1)
        results = [env.step(actions) for env in envs]
        np.testing.assert_equal(results[1:], results[:1] * 2)
    state, action = np.argwhere(~models[0].mask)[0]
    env = rlzoo.MDPEnv(models[1])
    env.reset(options={"state": state})
    with pytest.raises(ValueError, match="masked"):
        env.step(action)
    assert "outcomes" not in vars(models[1])


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_job_search_among_many_wages_is_never_spelled_out(gamma):
    n = 50_000  # take a wage and stop, or pay 0.01 to draw another
    wages, T = np.linspace(0, 1, n), np.zeros((2, n + 1))
    T[0, :n], T[1, n] = 1 / n, 1
    R = np.column_stack([np.full(n + 1, -0.01), np.append(wages, 0)])
    mdp = MDP.from_afterstates(np.tile([0, 1], (n + 1, 1)), T, R, gamma=gamma, terminal=[n])
    best = agents.solve(mdp)
    searching = -0.01 + gamma * best.values[:n].mean()
    assert best.values[:n] == pytest.approx(np.maximum(wages, searching), abs=2e-6)
    assert rlzoo.evaluate(mdp, best, horizon=300).gap < 1e-6
    assert mdp.nbytes < 5e6
    with pytest.raises(ValueError, match="spelling out the outcomes"):
        mdp.outcomes  # noqa: B018


def test_actions_cost_only_where_they_are_legal():
    n = 5000
    states, actions = np.append(np.arange(n), 0), np.append(np.zeros(n, int), 10**6)
    T = sparse.eye_array(n, format="csr")[(states + 1) % n]
    for _ in range(2):  # the first time compiles
        tracemalloc.start()
        best = agents.solve(MDP.from_pairs(states, actions, T, 1 + (actions > 0), gamma=0.5))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (best.policy[0], best.values[0]) == (10**6, pytest.approx(3))
    assert peak < 2e6


def test_faults_are_named():
    T, R = np.eye(2), np.ones((2, 2))
    for build, arguments, message in [
        (
            MDP.from_pairs,
            ([1, 0, 1], [0, 0, 0], T[[0, 0, 1]], [1, 2, 3]),
            "state 1, action 0 is given twice",
        ),
        (MDP.from_pairs, ([0, 0], [0, 1], T, [1, 2]), "state 1 has no legal action"),
        (MDP.from_pairs, ([0, 2], [0, 0], T, [1, 2]), "states must hold whole numbers from 0 to 1"),
        (MDP.from_pairs, ([0, 1], [0, -1], T, [1, 2]), "actions must hold"),
        (MDP.from_pairs, ([0, 1], [0, 3], T, [1, np.nan]), "state 1, action 3: a reward is nan"),
        (MDP.from_afterstates, ([[0, 1], [1, 2]], T, R), "after must hold"),
        (MDP.from_afterstates, ([[0, 0.5], [1, 1]], T, R), "after must hold"),
        (MDP.from_afterstates, ([[0, 0], [0, 1]], T * [1, 2], R), "state 1, action 1: .* sum to 2"),
        (MDP.from_afterstates, ([[0, 0], [0, 1]], T, R[0]), "R must have after's shape"),
        (MDP.from_afterstates, ([[0, 0], [0, 1]], T, -np.inf * R), "state 0 has no legal action"),
    ]:
        with pytest.raises(ValueError, match=message):
            build(*arguments, gamma=0.9)


def test_explore_merges_equal_outcomes():
    dice = MDP.explore(
        [0], lambda _: ["roll"], lambda *_: [(1 / 6, 0, k % 2, True) for k in range(6)], gamma=1
    )
    assert dice.transitions(0, 0) == [(0.5, 0, 0, True), (0.5, 0, 1, True)]


def test_deterministic_rows_are_shared_by_their_next_state():
    rng, n = np.random.default_rng(0), 200
    after, R = 2 * rng.integers(n // 2, size=(n, 120)), rng.normal(size=(n, 120))
    T = sparse.eye_array(n, format="csr")[after.ravel()]
    mdp = MDP.from_arrays(T, R, gamma=0.5)
    assert len(mdp.pairs.outcomes.rewards) == n // 2
    assert mdp.outcomes.next_states.tolist() == after.ravel().tolist()


def shared_and_spelled_out(ragged):
    """One model by `from_afterstates` or `from_pairs`, and by a table with a row for each pair."""
    rng = np.random.default_rng(0)
    T, after = rng.dirichlet(np.ones(8), 3), rng.integers(3, size=(8, 3))
    R = np.where(np.arange(8)[:, None] % 4 == range(3), -np.inf, -rng.random((8, 3)))
    states, actions = np.nonzero(-np.inf < R)
    options = {"gamma": 0.9, "terminal": [7], "start": 0}
    compact = MDP.from_afterstates(after, T, R, **options)
    if ragged:
        rows, rewards = T[after[states, actions]], R[states, actions]
        compact = MDP.from_pairs(states, actions, rows, rewards, **options)
    return compact, MDP.from_arrays(T[after], R, **options)


@pytest.mark.parametrize("ragged", [False, True])
def test_rtdp_learns_alike_without_spelling_out(ragged, tmp_path):
    models = shared_and_spelled_out(ragged)
    envs = [rlzoo.MDPEnv(mdp) for mdp in models]
    learners = [agents.RTDP(env, starts="all", seed=0) for env in envs]
    for env, learner in zip(envs, learners, strict=True):
        rlzoo.train(learner, env, steps=40)
    assert learners[0].values == pytest.approx(learners[1].values, abs=1e-12)
    learners[0].save(tmp_path / "agent.npz")
    loaded = rlzoo.load(tmp_path / "agent.npz")
    rlzoo.train(loaded, envs[0], steps=3000)
    assert loaded.backups > 6000
    assert loaded.values == pytest.approx(agents.solve(models[1]).values, abs=1e-6)
    assert not any("outcomes" in vars(mdp) for mdp in (models[0], learners[0].mdp, loaded.mdp))


def test_prediction_error_among_many_wages():
    n = 20_000  # drawing for ever at 1 a step is worth 1 / (1 − γ), and predictions start at 0
    T = np.full((1, n), 1 / n)
    env = rlzoo.MDPEnv(MDP.from_afterstates(np.zeros((n, 1)), T, np.ones((n, 1)), gamma=0.9))
    assert rlzoo.prediction_error(env, agents.TDLambda(env)) == pytest.approx(10)


def test_long_shared_rows_are_proven_without_a_second_stage():
    n = 200_000  # each step pays s / n, and then draws s afresh: V(s) = s / n + γ mean / (1 − γ)
    pay = np.arange(n) / n * 1000
    mdp = MDP.from_afterstates(np.zeros((n, 1)), np.full((1, n), 1 / n), pay[:, None], gamma=0.99)
    best = agents.solve(mdp)
    assert np.abs(best.values - pay - 99 * 500 * (n - 1) / n).max() <= best.error_bound <= 1e-6
    assert "_unshared" not in vars(mdp)


@pytest.mark.parametrize(("kinds", "shared"), [(1000, True), (10**9, False)])
def test_a_sample_tells_whether_rows_are_worth_sharing(kinds, shared):
    rng, n = np.random.default_rng(0), 40_000
    first = np.where(rng.random(n) < 0.4, 0, rng.integers(kinds, size=n))  # one row is very common
    columns = np.column_stack([first % 10_000, first // 10_000 % 10_000]).ravel()
    T = sparse.csr_array((np.full(2 * n, 0.5), columns, np.arange(0, 2 * n + 1, 2)), (n, 10_000))
    assert (Matrix.of(T, "")._estimate_distinct() < n / 8) == shared
    assert MDP.from_arrays(T, np.ones(10_000), gamma=0.9).pairs.shared == shared
