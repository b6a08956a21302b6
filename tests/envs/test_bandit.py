import gymnasium as gym
import numpy as np
import pytest

import rlzoo


def test_rewards_have_the_given_means_less_the_cost_and_the_given_spreads():
    options = {"means": [3, -1], "stds": [0.5, 2], "cost": 0.25}
    env = gym.make("Bandit-v0", **options)
    envs = gym.make_vec("Bandit-v0", 10_000, **options)
    env.reset(seed=0)
    for arm, (mean, std) in enumerate([(2.75, 0.5), (-1.25, 2)]):
        envs.reset(seed=arm)
        for rewards in ([env.step(arm)[1] for _ in range(10_000)], envs.step([arm] * 10_000)[1]):
            assert (np.mean(rewards), np.std(rewards)) == pytest.approx((mean, std), abs=0.04 * std)
    assert rlzoo.evaluate(env, [1]).gap == 4


def test_the_problem_has_its_own_seed():
    means = [gym.make("Bandit-v0", problem_seed=seed).unwrapped.means for seed in (1, 1, 2)]
    assert means[0].tolist() == means[1].tolist() != means[2].tolist()


def test_drift_is_a_random_walk_that_only_a_seed_undoes():
    env = gym.make("Bandit-v0", means=np.zeros(2000), cost=0, drift=0.1)
    env.reset(seed=0)
    for _ in range(25):
        env.step(0)
        env.reset()
    assert env.unwrapped.mean_rewards.std() == pytest.approx(0.1 * 25**0.5, rel=0.05)
    env.reset(seed=0)
    assert not env.unwrapped.mean_rewards.any()
    with pytest.raises(ValueError, match="no exact model"):
        rlzoo.model(env)


@pytest.mark.parametrize("options", [{"means": [1, 2], "stds": [1]}, {"stds": [-1]}, {"stds": "x"}])
def test_bad_spreads_are_named(options):
    with pytest.raises((ValueError, TypeError), match="stds"):
        gym.make("Bandit-v0", **options)
