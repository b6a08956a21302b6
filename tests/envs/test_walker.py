import gymnasium as gym
import pytest

import rlzoo
from rlzoo import agents


def test_two_swings_allow_two_pushes():
    env = gym.make("Walker-v0", render_mode="ansi")
    env.reset(seed=0)
    steps = [(*env.step(action)[1:3], env.render()) for action in (2, 0, 2, 1, 2, 2, 2)]
    assert [reward for reward, _, _ in steps] == [0, 0, 0, 0, 1, 1, 0]
    assert not any(ended for _, ended, _ in steps)
    assert [text for _, _, text in steps[2:5]] == ["hip R_L\n", "hip __B\n", "hip _B_\n"]


def test_an_impatient_robot_hops():
    mdp = rlzoo.model(gym.make("Walker-v0"))
    assert agents.solve(mdp).start_value == pytest.approx((0.9**2 + 0.9**3) / (1 - 0.9**4))
    impatient = agents.solve(mdp.with_gamma(0.7))
    assert impatient.action((0, 0, 0)) == "hop"
    assert impatient.start_value == pytest.approx(0.7 / (1 - 0.7 * 0.7 - 0.3 * 0.7**4))
