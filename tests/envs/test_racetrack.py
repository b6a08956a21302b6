import itertools
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents
from rlzoo.envs.racetrack.trail import leg


@pytest.mark.parametrize(
    ("options", "states", "moves"),
    [
        ({}, 9274, 13.266056),  # this and the last three agree with Trey Smith's zmdp
        ({"slip": 0}, 9274, 10),  # these three are from a separate solver
        ({"crash": "stop"}, 9274, 11.023868),
        ({"diagonal": False}, 8017, 15.158034),
        ({"track": "barto-big"}, 21613, 23.251182),
        ({"track": "barto-big", "slip": 0.3}, 21613, 30.447783),
        ({"track": "barto-big", "wind": True}, 36912, 24.444464),
    ],
)
def test_expected_moves_with_and_without_the_time_limit(options, states, moves):
    env = gym.make("Racetrack-v0", **options)
    best = agents.solve(rlzoo.model(env))
    assert env.observation_space.n == states + 1
    assert -best.start_value == pytest.approx(moves, abs=2e-6)
    assert -rlzoo.evaluate(env, best).value == pytest.approx(moves, abs=2e-6)


def plain_move(rows, state, push, crash, top):
    """The rules again, by sampling the line between its crossings, in exact fractions."""
    r, c, *velocity = state
    down, right = (max(-top, min(top, v + a)) for v, a in zip(velocity, push, strict=True))
    borders = {Fraction(2 * i + 1, 2 * abs(v)) for v in (down, right) for i in range(abs(v))}
    last = (r, c)
    for before, after in itertools.pairwise([0, *sorted(borders), 1]):
        t = Fraction(before + after) / 2
        i, j = r + round(t * down), c + round(t * right)
        if not (0 <= i < len(rows) and 0 <= j < len(rows[0])) or rows[i][j] == "#":
            starts = [(*cell, 0, 0) for cell in np.argwhere(rows == "S").tolist()]
            return starts if crash == "restart" else [(*last, 0, 0)]
        if rows[i][j] == "F":
            return ["finish"]
        last = (i, j)
    return [(*last, down, right)]


@given(st.integers(0, 999), st.sampled_from(["restart", "stop"]), st.booleans(), st.integers(1, 4))
def test_the_model_agrees_with_plain_rules(seed, crash, wind, top):
    rng = np.random.default_rng(seed)
    rows = rng.choice(list("....#"), (4, 8))
    rows[0], rows[rng.integers(4), 1] = list("S......F"), "S"
    env = gym.make("Racetrack-v0", track=rows, slip=0.2, crash=crash, wind=wind, max_speed=top)
    env, pushes = env.unwrapped, list(itertools.product((-1, 0, 1), repeat=2))
    for state, action in rng.integers((env.mdp.n_states - 1, 9), size=(10, 2)).tolist():
        meant = np.array(pushes[action])
        slips = [(meant + gust).tolist() for gust in pushes if any(gust)] if wind else [(0, 0)]
        expected = {}
        for p, push in [(0.8, meant.tolist()), *((0.2 / len(slips), push) for push in slips)]:
            ends = plain_move(rows, env.decode(state), push, crash, top)
            for end in ends:
                expected[end] = expected.get(end, 0) + p / len(ends)
        row = env.P[state][action]
        found = {"finish" if ended else env.decode(s): p for p, s, _, ended in row}
        assert found == pytest.approx(expected)
        assert {reward for _, _, reward, _ in row} == {-1}


def test_a_fast_car_never_jumps_a_thin_wall():
    env = gym.make("Racetrack-v0", track=["S......#..F", "..........."], slip=0).unwrapped
    fast, coast = env.encode(0, 6, 0, 3), 4
    assert env.P[fast][coast] == [(1.0, env.encode(0, 0, 0, 0), -1.0, False)]
    assert leg(env, fast, coast, 0) == ((0, 6), (0, 6), False, True)


def test_scale_enlarges_the_map_and_keeps_the_starts():
    env = gym.make("Racetrack-v0", track=["S.F"], scale=3, render_mode="ansi")
    env.reset()
    assert env.render().split("\n")[:3] == ["......FFF", ".C....FFF", "......FFF"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": 100}, "states or more needs .* GiB.*lower scale"),
        ({"scale": 0}, "scale must be"),
        ({"slip": 1.5}, "slip must be a finite number from 0 to 1"),
        ({"crash": "halt"}, "crash must be one of restart, stop"),
        ({"max_speed": 0}, "max_speed must be"),
        ({"track": "barto"}, "track must be one of barto-small, barto-big"),
        ({"symbols": "01"}, "symbols must be four characters"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("Racetrack-v0", **options)
