import gymnasium as gym
import pytest

import rlzoo
from rlzoo.lab.experiments.fingerprint import fingerprint
from rlzoo.lab.experiments.problem import Problem

CELL = """
import dataclasses, functools
import numpy as np

TABLE = np.array([1.0, 2.0])
KINDS = {"a", "b"}

@functools.cache
def helper(x, k=3):
    return [TABLE[0] + k for _ in KINDS] or helper(x)

@dataclasses.dataclass
class Base:
    size: int = 4

    @property
    def double(self):
        return 5 * self.size

class Agent(Base):
    @staticmethod
    def act():
        return helper(6)

def scaled(factor):
    return lambda env: Agent(factor)

thing = functools.partial(scaled(7), env=8)
"""


def of(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return fingerprint(namespace["thing"])


def test_running_a_cell_again_or_moving_it_changes_nothing():
    assert of(CELL) == of("# a comment\n\nother = 1\n" + CELL)


@pytest.mark.parametrize("part", ["2.0", '"b"', "3", "4", "5", "6", "7", "8"])
def test_a_change_to_anything_that_it_uses_shows(part):
    assert of(CELL.replace(part, "9")) != of(CELL)


def test_an_environment_is_known_by_its_rules_and_not_by_its_past():
    def digest(env):
        return Problem.of(env, None).digest

    env = gym.make("Navigation-v0")
    fresh = digest(env)
    rlzoo.train(rlzoo.agents.QLearning(env, seed=0), env, steps=55)
    env.step(0)
    assert digest(env) == fresh
    assert digest(gym.make("Navigation-v0", slip=0.3)) != fresh
    assert digest(gym.make("Navigation-v0", max_episode_steps=9)) != fresh
