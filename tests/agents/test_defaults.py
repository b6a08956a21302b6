"""What learners do when given no settings, and what a given setting means."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TransformReward
from hypothesis import given, settings
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents
from rlzoo.core.spaces import Spaces

ONE_STATE = Spaces(Discrete(1), Discrete(2))


def forest(scale=1.0):
    """Cutting pays 1 at once, but waiting for the oldest age is best."""
    T, R, ages = np.zeros((10, 2, 10)), np.zeros((10, 2)), np.arange(10)
    T[:, 0, 0], T[ages, 0, np.minimum(ages + 1, 9)], T[:, 1, 0] = 0.1, 0.9, 1
    R[1:, 1], R[-1] = 1, (4, 2)
    return rlzoo.MDPEnv(rlzoo.MDP.from_arrays(T, scale * R, gamma=0.96, start=0))


def rates(rewards, **options):
    agent = agents.QLearning(ONE_STATE, **options)
    with agent.logging(len(rewards)) as updates:
        for reward in rewards:
            agent.observe(0, 0, reward, 0, True, False)
        return [update.alpha for update in updates()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"alpha": 0.1}, [0.1] * 5),
        ({"alpha": 1, "tau": 2}, [2 / (2 + n) for n in range(5)]),
        ({"tau": 2}, [1 / (2 + n) for n in range(5)]),
        ({}, [15 / (30 + reversals) for reversals in (0, 0, 1, 1, 2)]),
    ],
)
def test_a_rate_means_what_the_textbook_means(options, expected):
    assert rates([-9, -9, 9, 9, -9], **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("going_on", "ending", "gamma", "start"),
    [(2, 5, 0.9, 20), (0, 5, 0.9, 5), (-1, -30, 0.9, -10), (-1, 5, 1, 5), (0, 5, 1, 2.5)],
)
def test_values_start_at_the_ceiling_unless_epsilon_is_given(going_on, ending, gamma, start):
    table = [[[(0.5, 0, going_on, False), (0.5, 0, ending, True)]]]
    env = rlzoo.MDPEnv(rlzoo.MDP.from_table(table, gamma=gamma))
    assert agents.QLearning(env).q_values[0, 0] == pytest.approx(start)
    assert agents.QLearning(env, epsilon=0.1).q_values[0, 0] == 0
    assert agents.QLearning(env, initial_value=7).q_values[0, 0] == 7


@pytest.mark.parametrize("kind", [agents.QLearning, agents.ExpectedSarsa, agents.QLambda])
def test_a_given_rate_leaves_the_target_alone_where_loops_are_free(kind):
    agent = kind(gym.make("Gambler-v0"), alpha=0.25)
    agent.q_values[:] = 0.125
    agent.observe(3, 1, 0.25, 4, False, False)
    assert agent.q_values[3, 1] == 0.125 + 0.25 * 0.25


def test_gymnasiums_own_problems_state_their_rewards():
    assert (agents.QLearning(gym.make("Taxi-v4")).q_values == 20).all()


def test_an_unlucky_action_is_retried_within_its_standard_error():
    """At α = 1/2, rewards of 4 and −4 leave Q = −1, with a margin of √(1² + 3²)."""
    agent = agents.QLearning(ONE_STATE, alpha=0.5, exploration="optimistic", epsilon=0)
    for reward in (4, -4):
        agent.observe(0, 0, reward, 0, True, False)
    for rival, chosen in ((10**0.5 - 1.01, 0), (10**0.5 - 0.99, 1)):
        agent.q_values[0, 1] = rival
        assert (agent.act(0), agent.act(0, greedy=True)) == (chosen, 1)


@pytest.mark.parametrize("kind", [agents.QLearning, agents.Sarsa, agents.PrioritizedSweeping])
@settings(max_examples=4)
@given(power=st.integers(-60, 60))
def test_the_unit_of_reward_changes_nothing(kind, power):
    tables = []
    for scale in (1.0, 2.0**power):
        agent = kind(env := forest(scale), seed=0)
        rlzoo.train(agent, env, steps=60_000)
        tables.append(agent.q_values / scale)
    np.testing.assert_array_equal(*tables)
    assert (agent.policy == 0).all()  # as `solve` finds


@pytest.mark.parametrize("kind", [agents.QLearning, agents.AdaptiveRTDP])
def test_with_no_table_the_ceiling_rises_with_the_rewards_seen(kind):
    env = TransformReward(forest(), lambda reward: 1000 * reward)
    agent = kind(env, seed=0)
    assert not agent.q_values.any()
    rlzoo.train(agent, env, steps=15_000)
    assert agent.table.optimism.ceiling[0] >= 4000 / (1 - 0.96)
    assert (agent.policy == 0).all()


@pytest.mark.parametrize("kind", [agents.Sarsa, agents.ExpectedSarsa, agents.SarsaLambda])
@pytest.mark.parametrize("seed", range(3))
def test_on_policy_exploration_fades_until_the_cliffs_edge_is_best(kind, seed):
    agent = kind(env := gym.make("CliffWalking-v1"), seed=seed)
    history = rlzoo.train(agent, env, steps=2_000_000)
    assert rlzoo.evaluate(env, agent, gamma=1).value == pytest.approx(-13)  # up, 11 right, down
    assert np.mean(history.returns[-50_000:]) > -13.2  # a steady ε of 0.001 would cost 0.25


def test_expected_sarsa_expects_what_its_fading_exploration_does():
    """Against the rule by hand, and against the mean of its own choices."""
    agent = agents.ExpectedSarsa(Spaces(Discrete(2), Discrete(3)), seed=0)
    agent.q_values[1], agent.table.errors.margins[1] = (10, 4, -50), (4, 6, 0)
    values = agent.q_values[1, [agent.act(1) for _ in range(200_000)]]
    with agent.logging(1) as updates:
        agent.observe(0, 0, 0.0, 1, False, False)
        expected = updates()[0].target / agent.gamma
    assert expected == pytest.approx(10 - 0.1 / 3 * (1 / 6 * 6 + 0.4 / 60 * 60))
    assert abs(values.mean() - expected) < 4 * values.std() / len(values) ** 0.5


@pytest.mark.parametrize("kind", [agents.QLearning, agents.Sarsa, agents.DynaQ])
@pytest.mark.parametrize(
    ("name", "options", "best"),
    [("DeepSea-v0", {"size": 30}, 0.99), ("Maze-v0", {"rewards": "exit", "gamma": 1.0}, 1)],
)
def test_with_no_discount_a_far_reward_is_found_and_free_loops_are_left(kind, name, options, best):
    agent = kind(env := gym.make(name, **options), seed=0)
    rlzoo.train(agent, env, steps=1_000_000)
    assert rlzoo.evaluate(env, agent).value == pytest.approx(best)
    if not agent.on_policy:  # whose values include what exploring still costs
        assert agent.q_values[env.reset()[0]].max() == pytest.approx(best, abs=0.002)


@pytest.mark.parametrize("assigned", [{}, {"alpha": 0.1}])
@pytest.mark.parametrize("prize", [0.001, 0.2])
def test_a_high_start_drains_from_a_free_wait_until_a_small_prize_wins(prize, assigned):
    """State 1, which is never reached, makes the best reward 1."""
    table = [[[(1, 0, 0, False)], [(1, 0, prize, True)]], [[(1, 0, 1, True)]] * 2]
    env = gym.wrappers.TimeLimit(rlzoo.MDPEnv(rlzoo.MDP.from_table(table, gamma=1, start=0)), 20)
    agent = agents.QLearning(env, seed=0)
    for name, value in assigned.items():
        setattr(agent, name, value)
    rlzoo.train(agent, env, steps=1_000_000)
    assert rlzoo.evaluate(env, agent).value == prize
