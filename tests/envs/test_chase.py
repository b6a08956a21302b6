"""Expected values are the closed forms of simple pursuit, and the geometry of circles."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rlzoo

angles = st.floats(-10, 10)
turns = st.lists(st.floats(-1, 1), min_size=1, max_size=6)
pursuits = st.fixed_dictionaries(
    {
        "pursuer_speed": st.floats(1.5, 9),
        "evader_speed": st.floats(0, 1),
        "capture_radius": st.floats(0.5, 2),
        "dt": st.floats(0.1, 0.5),
    }
)


@st.composite
def starts(draw):
    distance, bearing = draw(st.floats(2.01, 7)), draw(angles)
    evader = [3 + distance * math.cos(bearing), distance * math.sin(bearing) - 1, draw(angles)]
    return distance, [[3, -1, draw(angles)], evader]


def closed_form(options, distance):
    closing = options["pursuer_speed"] - options["evader_speed"]
    return (distance - options["capture_radius"]) / closing


def run(game, state, **scripts):
    """The pursuer's return, with each player steering "direct" unless it has a script of turns."""
    seen, _ = game.reset(options={"state": state})
    total = 0.0
    while game.agents:
        moves = {name: game.strategy("direct", name)(seen[name]) for name in game.agents}
        moves |= {name: [turns[game.cycles % len(turns)]] for name, turns in scripts.items()}
        seen, rewards, *_ = game.step(moves)
        assert rewards["pursuer"] == -rewards["evader"]
        assert all(seen[name] in game.observation_space(name) for name in seen)
        total += rewards["pursuer"]
    return total


@given(pursuits, starts())
def test_the_game_of_degree_lasts_as_the_closed_form_says(options, start):
    game, time = rlzoo.make_game("Chase-v0", **options), closed_form(options, start[0])
    assert -run(game, start[1]) == pytest.approx(time, abs=1e-9)
    assert game.capture_time(start[0]) == pytest.approx(time)


@given(pursuits, starts(), st.sampled_from([0.5, 1 - 1e-6, 1 + 1e-6, 2]))
def test_the_game_of_kind_is_won_just_inside_the_barrier(options, start, slack):
    deadline = slack * closed_form(options, start[0])
    game = rlzoo.make_game("Chase-v0", payoff="kind", deadline=deadline, **options)
    assert run(game, start[1]) == (1 if slack > 1 else -1)


@given(pursuits, starts(), turns)
def test_neither_player_gains_by_leaving_the_optimal_strategy(options, start, script):
    game, time = rlzoo.make_game("Chase-v0", **options), closed_form(options, start[0])
    assert -run(game, start[1], evader=script) <= time + 1e-9
    assert -run(game, start[1], pursuer=script) >= time - 1e-9


def test_a_fast_pursuer_cannot_pass_through_the_evader_between_steps():
    game = rlzoo.make_game("Chase-v0", pursuer_speed=1000, evader_speed=0)
    assert run(game, [[0, 0, 0], [5, 0.6, 0]], pursuer=[0]) == pytest.approx(-(5 - 0.8) / 1000)


@given(st.floats(0.5, 5), st.floats(-3, 3))
def test_the_chauffeur_drives_on_a_circle_no_tighter_than_its_radius(radius, action):
    assume(abs(action) > 0.01)
    game = rlzoo.make_game("Chase-v0", pursuer_radius=radius, deadline=3)
    run(game, [[0, 0, 0], [100, 0, 0]], pursuer=[action])
    circle = radius / np.clip(action, -1, 1)
    angle = 2 * 3 / circle
    expected = circle * math.sin(angle), circle * (1 - math.cos(angle))
    assert game.field.bodies[0, :2] == pytest.approx(expected, abs=1e-9)


def test_a_pedestrian_at_the_centre_of_the_turning_circle_is_safe_from_direct_pursuit():
    game = rlzoo.make_game("Chase-v0", pursuer_radius=3, evader_speed=0)
    assert run(game, [[0, 0, 0], [0, 3, 0]]) == -20
    with pytest.raises(ValueError, match="only for simple pursuit"):
        game.strategy("optimal", "pursuer")


def test_each_player_observes_from_its_own_heading():
    game = rlzoo.make_game("Chase-v0", capture_radius=2)
    seen, _ = game.reset(options={"state": [[1, 1, math.pi / 2], [-5, 1, math.pi]]})
    assert seen["pursuer"] == pytest.approx([3, 0, 1, -1, 0, 1])
    assert seen["evader"] == pytest.approx([3, -1, 0, 0, 1, 1])


@pytest.mark.parametrize("player", ["pursuer", "evader"])
def test_a_view_plays_as_the_game_does(player):
    game, other = rlzoo.make_game("Chase-v0"), "evader" if player == "pursuer" else "pursuer"
    env = gym.make("Chase-v0", player=player, opponent=lambda seen: seen[2:3])
    seen, own = game.reset(seed=3)[0], env.reset(seed=3)[0]
    while game.agents:
        assert np.array_equal(own, seen[player])
        seen, *results, _ = game.step({player: [0.1], other: seen[other][2:3]})
        own, *own_results, _ = env.step([0.1])
        assert own_results == [result[player] for result in results]


def test_the_deadline_cuts_a_game_of_degree_and_ends_one_of_kind():
    for payoff, flags in [("degree", (False, True)), ("kind", (True, False))]:
        env = gym.make("Chase-v0", payoff=payoff, deadline=0.9, dt=0.3, start_distance=(9, 9))
        env.reset(seed=0)
        assert [env.step([0])[2:4] for _ in range(3)] == [(False, False)] * 2 + [flags]


@pytest.mark.parametrize("id", ["Chase-v0", "MissilePlane-v0"])
@pytest.mark.filterwarnings("ignore:The old environment creation API")  # from PettingZoo's imports
def test_pettingzoo_accepts_the_game(id):
    from pettingzoo.test import parallel_api_test

    parallel_api_test(rlzoo.make_game(id), 100)


@pytest.mark.parametrize(
    "option",
    [
        {"dt": 0},
        {"pursuer_speed": 0},
        {"evader_speed": -1},
        {"pursuer_radius": math.nan},
        {"capture_radius": 0},
        {"payoff": "time"},
        {"deadline": -1},
        {"start_distance": (0.5, 3)},
        {"start_distance": 3},
        {"player": 2},
        {"opponent": "best"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        gym.make("Chase-v0", **option)
