import copy
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents

IDS = ["Soccer-v0", "Pursuit-v0", "MatrixGame-v0"]
NORTH, SOUTH, EAST, WEST, STAND = range(5)
STEPS = [(-1, 0), (1, 0), (0, 1), (0, -1), (0, 0)]


def results(game, label, first, second):
    """A row of the model, as {(next label, first's reward, terminated): probability}."""
    row = game.markov_game.transitions(game.encode(label), first, second)
    return {(game.decode(state), rewards[0], ended): p for p, state, rewards, ended in row}


def wander(game, steps):
    rng, log = np.random.default_rng(0), []
    for _ in range(steps):
        if not game.agents:
            game.reset()
        actions = {name: rng.integers(game.action_space(name).n) for name in game.agents}
        log.append((game.step(actions), game.text()))
    return log


@pytest.mark.filterwarnings("ignore:The old environment creation API")  # on importing the checks
@pytest.mark.parametrize("id", IDS)
def test_passes_pettingzoos_checks(id):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    parallel_api_test(rlzoo.make_game(id), num_cycles=200)
    parallel_seed_test(lambda: rlzoo.make_game(id))


@pytest.mark.parametrize("id", IDS)
def test_draws_itself_and_a_copy_plays_on_alike(id):
    game = rlzoo.make_game(id, render_mode="rgb_array")
    game.reset(seed=0)
    before = game.render()
    wander(game, 3)
    assert game.render().shape == before.shape
    assert (game.render() != before).any()
    twins = copy.deepcopy(game), pickle.loads(pickle.dumps(game))
    assert wander(twins[0], 20) == wander(twins[1], 20) == wander(game, 20)


def test_episodes_are_cut_and_bad_calls_refused():
    game = rlzoo.make_game("Soccer-v0", max_episode_steps=2)
    still = {"A": STAND, "B": STAND}
    game.reset(options={"state": 5})
    with pytest.raises(ValueError, match="B's action"):
        game.step({"A": 0, "B": 5})
    with pytest.raises(ValueError, match="'A' and 'B'"):
        game.step({"A": 0})
    assert game.step(still)[3] == {"A": False, "B": False}
    seen, _, terminated, truncated, _ = game.step(still)
    assert (seen["B"], terminated["B"], truncated["B"], game.agents) == (5, False, True, [])
    with pytest.raises(ResetNeeded):
        game.step(still)
    with pytest.raises(ValueError, match="state"):
        game.reset(options={"state": 760})


def soccer_by_hand(label, moves, order):
    """Littman's rules, one move at a time."""
    places, ball = [label[:2], label[2:4]], label[4]
    for mover in order:
        row, column = (x + dx for x, dx in zip(places[mover], STEPS[moves[mover]], strict=True))
        if ball == mover and row in (1, 2) and column == (5 if mover else -1):
            return (*places[0], *places[1], ball), -1 if mover else 1, True
        if (row, column) == places[1 - mover]:
            ball = 1 - mover
        elif 0 <= row < 4 and 0 <= column < 5:
            places[mover] = (row, column)
    return (*places[0], *places[1], ball), 0, False


def test_every_soccer_transition_follows_the_rules():
    game = rlzoo.make_game("Soccer-v0")
    labels = list(game.markov_game.state_labels)
    assert len(set(labels)) == 760
    for label, *moves in itertools.product(labels, range(5), range(5)):
        ways = Counter(soccer_by_hand(label, moves, order) for order in ((0, 1), (1, 0)))
        assert results(game, label, *moves) == {way: n / 2 for way, n in ways.items()}


def test_soccers_mirror_swaps_the_sides():
    game = rlzoo.make_game("Soccer-v0")
    (states, actions), q = game.mirror(), agents.solve(game.markov_game).q_values
    assert -q[np.ix_(states, actions, actions)].swapaxes(1, 2) == pytest.approx(q, abs=1e-8)


def test_pursuit_rules():
    game = rlzoo.make_game("Pursuit-v0", layout=["PEG", ".#."], slip=0.25)
    assert results(game, (0, 0, 0, 1), EAST, EAST) == {
        ((0, 1, 0, 2), -1, True): 9 / 16,
        ((0, 0, 0, 2), -1, True): 3 / 16,
        ((0, 1, 0, 1), 1, True): 3 / 16,
        ((0, 0, 0, 1), 0, False): 1 / 16,
    }
    passing = results(game, (0, 0, 0, 1), EAST, WEST)
    assert sum(p for (_, reward, _), p in passing.items() if reward == 1) == 15 / 16
    assert results(game, (0, 0, 0, 1), NORTH, SOUTH) == {((0, 0, 0, 1), 0, False): 1}
    assert results(game, (0, 2, 0, 1), STAND, EAST)[(0, 2, 0, 2), 1, True] == 3 / 4


@pytest.mark.parametrize(
    ("layout", "value"),
    [(["P...E"], 0.95**3), (["P..E..G"], -(0.95**2)), (["P.", ".E"], 0)],
    ids=["cornered in four moves", "out in three", "round and round"],
)
def test_pursuit_without_slips_has_plain_values(layout, value):
    model = rlzoo.model(rlzoo.make_game("Pursuit-v0", layout=layout, slip=0))
    assert agents.solve(model).start_value == pytest.approx(value, abs=1e-8)


@given(st.permutations("PEG##......."))
def test_pursuits_value_turns_with_the_map(symbols):
    cells = np.reshape(symbols, (3, 4))
    games = (
        rlzoo.make_game("Pursuit-v0", layout=["".join(row) for row in layout], gamma=0.5)
        for layout in (cells, np.rot90(cells))
    )
    upright, turned = (agents.solve(game.markov_game).start_value for game in games)
    assert upright == pytest.approx(turned, abs=1e-8)


def test_a_matrix_game_pays_each_player_its_own():
    game = rlzoo.make_game("MatrixGame-v0", payoffs=[[1, 2, 3]], column_payoffs=[[4, 5, 6]])
    game.reset()
    assert game.step({"row": 0, "column": 2})[1] == {"row": 3, "column": 6}
    assert not game.agents


@pytest.mark.parametrize(
    ("id", "options", "message"),
    [
        ("Pursuit-v0", {"layout": ["P.."]}, "no evader"),
        ("Pursuit-v0", {"layout": ["PxE"]}, "line 1, column 2"),
        ("Pursuit-v0", {"layout": ["PE" + "." * 298] * 300}, "fewer squares"),
        ("Pursuit-v0", {"slip": 2}, "slip"),
        ("Soccer-v0", {"gamma": -1}, "gamma"),
        ("Soccer-v0", {"opponent": "random"}, "give it to train"),
        ("MatrixGame-v0", {"payoffs": "chess"}, "payoffs"),
        ("MatrixGame-v0", {"column_payoffs": [[1]]}, "column_payoffs"),
        ("MatrixGame-v0", {"row_names": ["a", "a", "b"]}, "row_names"),
        ("Navigation-v0", {}, "Soccer-v0"),
    ],
)
def test_bad_options_are_named(id, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rlzoo.make_game(id, **options)
