import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rlzoo import MarkovGame, agents


@given(st.integers(0, 10**6), st.booleans())
def test_any_pair_of_policies_is_valued_as_by_a_dense_linear_solve(seed, as_sparse):
    rng = np.random.default_rng(seed)
    n, rows, columns = rng.integers(1, 5, 3)
    T = rng.multinomial(3, np.full(n, 1 / n), (n, rows, columns)) / 3
    R = rng.integers(-1, 2, (2, n, rows, columns))
    policies = [rng.multinomial(2, np.full(k, 1 / k), n) / 2 for k in (rows, columns)]
    game = MarkovGame.from_arrays(
        sparse.csr_array(T.reshape(-1, n)) if as_sparse else T, *R, gamma=0.9
    )
    chain = np.einsum("saot,sa,so->st", T, *policies)
    for player in (0, 1):
        rewards = np.einsum("sao,sa,so->s", R[player], *policies)
        view = game.view(policies[1 - player], player)
        values = agents.evaluate_policy(view, policies[player]).values
        assert values == pytest.approx(np.linalg.solve(np.eye(n) - 0.9 * chain, rewards), abs=1e-6)


def test_a_state_that_pays_only_the_second_player_is_not_terminal():
    game = MarkovGame.from_arrays(np.ones((1, 1, 1, 1)), [[[0]]], [[[1]]], gamma=0.5)
    assert not game.zero_sum
    assert game.transitions(0, 0, 0) == [(1, 0, (0, 1), False)]


def test_copies_keep_their_own_discount_and_stay_read_only():
    game = MarkovGame.from_arrays(np.ones((1, 1, 1, 1)), [[[2]]], gamma=0.5)
    other = pickle.loads(pickle.dumps(game.with_gamma(0.75)))
    assert (game.view([0]).gamma, other.view([0]).gamma) == (0.5, 0.75)
    assert not any(array.flags.writeable for array in (*other.outcomes, *other.rewards))


def test_a_bad_row_is_named_by_state_and_both_actions():
    T = np.full((2, 2, 3, 2), 0.5)
    T[1, 0, 2, 0] = 0.2
    with pytest.raises(ValueError, match=r"state 1, action \(0, 2\).*0\.7"):
        MarkovGame.from_arrays(T, np.ones((2, 2, 3)), gamma=0.9)
    with pytest.raises(ValueError, match="R2 must have shape"):
        MarkovGame.from_arrays(T, np.ones((2, 2, 3)), np.ones((2, 3, 2)), gamma=0.9)


@pytest.mark.parametrize(
    "policy", [[0, 3], [0, 0.5], [0], [[1, 1, 0]] * 2, [[2, -1, 0]] * 2, [[np.nan] * 3] * 2, "x"]
)
def test_a_bad_opponent_is_refused(policy):
    game = MarkovGame.from_arrays(np.full((2, 2, 3, 2), 0.5), np.ones((2, 2, 3)), gamma=0.9)
    with pytest.raises((ValueError, TypeError), match="opponent"):
        game.view(policy)
