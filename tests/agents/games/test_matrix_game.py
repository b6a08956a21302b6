from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linprog

from rlzoo.agents import solve_matrix_game
from rlzoo.agents.games.exact_simplex import exact_equilibrium
from rlzoo.agents.games.simplex import Tableau, equilibrium


def value_by_highs(payoffs):
    """The column player's program, which rlzoo never hands to HiGHS."""
    m, n = payoffs.shape
    return linprog(
        np.append(np.zeros(n), 1),
        A_ub=np.column_stack([payoffs, -np.ones(m)]),
        b_ub=np.zeros(m),
        A_eq=[np.append(np.ones(n), 0)],
        b_eq=[1],
        bounds=[(0, None)] * n + [(None, None)],
    ).fun


def assert_equilibrium(payoffs, value, row, column, slack):
    for strategy in (row, column):
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1, abs=1e-14)
    assert (row @ payoffs).min() >= value - slack
    assert (payoffs @ column).max() <= value + slack


@st.composite
def games(draw):
    """Payoffs of order 1, with many ties or few, and with rows and columns repeated."""
    steps = draw(st.sampled_from([1, 3, 1000]))
    shape = array_shapes(min_dims=2, max_dims=2, max_side=7)
    base = draw(arrays(int, shape, elements=st.integers(-steps, steps), fill=st.nothing())) / steps
    rows, columns = (
        [*range(n), *draw(st.lists(st.integers(0, n - 1), max_size=3))] for n in base.shape
    )
    return base[np.ix_(rows, columns)]


@settings(max_examples=200)
@given(games(), st.integers(-9, 9))
def test_agrees_with_highs_at_every_scale(base, exponent):
    scale = 10.0**exponent  # HiGHS's tolerances are absolute, so it gets the unscaled game
    value, row, column = solve_matrix_game(base * scale)
    assert value / scale == pytest.approx(value_by_highs(base), abs=1e-9)
    assert_equilibrium(base * scale, value, row, column, 1e-12 * scale)


@given(games(), st.booleans())
def test_the_kernel_alone_agrees_with_exact_arithmetic(payoffs, share_ties):
    exact = exact_equilibrium(payoffs)
    assert_equilibrium(payoffs, *exact, 1e-15)
    row, column = map(np.empty, payoffs.shape)
    work = Tableau.of(12, 12, share_ties)
    value = equilibrium(np.ascontiguousarray(payoffs), row, column, work)
    assert value == pytest.approx(exact[0], abs=1e-11)
    assert_equilibrium(payoffs, value, row, column, 1e-11)


@given(games(), st.integers(5, 16), st.integers(0, 1000))
def test_near_ties_are_solved_to_rounding(base, digits, seed):
    payoffs = base + np.random.default_rng(seed).normal(size=base.shape) / 10**digits
    assert_equilibrium(payoffs, *solve_matrix_game(payoffs), 1e-12)


@pytest.mark.parametrize("offset", [0, 1e6, 1e9])
def test_two_by_two_matches_its_closed_form(offset):
    value, row, column = solve_matrix_game(np.add([[3, -1], [-2, 1]], offset))
    assert value == pytest.approx(offset + 1 / 7, rel=1e-14)
    assert row == pytest.approx([3 / 7, 4 / 7], abs=1e-14)
    assert column == pytest.approx([2 / 7, 5 / 7], abs=1e-14)


@pytest.mark.parametrize("small", [1, 1e-9, 1e-300])
def test_a_forbidden_move_does_not_drown_the_rest(small):
    value, row, _ = solve_matrix_game([[3 * small, -small, 1e9], [-2 * small, small, 1e9]])
    assert value / small == pytest.approx(1 / 7, rel=1e-11)
    assert row == pytest.approx([3 / 7, 4 / 7], abs=1e-11)


def test_payoffs_whose_range_overflows():
    value, row, _ = solve_matrix_game([[1.5e308, -1.5e308], [-1.5e308, 1.5e308]])
    assert (value, *row) == (0, 0.5, 0.5)


def test_a_diagonal_game_is_worth_the_harmonic_sum():
    value, row, _ = solve_matrix_game(np.diag(np.arange(1.0, 61)))
    assert value == pytest.approx(1 / sum(Fraction(1, k) for k in range(1, 61)), rel=1e-12)
    assert row == pytest.approx(value / np.arange(1, 61))


def test_large_games_with_near_ties():
    rng = np.random.default_rng(0)
    for _ in range(12):
        payoffs = np.kron(rng.integers(-1, 2, (6, 6)), np.ones((6, 6)))
        payoffs += rng.normal(size=payoffs.shape) * 1e-8
        assert_equilibrium(payoffs, *solve_matrix_game(payoffs), 1e-9)


@pytest.mark.parametrize("payoffs", [[], [[]], [1, 2], [[np.nan]], [[np.inf, 0]], [[1], [1, 2]]])
def test_bad_payoffs_are_named(payoffs):
    with pytest.raises((ValueError, TypeError), match="payoffs"):
        solve_matrix_game(payoffs)
