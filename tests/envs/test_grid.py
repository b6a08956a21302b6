"""Expected values are from a separate solver; the lecture's slides show them to three digits."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents


def value_map(env, values=None):
    values = agents.solve(rlzoo.model(env)).values if values is None else values
    grid = np.full(env.unwrapped.cells.shape, np.nan)
    for state, value in enumerate(values):
        grid[env.unwrapped.decode(state)] = value
    return grid


def test_navigation():
    env = gym.make("Navigation-v0")
    expected = [
        [0.811558, 0.867808, 0.917808, 0],
        [0.761558, np.nan, 0.660274, 0],
        [0.705308, 0.655308, 0.611416, 0.387925],
    ]
    np.testing.assert_allclose(value_map(env), expected, atol=2e-6)
    policy = agents.solve(rlzoo.model(env)).policy
    assert value_map(env, policy)[2].tolist() == [0, 3, 3, 3]


def test_deterministic_navigation_is_five_moves_from_the_goal():
    score = rlzoo.evaluate(gym.make("DeterministicNavigation-v0"), "optimal")
    assert score.value == pytest.approx(1 - 5 * 0.04)


def test_corner_grid():
    env = gym.make("CornerGrid-v0")
    mdp = rlzoo.model(env)
    np.testing.assert_allclose(value_map(env)[0], [0, -1, -1.7, -2.19], atol=1e-6)
    random = agents.evaluate_policy(mdp, np.full((16, 4), 0.25)).values
    np.testing.assert_allclose(random[:4], [0, -2.4940, -3.0801, -3.1970], atol=1e-4)
    np.testing.assert_allclose(mdp.start, [0, *[1 / 14] * 14, 0])


@given(st.integers(2, 5), st.integers(2, 5), st.integers(0, 999))
def test_the_model_rotates_with_the_map(rows, columns, seed):
    cells = np.random.default_rng(seed).choice(list("...#-"), (rows, columns))
    cells[0] = ["S", *"." * (columns - 2), "G"]
    values = [
        value_map(gym.make("Navigation-v0", layout=np.rot90(cells, turns), gamma=0.9))
        for turns in (0, 1)
    ]
    np.testing.assert_allclose(np.rot90(values[0]), values[1], atol=1e-5)


@given(st.integers(3, 24), st.integers(0, 99))
def test_a_maze_is_a_tree_and_both_schemes_count_the_same_path(size, seed):
    env = gym.make("Maze-v0", size=size, layout_seed=seed)
    floor = env.unwrapped.cells > 0
    joins = (floor[1:] & floor[:-1]).sum() + (floor[:, 1:] & floor[:, :-1]).sum()
    assert joins == floor.sum() - 1
    moves = -agents.solve(rlzoo.model(env)).start_value
    paid_on_leaving = gym.make("Maze-v0", size=size, layout_seed=seed, rewards="exit")
    value = agents.solve(rlzoo.model(paid_on_leaving)).start_value
    assert value == pytest.approx(0.99 ** (moves - 1), abs=1e-5)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("S.G\n.?.\n", r"map\.txt, line 2, column 2: unknown symbol '\?'"),
        ("..G\n", r"map\.txt: the map has no start"),
        ("\n.S#G\n", r"map\.txt, line 2, column 2: no goal can be reached"),
        ("S.G\n..\n...\n", r"map\.txt, line 2: this row has 2 cells"),
        ("\n", "the map is empty"),
    ],
)
def test_a_bad_map_is_named_with_its_line(tmp_path, layout, message):
    (tmp_path / "map.txt").write_text(layout)
    with pytest.raises(ValueError, match=message):
        gym.make("Navigation-v0", layout=tmp_path / "map.txt")
