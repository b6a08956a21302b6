import copy
import time

import gymnasium as gym
import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

import rlzoo
from rlzoo.agents import QLearning
from rlzoo.envs.grid.env import GridEnv


def learn(env, kind=QLearning, **options):
    agent = kind(env, seed=0)
    return agent, rlzoo.train(agent, env, steps=500, **options)


def test_a_reward_wrapper_changes_what_is_learned():
    """Doubling is exact in floating point, and changes no choice, so the table doubles."""
    plain, history = learn(gym.make("Navigation-v0"))
    wrapped = gym.wrappers.TransformReward(gym.make("Navigation-v0"), lambda reward: 2 * reward)
    doubled, wrapped_history = learn(wrapped)
    assert (history.compiled, wrapped_history.compiled) == (True, False)
    assert plain.q_values.any()
    np.testing.assert_array_equal(doubled.q_values, 2 * plain.q_values)


class Unpaid(GridEnv):
    def step(self, action):
        observation, _, *rest = GridEnv.step(self, action)
        return observation, 0.0, *rest


class Deaf(QLearning):
    def observe(self, *transition):
        pass


def test_a_subclass_or_a_patch_is_never_bypassed():
    patched = gym.make("Navigation-v0")
    patched.unwrapped.step = lambda action: Unpaid.step(patched.unwrapped, action)
    for env, kind in [(Unpaid(), QLearning), (patched, QLearning), (GridEnv(), Deaf)]:
        assert not learn(env, kind)[0].q_values.any()


def test_probes_fall_on_their_marks_and_change_nothing():
    env, marks = gym.make("Navigation-v0"), []
    probed, _ = learn(env, probe=lambda history: marks.append(history.steps), probe_every=150)
    assert marks == [150, 300, 450, 500]
    np.testing.assert_array_equal(probed.q_values, learn(env)[0].q_values)


def test_a_checkpoint_holds_a_drifting_bandits_means():
    env, kept = gym.make("Bandit-v0", drift=0.3), []
    agent = QLearning(env, seed=0)
    whole = rlzoo.train(
        agent, env, steps=500, checkpoint=lambda _: kept.append(copy.deepcopy(agent)), every=200
    )
    rest = rlzoo.train(kept[0], gym.make("Bandit-v0", drift=0.3), steps=300)
    np.testing.assert_array_equal(rest.returns, whole.returns[200:])


def test_compiling_is_not_counted_as_training():
    class Compiling:
        def fit(self, env, budget, report):
            with global_compiler_lock, global_compiler_lock:
                time.sleep(0.1)
            report(np.zeros(1), np.ones(1, np.int64))

    began = time.perf_counter()
    history = rlzoo.train(Compiling(), GridEnv(), episodes=1)
    assert 0 <= history.seconds <= time.perf_counter() - began - 0.1


@pytest.mark.parametrize("options", [{"every": 5}, {"probe": print}, {"episodes": 5}])
def test_arguments_that_do_not_go_together(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        learn(gym.make("Navigation-v0"), **options)
