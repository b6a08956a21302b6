"""The random walk against the gambler's-ruin formula."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo


@given(st.integers(1, 30), st.integers(-3, 3), st.integers(-3, 3))
def test_values_run_in_a_straight_line_between_the_payoffs(length, left, right):
    mdp = rlzoo.model(
        gym.make("RandomWalk-v0", length=length, left_reward=left, right_reward=right)
    )
    values = rlzoo.agents.evaluate_policy(mdp, np.zeros(length + 2, int)).values
    np.testing.assert_allclose(values[1:-1], np.linspace(left, right, length + 2)[1:-1], atol=1e-9)


def test_a_jump_stops_at_an_end():
    row = gym.make("RandomWalk-v0", jump=2).unwrapped.P[5][0]
    assert row == [(0.25, 3, 0, False), (0.25, 4, 0, False), *[(0.25, 6, 1, True)] * 2]


@pytest.mark.parametrize("length", [5, 1000])
def test_the_drawings_follow_the_walker(length):
    env, pictures, places = gym.make("RandomWalk-v0", length=length).unwrapped, set(), []
    for state in (0, 1, length, length + 1):
        env.reset(options={"state": state})
        pictures.add(env.picture().tobytes())
        places.append(env.text().index("@"))
    assert len(pictures) == 4
    assert places == [2, 3, min(length, 59) + 2, min(length, 59) + 3]


@pytest.mark.parametrize("options", [{"length": 0}, {"jump": 6}, {"left_reward": np.inf}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make("RandomWalk-v0", **options)
