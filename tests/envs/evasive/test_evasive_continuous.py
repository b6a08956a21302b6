import cmath
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import rlzoo
from rlzoo.envs.evasive.rules import GONE, Missile, fly

missiles = st.builds(
    Missile, st.floats(-180, 180), st.floats(-180, 180), st.floats(251, 700), st.floats(61, 4000)
)


def make(**options):
    return gym.make("EvasiveManeuversContinuous-v0", **options)


def episode(env, policy, **start):
    observations, rewards, over = [env.reset(**start)[0]], [], False
    while not over:
        observation, reward, over, _, _ = env.step(policy(observations[-1]))
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations), rewards


def test_a_stern_chase_closes_at_the_difference_of_the_speeds():
    after, hit = fly(Missile(180.0, 0.0, 600.0, 2000.0), 0.0, None)
    mean_speed = 600 - 15 * 9 / 16  # the drag is taken before each of 8 substeps
    assert not hit
    assert (abs(after.bearing), *after[1:]) == pytest.approx(
        (180, 0, 585, 2333 - mean_speed), abs=1e-9
    )


def test_a_fast_missile_cannot_jump_over_the_aircraft():
    for distance in np.linspace(61, 1080, 200):
        assert fly(Missile(0.0, 0.0, 700.0, distance), 0.0, None)[1]
    assert not fly(Missile(0.0, 0.0, 700.0, 1090.0), 0.0, None)[1]


@pytest.mark.parametrize(
    ("missile", "turn"),
    [(Missile(70.0, 30.0, 600.0, 2000.0), 90.0), (Missile(-20.0, -120.0, 400.0, 1500.0), -45.0)],
)
def test_a_step_follows_the_differential_equations_over_the_ground(missile, turn):
    nose, pace = cmath.rect(1, math.radians(turn)), 333 * (1 - abs(turn) / 720)

    def rates(time, state):
        place, heading, speed = complex(*state[:2]), *state[2:]
        aircraft = nose * pace * time
        aim = aircraft + nose * pace * abs(aircraft - place) / speed - place
        steer = np.clip(200 * cmath.phase(aim / cmath.rect(1, heading)), -1, 1)
        return speed * math.cos(heading), speed * math.sin(heading), steer, -15 - 42 * abs(steer)

    start = cmath.rect(missile.range, math.radians(missile.bearing))
    heading = math.radians(missile.bearing + 180 + missile.heading)
    end = solve_ivp(rates, (0, 1), (start.real, start.imag, heading, missile.speed), rtol=1e-7).y.T[
        -1
    ]
    after, _ = fly(missile, turn, None)
    seen = cmath.rect(after.range, math.radians(after.bearing))
    assert abs(nose * (pace + seen) - complex(*end[:2])) < 40  # Euler's error over 8 substeps
    assert after.speed == pytest.approx(end[3], abs=3)


@given(missiles, st.floats(-190, 190))
def test_a_missile_loses_speed_and_turns_no_faster_than_it_may(missile, turn):
    after, hit = fly(missile, turn, None)
    assert hit or 15 - 1e-9 <= missile.speed - after.speed <= 15 + 42 + 1e-9
    turned = after.bearing + after.heading + turn - missile.bearing - missile.heading
    assert abs(cmath.phase(cmath.rect(1, math.radians(turned)))) <= 1 + 1e-9


def test_the_defaults_are_calibrated():
    env, rng = make(), np.random.default_rng(0)
    assert 0.26 <= rlzoo.evaluate(env, lambda _: rng.integers(9), episodes=2000).value <= 0.36
    for action in range(9):
        assert rlzoo.evaluate(env, lambda _, a=action: a, episodes=500).value <= 0.5


@pytest.mark.parametrize("options", [{}, {"pursuers": 2}, {"pursuers": 2, "sensor_noise": 1.0}])
def test_sensors_stay_in_their_box_and_only_escape_pays(options):
    env, rng = make(**options), np.random.default_rng(0)
    for seed in range(100):
        observations, rewards = episode(env, lambda _: rng.integers(9), seed=seed)
        assert all(map(env.observation_space.contains, observations))
        assert observations[:, 0].tolist() == list(range(len(observations)))
        escaped = all(missile == GONE for missile in env.unwrapped.missiles)
        assert rewards == [0] * (len(rewards) - 1) + [escaped]


def test_survival_is_paid_for_each_step_but_the_hit():
    env = make(survival_reward=0.25)
    assert episode(env, lambda _: 4, options={"state": [0, 0, 180, 0, 290, 3000]})[1] == [
        0.25,
        0.25,
        1.25,
    ]
    assert episode(env, lambda _: 4, options={"state": [0, 0, 0, 0, 700, 1500]})[1] == [0.25, 0]


def test_either_of_two_missiles_hits_and_both_must_give_up():
    env, tired, far, deadly = (
        make(pursuers=2),
        [180, 0, 260, 900],
        [180, 0, 290, 3000],
        [0, 0, 700, 300],
    )
    observations, rewards = episode(env, lambda _: 4, options={"state": [0, 0, *tired, *far]})
    assert rewards == [0, 0, 1]
    assert tuple(observations[1, 2:6]) == GONE
    for pair in (tired + deadly, deadly + tired):
        assert episode(env, lambda _: 4, options={"state": [0, 0, *pair]})[1] == [0]


def test_sensor_noise_has_the_stated_size_and_leaves_the_truth_alone():
    env, state = make(sensor_noise=0.02), [0, 0, 10, 20, 500, 2000]
    env.reset(seed=0)
    readings = np.array([env.reset(options={"state": state})[0] for _ in range(1000)])
    assert readings.std(axis=0) == pytest.approx([0, 0, 7.2, 7.2, 14, 80], rel=0.1)
    assert env.unwrapped.missiles == [tuple(state[2:])]


def test_the_drawn_trails_are_unbroken_and_show_the_hit():
    env = make(pursuers=2, render_mode="ansi")
    for seed in range(20):
        _, rewards = episode(env, lambda _: 6, seed=seed)
        aircraft, tracks = env.unwrapped._flight().tracks()
        assert all(np.abs(np.diff(track.points)).max() <= 700 / 8 for track in tracks)
        assert ("escaped" if rewards[-1] else "hit") in env.render()
        if not rewards[-1]:
            assert min(abs(t.points[-1] - aircraft.points[-1]) for t in tracks) < 60 + 1033 / 8


@pytest.mark.parametrize(
    "options", [{"pursuers": 3}, {"sensor_noise": -0.1}, {"survival_reward": math.nan}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make(**options)


@pytest.mark.parametrize("state", [[0, 0, 0, 0, 9000, 100], [0, 0, 0], "near"])
def test_a_bad_start_is_refused(state):
    with pytest.raises(ValueError, match="state must be in"):
        make().reset(options={"state": state})
