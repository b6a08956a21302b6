"""Expected values come from the Riccati equation in continuous time, and from simulation."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo.envs.missile_plane import riccati

states = st.tuples(*[st.floats(-3, 3)] * 4)
pushes = st.tuples(*[st.floats(-2, 2)] * 2)


@pytest.mark.parametrize(
    ("discount", "gains"), [(1, (2**0.5, 2**1.25)), (0.9, (1.294233, 2.172365))]
)
def test_the_gains_tend_to_those_of_continuous_time(discount, gains):
    missile, plane = rlzoo.make_game("MissilePlane-v0", dt=1e-5, discount=discount).solution.gains
    assert missile == pytest.approx(gains, rel=1e-4)
    assert plane == pytest.approx(missile / 2)


def test_a_step_is_uniform_acceleration():
    game = rlzoo.make_game("MissilePlane-v0", dt=0.5)
    game.reset(options={"state": [1, 2, 3, 4]})
    seen, rewards, *_ = game.step({"missile": [1, 0], "plane": [0, 2]})
    assert seen["missile"] == pytest.approx([1 + 1.5 + 0.125, 2 + 2 - 0.25, 3.5, 3])
    assert rewards == {"missile": -(5 + 1 - 8) / 2, "plane": (5 + 1 - 8) / 2}


@given(st.floats(0.001, 0.5), st.floats(0.1, 1), states, pushes)
def test_the_solution_is_a_saddle_point_of_the_bellman_equation(dt, discount, state, departure):
    game = rlzoo.make_game("MissilePlane-v0", dt=dt, discount=discount)

    def advantage(**departures):
        game.reset(options={"state": state})
        moves = {n: game.strategy("optimal", n)(state) + departures.get(n, 0) for n in game.agents}
        seen, rewards, *_ = game.step(moves)
        value = game.solution.value
        return rewards["missile"] + game.gamma * value(seen["missile"]) - value(state)

    assert advantage() == pytest.approx(0, abs=1e-8)
    assert advantage(missile=np.array(departure)) <= 1e-8
    assert advantage(plane=np.array(departure)) >= -1e-8


def test_the_value_of_any_gains_is_that_of_playing_them():
    game = rlzoo.make_game("MissilePlane-v0", dt=0.2)
    gains, total = np.array([[1.0, 1.5], [0.1, 0.4]]), 0.0
    for start in np.eye(4) * np.sqrt(0.5**2 / 12):  # the same second moments as the starts
        seen, _ = game.reset(options={"state": start})
        while game.agents:
            weight, (missile, plane) = game.gamma**game.cycles, -gains @ seen["plane"].reshape(2, 2)
            seen, rewards, *_ = game.step({"missile": missile, "plane": plane})
            total += weight * rewards["missile"]
    assert riccati.mean_value(gains, game.dt, game.gamma) == pytest.approx(total)


@pytest.mark.parametrize("dt", [0.7, 1, 10])
def test_a_step_too_long_for_a_saddle_point_is_refused(dt):
    with pytest.raises(ValueError, match="no solution"):
        rlzoo.make_game("MissilePlane-v0", dt=dt).strategy("optimal", "plane")


def test_a_missile_in_the_view_gains_nothing_by_letting_the_distance_run_away():
    env = gym.make("MissilePlane-v0")
    idle, best = (rlzoo.evaluate(env, name, episodes=5).value for name in ("straight", "optimal"))
    assert idle < best < 0
