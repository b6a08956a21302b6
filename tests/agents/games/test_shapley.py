import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import MarkovGame, agents
from rlzoo.agents.games.shapley import solve_game, value_within


def best_response_values(T, R, gamma):
    """Plain value iteration on dense arrays, (S, A, S) and (S, A)."""
    values = np.zeros(len(T))
    for _ in range(400):
        values = (R + gamma * T @ values).max(axis=1)
    return values


def test_soccer_matches_its_known_solution():
    game = rlzoo.make_game("Soccer-v0")
    best = agents.solve(rlzoo.model(game))
    assert best.converged
    assert best.start_value == 0  # by symmetry
    starts = [game.encode(1, 3, 2, 1, ball) for ball in (0, 1)]
    assert best.values[starts] == pytest.approx([0.21848444, -0.21848444], abs=5e-9)
    assert np.count_nonzero(best.policy.max(axis=1) < 1 - 1e-6) == 56
    played = np.einsum("sa,sao,so->s", best.policy, best.q_values, best.opponent_policy)
    assert played == pytest.approx(best.values, abs=best.error_bound)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.9]), st.sampled_from([1e3, 1, 1e-6]))
def test_each_policy_guarantees_the_values_within_the_bound(seed, gamma, tolerance):
    rng = np.random.default_rng(seed)
    n, rows, columns = rng.integers(1, 5, 3)
    T = rng.dirichlet(np.full(n, 0.3), (n, rows, columns))
    R = rng.integers(-2, 3, (n, rows, columns))
    best = agents.solve(MarkovGame.from_arrays(T, R, gamma=gamma), tolerance)
    assert best.error_bound <= tolerance
    row, column = best.policies
    ceiling = best_response_values(
        np.einsum("saot,so->sat", T, column), np.einsum("sao,so->sa", R, column), gamma
    )
    floor = -best_response_values(
        np.einsum("saot,sa->sot", T, row), -np.einsum("sao,sa->so", R, row), gamma
    )
    assert (ceiling - best.values).max() <= best.error_bound + 1e-14
    assert (best.values - floor).max() <= best.error_bound + 1e-14


def repeated(payoffs, gamma):
    return MarkovGame.from_arrays(np.ones((1, 2, 2, 1)), [payoffs], gamma=gamma)


def test_a_repeated_game_is_worth_a_geometric_series():
    game = repeated([[3, -1], [-2, 1]], 0.99)
    assert agents.solve(game).start_value == pytest.approx(100 / 7, abs=1e-8)
    assert value_within(game, 10) == pytest.approx((1 - 0.99**10) * 100 / 7)
    assert value_within(game.with_gamma(1), 70) == pytest.approx(10)


def test_without_a_discount_the_bound_comes_from_best_responses():
    # Matching pennies until they match, at 1 a round: V = 1 + V/2.
    T = np.zeros((2, 2, 2, 2))
    T[0, ..., 0], T[0, ..., 1] = 1 - np.eye(2), np.eye(2)
    best = agents.solve(MarkovGame.from_arrays(T, np.ones((2, 2, 2)), gamma=1, terminal=[1]))
    assert abs(best.start_value - 2) <= best.error_bound <= 1e-6


def test_endless_gain_is_not_called_solved():
    with pytest.warns(RuntimeWarning, match="gamma below 1"):
        best = solve_game(repeated([[2, 1], [1, 2]], 1), max_iterations=50)
    assert (best.converged, best.error_bound) == (False, np.inf)


def test_a_game_that_is_not_zero_sum_is_refused():
    with pytest.raises(ValueError, match="not zero-sum"):
        agents.solve(rlzoo.model(rlzoo.make_game("MatrixGame-v0", payoffs="prisoners-dilemma")))


def test_csv_has_both_policies(tmp_path):
    game = rlzoo.make_game("MatrixGame-v0", payoffs=[[3, -1], [-2, 1]], row_names=["up", "down"])
    agents.solve(rlzoo.model(game)).to_csv(tmp_path / "game.csv")
    header, row = csv.reader((tmp_path / "game.csv").read_text().splitlines())
    assert header == ["state", "value", "first: up", "first: down", "second: 0", "second: 1"]
    assert [7 * float(cell) for cell in row] == pytest.approx([0, 1, 3, 4, 2, 5])
