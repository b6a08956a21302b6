"""Labeled RTDP against published values, closed forms and `solve`."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents


def assert_earns(mdp, value, **options):
    found = agents.labeled_rtdp(mdp, **options)
    assert found.converged
    assert found.start_value == pytest.approx(value, abs=1e-6)
    assert agents.evaluate_policy(mdp, found.policy).start_value == pytest.approx(value, abs=1e-6)
    return found


@pytest.mark.parametrize(
    ("name", "gamma", "value"),
    [
        ("Gambler-v0", 1, 0.4),  # bold play, in one bet
        ("FrozenLake-v1", 1, 14 / 17),  # its top row is a free loop
        ("CliffWalking-v1", 0.99, -(1 - 0.99**13) / 0.01),
    ],
)
def test_closed_forms(name, gamma, value):
    assert_earns(rlzoo.model(gym.make(name), gamma), value)


def test_a_heuristic_saves_backups_on_the_racetrack():
    """The value is the zmdp solver's. Nine tenths of a cost is a lower bound on it."""
    mdp = rlzoo.model(gym.make("Racetrack-v0"))
    blind = assert_earns(mdp, -13.266056)
    guided = assert_earns(mdp, -13.266056, heuristic=0.9 * agents.solve(mdp).values)
    assert guided.backups < blind.backups


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([0.9, 1.0]))
def test_it_agrees_with_solve_amid_ties_free_loops_and_dead_ends(seed, gamma):
    rng = np.random.default_rng(seed)

    def outcome(probability):
        ends = bool(rng.random() < 0.15)
        reward = rng.integers(-2, 3) if ends else -int(rng.random() < 0.4)
        return probability, int(rng.integers(6)), reward, ends

    def row():
        return [outcome(1)] if rng.random() < 0.6 else [outcome(0.25), outcome(0.75)]

    table = {state: {action: row() for action in range(2)} for state in range(6)}
    mdp = rlzoo.MDP.from_table(table, gamma=gamma, start=[0.5, 0.5, 0, 0, 0, 0])
    best = agents.solve(mdp)
    assert (assert_earns(mdp, best.start_value, seed=seed).values >= best.values - 1e-6).all()


def test_one_state_that_never_ends():
    assert_earns(rlzoo.MDP.from_arrays([[[1]]], [1], gamma=0.999), 1000)


def test_it_says_when_it_is_not_done():
    with pytest.warns(RuntimeWarning, match="max_iterations"):
        found = agents.labeled_rtdp(rlzoo.model(gym.make("Navigation-v0")), max_iterations=2)
    assert (found.converged, found.iterations) == (False, 2)


def test_a_loop_too_cheap_to_notice_is_not_called_solved():
    table = {s: {0: [(1, 1 - s, -1e-12, False)], 1: [(1, s, -1, True)]} for s in range(2)}
    with pytest.warns(RuntimeWarning, match="epsilon"):
        assert not agents.labeled_rtdp(rlzoo.MDP.from_table(table, gamma=1)).converged
