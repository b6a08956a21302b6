import gymnasium as gym
import numpy as np
import pytest

import rlzoo
from rlzoo import agents


@pytest.mark.parametrize(
    ("p_win", "expected"),
    [  # from a separate solver; at 25, 50 and 75 bold play gives p², p and p + p(1 − p)
        (0.4, [0.002065625, 0.16, 0.4, 0.64, 0.964332967]),
        (0.25, [0.000072861, 0.0625, 0.25, 0.4375, 0.837972393]),
        (0.55, [0.181818182, 0.993374091, 0.999956099, 0.999999711, 1.0]),
    ],
)
def test_values(p_win, expected):
    env = gym.make("Gambler-v0", p_win=p_win)
    best = agents.solve(rlzoo.model(env), tolerance=1e-9)
    np.testing.assert_allclose(best.values[[1, 25, 50, 75, 99]], expected, atol=2e-9)
    assert rlzoo.evaluate(env, best).value == pytest.approx(expected[2], abs=1e-6)


def test_all_best_stakes_are_listed_and_zero_is_never_one():
    mdp = rlzoo.model(gym.make("Gambler-v0"))
    best = agents.best_actions(mdp, agents.solve(mdp))
    assert np.flatnonzero(best[51]).tolist() == [1, 49]
    assert np.flatnonzero(best[64]).tolist() == [11, 14, 36]
    assert not best[:, 0].any()


def test_a_masked_stake_is_clipped():
    env = gym.make("Gambler-v0", goal=10, start=8, p_win=1)
    assert env.reset()[1]["action_mask"].tolist() == [0, 1, 1, 0, 0, 0]
    assert env.step(0)[:3] == (9, 0, False)
    assert env.step(5)[:3] == (10, 1, True)


def test_a_goal_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match=r"GiB.*lower goal"):
        gym.make("Gambler-v0", goal=10**6)
