"""Training with no budget, Gymnasium's own problems compiled, and regret."""

import gymnasium as gym
import numpy as np
import pytest

import rlzoo
from rlzoo import agents
from rlzoo.lab.scoring.evaluate import Scorer


class Stubborn:
    def act(self, observation, mask=None, greedy=False):
        return 0

    def observe(self, *transition):
        pass


@pytest.mark.parametrize(
    ("name", "until"), [("Navigation-v0", None), ("Taxi-v4", 0.2), ("FrozenLake-v1", 0.05)]
)
def test_it_stops_within_the_share_and_learns_just_as_under_a_budget(name, until):
    env = gym.make(name)
    agent, twin = (agents.QLearning(env, seed=0) for _ in range(2))
    history, score = rlzoo.train(agent, env, until=until), rlzoo.evaluate(env, agent)
    assert (history.stopped, history.score) == ("reached", score)
    assert score.gap <= (until or 0.01) * score.optimal
    rlzoo.train(twin, env, steps=history.steps)
    assert np.array_equal(agent.q_values, twin.q_values)


def test_an_optimum_of_zero_has_a_scale():
    game = rlzoo.make_game("MatrixGame-v0")
    assert rlzoo.train(agents.MinimaxQ(game, seed=0), game).stopped == "reached"


def test_it_says_when_the_gap_has_stopped_falling_or_the_budget_is_spent(monkeypatch):
    monkeypatch.setattr("rlzoo.lab.training.goal.PATIENCE", 500_000)
    env = gym.make("Navigation-v0")
    with pytest.warns(UserWarning, match="stopped falling; try"):
        assert rlzoo.train(Stubborn(), env).stopped == "stalled"
    with pytest.warns(UserWarning, match="cap was reached"):
        assert rlzoo.train(Stubborn(), env, steps=2500, until=0.1).steps == 2500
    with pytest.raises(ValueError, match="no exact gap to stop by"):
        rlzoo.train(Stubborn(), gym.make("CartPole-v1"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {"success_rate": 0.7, "reward_schedule": (2, -1, -0.1)}),
        ("FrozenLake8x8-v1", {"is_slippery": False}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("Taxi-v4", {}),
    ],
)
def test_gymnasiums_own_run_compiled_and_draw_just_as_their_step_does(name, options):
    runs = []
    for compiled in (True, False):
        env = gym.make(name, **options)
        env.unwrapped.P[1][1] = [(0.5, 2, 7, False), (0.5, 0, -9, True)]  # an edit counts
        agent = agents.QLearning(env, seed=1)
        histories = [rlzoo.train(agent, env, steps=2000, compiled=compiled) for _ in range(2)]
        assert histories[0].compiled == compiled
        runs.append([agent.q_values, histories[1].returns, env.unwrapped.s, env.np_random.random()])
    np.testing.assert_equal(*runs)


@pytest.mark.parametrize("options", [{}, {"sab": False}, {"sab": False, "natural": True}])
def test_blackjack_runs_compiled_and_deals_just_as_its_step_does(options):
    runs = []
    for compiled in (True, False):
        env = gym.make("Blackjack-v1", **options)
        agent, inner = agents.QLearning(env, epsilon=0.8, seed=1), env.unwrapped
        histories = [rlzoo.train(agent, env, steps=1500, compiled=compiled) for _ in range(2)]
        assert histories[0].compiled == compiled
        after = [inner.player, inner.dealer, env.np_random.random()]
        runs.append([agent.q_values, histories[1].returns, *after])
    np.testing.assert_equal(*runs)


def test_but_not_under_a_wrapper_a_subclass_or_a_fickle_passenger():
    lake = gym.make("FrozenLake-v1")
    subclass = type("Mine", (type(lake.unwrapped),), {})()
    for env in (gym.Wrapper(lake), subclass, gym.make("Taxi-v4", fickle_passenger=True)):
        assert not rlzoo.train(agents.QLearning(env), env, steps=10).compiled


def test_regret_by_episode_and_by_step():
    bandit = gym.make("Bandit-v0", means=[1, 3], stds=0)
    assert rlzoo.regret(bandit, rlzoo.train(Stubborn(), bandit, steps=3)).tolist() == [2, 4, 6]
    cycle = rlzoo.MDP.from_arrays(
        [[[0, 1]] * 2, [[1, 0]] * 2], [[0, 1], [3, 5]], gamma=0.5, start=0
    )
    env = rlzoo.MDPEnv(cycle)  # it earns 0, 3, 0, 3, and the best gain is 3
    assert rlzoo.regret(env, rlzoo.train(Stubborn(), env, steps=4)) == pytest.approx([3, 3, 6, 6])


@pytest.mark.parametrize("capacity", [10**6, 700])
def test_regret_by_step_is_that_of_the_rewards_that_a_wrapper_saw(capacity):
    seen = []
    env = gym.make("RiverSwim-v0", max_episode_steps=300)
    spy = gym.wrappers.TransformReward(env, lambda reward: seen.append(reward) or reward)
    rlzoo.train(agents.QLearning(env, epsilon=1, seed=1), spy, steps=5001)
    agent, history = agents.QLearning(env, epsilon=1, seed=1), rlzoo.History(capacity)
    rlzoo.train(agent, env, steps=5001, history=history, probe=id, probe_every=333)
    gain = rlzoo.evaluate(env, "optimal", criterion="average").value
    expected = np.cumsum(gain - np.array(seen))[history.pace - 1 :: history.pace]
    assert history.pace == (1 if capacity > 5001 else 8)
    np.testing.assert_allclose(rlzoo.regret(env, history), expected, rtol=1e-6, atol=1e-6)


def test_a_start_that_is_never_met_again_is_still_learned():
    """One choice at the start, then a state that lasts for ever and pays 1 or 2 a step."""
    table = {0: {a: [(1, 1 + a, 0, False)] for a in (0, 1)}}
    table |= {s: {0: [(1, s, s, False)]} for s in (1, 2)}
    env = rlzoo.MDPEnv(rlzoo.MDP.from_table(table, gamma=0.9, start=0))
    for seed in range(4):
        history = rlzoo.train(agents.QLearning(env, seed=seed), env)
        assert (history.stopped, history.score.value) == ("reached", pytest.approx(18))
    assert rlzoo.train(agents.QLearning(env), env, steps=5000).episodes == 0


@pytest.mark.filterwarnings("ignore:training stopped")
@pytest.mark.parametrize("budget", [None, 2500])
def test_no_policy_is_scored_twice(monkeypatch, tmp_path, budget):
    scored, score = [], Scorer.__call__

    def counted(self, agent, *arguments, **options):
        if not isinstance(agent, str):
            scored.append(agent.steps)
        return score(self, agent, *arguments, **options)

    monkeypatch.setattr(Scorer, "__call__", counted)
    run = rlzoo.run("Navigation-v0", "q-learning", steps=budget, until=0.01, out=tmp_path)
    assert scored == run.curve["steps"].tolist()
    scored.clear()
    history = rlzoo.train(agents.QLearning(run.env, seed=0), run.env, budget, until=0.01)
    assert scored == sorted(set(scored))
    assert scored[-1] == history.steps
