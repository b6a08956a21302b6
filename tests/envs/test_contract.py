"""What holds for every registered id."""

import copy
import functools
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import rlzoo
from rlzoo.envs import StateFeatures
from rlzoo.envs.registry import ENTRIES

IDS = list(ENTRIES)
FINITE = [name for name, entry in ENTRIES.items() if entry.vector]
SMALL = {
    "Racetrack-v0": {"track": ["S...#F", "S....."]},
    "EvasiveManeuvers-v0": {"resolution": 0.4},
}


@functools.cache
def _made(name, render_mode):
    return gym.make(name, render_mode=render_mode, **SMALL.get(name, {}))


def make(name, render_mode=None):
    return copy.deepcopy(_made(name, render_mode))


def rollout(env, steps=20):
    space, seen = copy.deepcopy(env.action_space), []
    space.seed(1)
    for _ in range(steps):
        seen.append(env.step(space.sample()))
        if seen[-1][2] or seen[-1][3]:
            seen.append(env.reset())
    return seen


@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_has_nothing_to_say(name, monkeypatch):
    env = make(name).unwrapped
    monkeypatch.setitem(env.metadata, "render_fps", 1000)
    check_env(env)  # a warning is an error here


@pytest.mark.parametrize("name", IDS)
def test_a_seed_fixes_the_episodes(name):
    one, other = make(name), make(name)
    other.reset(seed=9)
    rollout(other)
    assert data_equivalence(
        (one.reset(seed=3), rollout(one)), (other.reset(seed=3), rollout(other))
    )


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_after_rendering_plays_on_alike(name, duplicate):
    env = make(name, "rgb_array")
    env.reset(seed=0)
    rollout(env, 3)
    frame = env.render()
    twin = duplicate(env)
    assert np.array_equal(twin.render(), frame)
    assert data_equivalence(rollout(twin), rollout(env))


@pytest.mark.parametrize("name", IDS)
def test_frames_keep_their_size_and_follow_the_episode(name):
    drawn, written = make(name, "rgb_array"), make(name, "ansi")
    frames, texts = [], set()
    for env in (drawn, written):
        env.reset(seed=0)
    for steps in (1, 2, 3, 4):
        rollout(drawn, steps), rollout(written, steps)
        frames.append(drawn.render())
        texts.add(written.render())
    assert len({frame.shape for frame in frames}) == 1
    assert all(text.isascii() and text for text in texts)
    assert len({frame.tobytes() for frame in frames}) > 1 or name == "MatrixGame-v0"


@pytest.mark.parametrize("name", IDS)
def test_bad_calls_are_refused(name):
    env = make(name)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(env.action_space.sample())
    env.reset(seed=0)
    for action in (-1, 10**6, "up", None, 0.5):
        with pytest.raises((ValueError, TypeError), match="action"):
            env.step(action)


@pytest.mark.parametrize("name", FINITE)
def test_sampled_steps_agree_with_the_model(name):
    rlzoo.check_model(make(name), steps=4000)


@pytest.mark.parametrize("name", FINITE)
def test_the_toy_text_attributes(name):
    env = make(name).unwrapped
    mdp = rlzoo.model(env)
    assert len(env.P) == env.observation_space.n == mdp.n_states
    assert env.initial_state_distrib.sum() == pytest.approx(1)
    features = StateFeatures(env)
    for state in np.linspace(0, mdp.n_states - 1, 7).astype(int).tolist():
        assert env.encode(env.decode(state)) == state
        assert env.reset(options={"state": state})[0] == state
        assert features.reset(options={"state": state})[0] in features.observation_space
        for action in range(mdp.n_actions):
            assert sum(outcome[0] for outcome in env.P[state][action]) == pytest.approx(1)
    with pytest.raises(ValueError, match="state"):
        env.reset(options={"state": mdp.n_states})


@pytest.mark.parametrize("name", FINITE)
def test_the_vector_environment_follows_the_model(name):
    limit, n = 4, 64
    envs = gym.make_vec(name, n, max_episode_steps=limit, **SMALL.get(name, {}))
    assert not isinstance(envs, gym.vector.SyncVectorEnv)
    mdp = rlzoo.model(make(name))
    states, lengths, ended = envs.reset(seed=0)[0], np.zeros(n), np.zeros(n, bool)
    envs.action_space.seed(0)
    for _ in range(12):
        actions = envs.action_space.sample()
        following, rewards, terminated, truncated, _ = envs.step(actions)
        lengths = np.where(ended, 0, lengths + 1)
        assert np.array_equal(truncated, lengths == limit)
        for i in range(n):
            if ended[i]:
                assert (mdp.start[following[i]] > 0, rewards[i], terminated[i]) == (True, 0, False)
            else:
                row = [outcome[1:] for outcome in mdp.transitions(states[i], actions[i])]
                reward = row[0][1] if name == "Bandit-v0" else rewards[i]
                assert (following[i], reward, terminated[i]) in row
        states, ended = following, terminated | truncated
    with pytest.raises(ValueError, match="actions must be"):
        envs.step(np.full(n, -1))
    runs = [(envs.reset(seed=1), envs.step(actions)) for _ in range(2)]
    assert data_equivalence(*runs)


def test_the_vector_environment_slips_as_often_as_the_lecture_says():
    envs = gym.make_vec("Navigation-v0", 100_000)
    envs.reset(seed=0)
    landed = Counter(envs.step(np.zeros(100_000, int))[0].tolist())
    shares = {envs.env.decode(state): count / 100_000 for state, count in landed.items()}
    assert shares == pytest.approx({(1, 0): 0.8, (2, 0): 0.1, (2, 1): 0.1}, abs=0.005)


@pytest.mark.parametrize("name", IDS)
def test_the_spec_survives_json(name):
    assert gym.envs.registration.EnvSpec.from_json(gym.spec(name).to_json()) == gym.spec(name)
