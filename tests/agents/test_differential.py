"""Expected values come from SciPy's Riccati solver, closed forms and exhaustive search."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlzoo
from rlzoo import agents
from rlzoo.agents.differential.action_grid import Grid, action_at, number_of
from rlzoo.agents.differential.neighbours import Tree, insert, nearest
from rlzoo.core.kernel import interpreted

PAIRS = [(agents.AdvantageUpdating, "MissilePlane-v0"), (agents.MemoryQ, "Chase-v0")]


def same(one, other):
    ours, theirs = one.to_archive().arrays, other.to_archive().arrays
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize(("dt", "discount"), [(0.5, 0.9), (0.05, 0.9), (0.05, 1), (5e-5, 0.9)])
def test_advantage_updating_finds_the_riccati_solution(dt, discount):
    game = rlzoo.make_game("MissilePlane-v0", dt=dt, discount=discount)
    agent = agents.AdvantageUpdating(game, seed=0)
    rlzoo.train(agent, game, 500_000)
    assert agent.gains == pytest.approx(game.solution.gains[0], rel=1e-3)
    assert agent.feedback == pytest.approx(game.solution.gains, rel=1e-3)
    assert -agent.table.v == pytest.approx(game.solution.cost, rel=1e-3)


def test_residual_q_learning_finds_it_too_at_a_long_step():
    game = rlzoo.make_game("MissilePlane-v0", dt=0.5)
    agent = agents.ResidualQLearning(game, anneal=4000, seed=0)
    rlzoo.train(agent, game, 15_000, compiled=False)
    assert agent.feedback == pytest.approx(game.solution.gains, rel=0.01)


def test_memory_q_plays_both_sides_of_simple_pursuit():
    game = rlzoo.make_game("Chase-v0")
    agent = agents.MemoryQ(game, seed=0)
    rlzoo.train(agent, game, 600_000)
    pursuer, evader = (rlzoo.evaluate(game, agent, player=side, episodes=30) for side in (0, 1))
    assert 1 <= pursuer.value / pursuer.optimal < 1.3
    assert 0.7 < evader.value / evader.optimal <= 1


def test_memory_q_moves_each_neighbour_by_its_weight():
    game = rlzoo.make_game("Chase-v0")
    agent = agents.MemoryQ(game, levels=3, resolution=1, tau=None, initial_value=-4, gamma=0.5)
    near, far, between = ([distance, 1, 0, 1, 0, 1] for distance in (2, 4, 2.5))
    agent.act(near), agent.act(far)
    agent.observe(between, [1], 3.0, far, False, False, opponent_action=[-0.8])
    weights = 1 / (np.array([0.5, 1.5]) ** 2 + 0.25)
    expected = np.full((2, 3, 3), -4.0)
    expected[:, 2, 0] += weights / weights.sum() * (3 + 0.5 * -4 - -4)
    assert agent.stored_states.tolist() == [near, far]
    assert agent.table.memory.q[:2] == pytest.approx(expected)


def test_memory_q_mixes_where_there_is_no_saddle_point():
    agent = agents.MemoryQ(rlzoo.make_game("Chase-v0"), levels=2, initial_value=0)
    state = [2, 1, 0, 1, 0, 1]
    for first, second, reward in [(-1, -1, 3), (-1, 1, -1), (1, -1, -2), (1, 1, 1)]:
        agent.observe(state, [first], reward, state, True, False, opponent_action=[second])
    assert agent.value(state) == pytest.approx(1 / 7)  # (ad − bc) / (a + d − b − c)


def test_memory_is_bounded():
    game = rlzoo.make_game("Chase-v0")
    agent = agents.MemoryQ(game, capacity=30, seed=0)
    rlzoo.train(agent, game, 5000)
    assert len(agent.stored_states) == 30


def searched(points, query, k):
    tree = Tree.empty(*points.shape)
    for point in points:
        insert(tree, point)
    found, squares = np.zeros(k, np.int64), np.zeros(k)
    assert tree.is_sound()
    return nearest(tree, query, found, squares), found, squares


@given(st.integers(0, 999), st.integers(1, 200), st.integers(1, 6), st.integers(1, 8))
def test_the_tree_finds_what_a_scan_does(seed, n, dimensions, k):
    *points, query = np.random.default_rng(seed).normal(size=(n + 1, dimensions)).round(1)
    _, found, squares = searched(np.array(points), query, k)
    scan = ((points - query) ** 2).sum(axis=1)
    assert squares[:n] == pytest.approx(np.sort(scan)[:k])
    assert scan[found[:n]] == pytest.approx(squares[:n])


def test_a_look_up_does_not_scan():
    points = np.random.default_rng(0).random((20_000, 3))
    assert searched(points, np.full(3, 0.5), 4)[0] < 200


@given(st.integers(2, 7), st.integers(0, 48))
def test_a_grid_numbers_its_actions(levels, number):
    grid = Grid((-1.0, 2.0), (1.0, 7.0), levels)
    action = interpreted(action_at)(grid, number % grid.size)
    assert interpreted(number_of)(grid, action) == number % grid.size
    assert interpreted(number_of)(grid, (1e300, 1e300)) == grid.size - 1


@pytest.mark.parametrize(("kind", "id"), PAIRS)
def test_both_routes_and_a_resumed_run_agree_to_the_bit(kind, id, tmp_path):
    fast, slow, broken = (kind(rlzoo.make_game(id), seed=1) for _ in range(3))
    one = rlzoo.train(fast, rlzoo.make_game(id), episodes=12)
    other = rlzoo.train(slow, rlzoo.make_game(id), episodes=12, compiled=False)
    rlzoo.train(broken, rlzoo.make_game(id), episodes=5)
    broken.save(tmp_path / "agent.npz")
    resumed = rlzoo.load(tmp_path / "agent.npz")
    assert not same(fast, resumed)
    rlzoo.evaluate(rlzoo.make_game(id), resumed, episodes=2)
    rlzoo.train(resumed, rlzoo.make_game(id), episodes=7)
    assert one.compiled
    assert not other.compiled
    assert np.array_equal(one.returns, other.returns)
    assert same(fast, slow)
    assert same(fast, resumed)


@pytest.mark.parametrize(
    "name", ["memory.states.children", "memory.states.size", "recall.neighbours", "first.levels"]
)
def test_a_file_with_a_bad_index_is_refused(name):
    archive = agents.MemoryQ(rlzoo.make_game("Chase-v0"), capacity=9).to_archive()
    archive.arrays[f"table.{name}"] = archive.arrays[f"table.{name}"] + 99
    with pytest.raises(ValueError, match="not in order"):
        agents.MemoryQ.from_archive(archive)


def test_the_wrong_kind_of_game_is_refused():
    with pytest.raises(TypeError, match="linear-quadratic"):
        agents.AdvantageUpdating(rlzoo.make_game("Chase-v0"))
    with pytest.raises(TypeError, match="MinimaxQ"):
        agents.MemoryQ(rlzoo.make_game("MatrixGame-v0"))
    with pytest.raises(TypeError, match="make_game"):
        agents.MemoryQ(gym.make("Chase-v0"))
    with pytest.raises(ValueError, match="lower capacity or levels"):
        agents.MemoryQ(rlzoo.make_game("MissilePlane-v0"), levels=1000)
