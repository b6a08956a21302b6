import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import rlzoo
from rlzoo import agents
from rlzoo.envs.evasive.grid import Grid, count_nodes, locate
from rlzoo.envs.evasive.rules import TURNS, Missile, fly


@pytest.fixture(scope="module")
def env():
    return gym.make("EvasiveManeuvers-v0")


@pytest.fixture(scope="module")
def solution(env):
    return agents.solve(rlzoo.model(env))


@given(
    st.floats(0.25, 1.2),
    st.builds(
        Missile, st.floats(-180, 90), st.floats(-180, 180), st.floats(250, 700), st.floats(60, 4000)
    ),
)
def test_interpolation_weights_average_the_corners_to_the_point(resolution, missile):
    grid, corners, weights = Grid.of(resolution), np.empty(5, np.int64), np.empty(5)
    locate(grid, missile, corners, weights)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert weights @ grid.nodes()[corners] == pytest.approx(missile, abs=1e-9)
    assert len(grid.nodes()) == count_nodes(resolution)


def test_bearings_wrap_round_and_great_ranges_stop_at_the_edge():
    grid, corners, weights = Grid.of(1), np.empty(5, np.int64), np.empty(5)
    locate(grid, Missile(180.0, 0.0, 700.0, 9000.0), corners, weights)
    assert grid.nodes()[corners[weights == 1]].tolist() == [[-180, 0, 700, 4000]]


@pytest.mark.parametrize("resolution", np.linspace(0.25, 4, 16))
def test_nodes_are_distinct_and_include_straight_ahead(resolution):
    grid = Grid.of(resolution)
    assert all(np.diff(axis).min() > 0 for axis in grid)
    assert 0 in grid.bearing
    assert 0 in grid.heading


@given(state=st.integers(0, count_nodes(1) - 1), action=st.integers(0, 8))
def test_a_row_has_the_continuous_games_chances_and_mean_speed(env, state, action):
    inner = env.unwrapped
    before = Missile(*map(float, inner.decode(state)))
    flights = [fly(before, TURNS[action] + error, None) for error in (-10.0, 0.0, 10.0)]
    speeds = [after.speed for after, hit in flights if not hit and after.speed > 250]
    hits = sum(hit for _, hit in flights)
    row = inner.P[state][action]
    assert sum(p for p, _, reward, over in row if over and not reward) == pytest.approx(hits / 3)
    assert sum(p * reward for p, _, reward, _ in row) == pytest.approx((3 - hits - len(speeds)) / 3)
    assert sum(p * inner.decode(s).speed for p, s, _, _ in row) == pytest.approx(sum(speeds) / 3)


def test_starts_have_the_continuous_games_means(env):
    features, start = env.unwrapped.features(), env.unwrapped.initial_state_distrib
    assert start @ features[:, 1:] == pytest.approx([0, 600, 2000])
    assert abs(start @ np.exp(1j * np.radians(features[:, 0]))) < 0.01
    assert tuple(features[1234]) == env.unwrapped.decode(1234)


def test_the_solution_flies_the_continuous_game_as_the_model_predicts(env, solution):
    pilot = rlzoo.envs.continuous_policy(env, solution)
    rate = rlzoo.evaluate(gym.make("EvasiveManeuversContinuous-v0"), pilot, episodes=1000).value
    assert rate >= 0.9
    assert rate == pytest.approx(solution.start_value, abs=0.05)


def test_of_two_missiles_the_pilot_evades_the_more_dangerous(env, solution):
    pilot = rlzoo.envs.continuous_policy(env, solution)
    near, far, gone = [90, 0, 571, 427], [-135, 0, 379, 4000], [0, 0, 0, 4000]
    best = solution.q_values[env.unwrapped.encode(*near)].argmax()
    assert pilot([0, 0, *far]) != best
    for sensors in (near, near + far, far + near, gone + near):
        assert pilot([0, 0, *sensors]) == best


def test_survival_is_paid_for_each_step_but_the_hit():
    mdp = rlzoo.model(gym.make("EvasiveManeuvers-v0", resolution=0.25, survival_reward=0.5))
    rows = (mdp.transitions(s, a) for s in range(mdp.n_states - 2) for a in range(9))
    paid = {(max(0, s - mdp.n_states + 3), reward) for row in rows for _, s, reward, _ in row}
    assert paid == {(0, 0.5), (1, 0), (2, 1.5)}


def test_the_map_shows_the_values_of_the_chosen_slice(env, solution):
    ax = Figure().subplots()
    env.unwrapped.plot(ax, solution.values, agents.best_actions(solution.mdp, solution), speed=690)
    grid = env.unwrapped.grid
    states = [env.unwrapped.encode(90, 0, 700, distance) for distance in grid.range]
    column = ax.collections[0].get_array()[:, list(grid.bearing).index(90)]
    assert column.tolist() == solution.values[states].tolist()


def test_every_moment_of_an_episode_can_be_drawn():
    env = gym.make("EvasiveManeuvers-v0", resolution=0.25, render_mode="rgb_array")
    endings = set()
    for seed in range(12):
        env.reset(seed=seed)
        frames, over = [env.render().tobytes()], False
        while not over:
            _, reward, over, _, _ = env.step(seed % 9)
            frames.append(env.render().tobytes())
        assert len(set(frames)) == len(frames)
        endings.add((reward, env.unwrapped.text().split()[2]))
    assert endings == {(0, "hit"), (1, "escaped")}


def test_bad_arguments_are_named(env, solution):
    with pytest.raises(ValueError, match="resolution"):
        gym.make("EvasiveManeuvers-v0", resolution=50)
    with pytest.raises(TypeError, match="finite_env"):
        rlzoo.envs.continuous_policy(gym.make("EvasiveManeuversContinuous-v0"), solution)
    with pytest.raises(TypeError, match="solution"):
        rlzoo.envs.continuous_policy(env, solution.policy)
    with pytest.raises(ValueError, match="q_values must have shape"):
        rlzoo.envs.continuous_policy(gym.make("EvasiveManeuvers-v0", resolution=0.25), solution)
    for observation in ([1, 2, 3], [np.nan] * 6):
        with pytest.raises(ValueError, match="observation"):
            rlzoo.envs.continuous_policy(env, solution)(observation)
