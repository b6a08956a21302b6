"""Problems for the learners' defaults, each as a function that makes its environment."""

from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import stats

import rlzoo


def forest(size=10, gamma=0.96, fire=0.1):
    """The MDP toolbox's: wait, at the risk of a fire, or cut."""
    T, R, ages = np.zeros((size, 2, size)), np.zeros((size, 2)), np.arange(size)
    T[:, 0, 0], T[ages, 0, np.minimum(ages + 1, size - 1)], T[:, 1, 0] = fire, 1 - fire, 1
    R[1:, 1], R[-1] = 1, (4, 2)
    return rlzoo.MDPEnv(rlzoo.MDP.from_arrays(T, R, gamma=gamma, start=0))


def river_swim(size=20, gamma=0.99):
    """A little on the near bank, and much more for swimming against the current to the far one."""
    T, R, places = np.zeros((size, 2, size)), np.zeros((size, 2, size)), np.arange(size)
    T[places, 0, np.maximum(places - 1, 0)] = 1
    for move, chance in ((-1, 0.1), (0, 0.6), (1, 0.3)):
        T[places, 1, np.clip(places + move, 0, size - 1)] += chance
    T[-1, 1, -2:] = 0.7, 0.3
    R[0, 0, 0], R[-1, 1, -1] = 5, 10_000
    return rlzoo.MDPEnv(rlzoo.MDP.from_arrays(T, R, gamma=gamma, start=0))


def garnet(states=500, actions=10, branches=3, gamma=0.99, rewards=(0, 100), seed=0):
    """Each pair leads to a few random states, and pays a random amount."""
    rng, T = np.random.default_rng(seed), np.zeros((states, actions, states))
    for row in T.reshape(-1, states):
        row[rng.choice(states, branches, replace=False)] = rng.dirichlet(np.ones(branches))
    R = rng.uniform(*rewards, (states, actions))
    return rlzoo.MDPEnv(rlzoo.MDP.from_arrays(T, R, gamma=gamma))


def car_rental(cars=20, most=5):
    """Sutton and Barto's example 4.2, with each day's mean takings as its reward."""

    def lot(requests, returns):
        chances, rented = np.zeros((cars + 1, cars + 1)), np.zeros(cars + 1)
        for held in range(cars + 1):
            for hired, chance in enumerate(_lumped(requests, held)):
                rented[held] += chance * hired
                chances[held, held - hired :] += chance * _lumped(returns, cars - held + hired)
        return chances, rented

    (first, rented_first), (second, rented_second) = lot(3, 3), lot(4, 2)
    one, other, moved = np.indices((cars + 1, cars + 1, 2 * most + 1)).reshape(3, -1, 2 * most + 1)
    moved = moved - most
    a, b = np.clip(one - moved, 0, cars), np.clip(other + moved, 0, cars)
    T = (first[a][..., None] * second[b][..., None, :]).reshape(*a.shape, -1)
    R = 10 * (rented_first[a] + rented_second[b]) - 2 * abs(moved)
    legal = (moved <= one) & (-moved <= other)
    return rlzoo.MDPEnv(rlzoo.MDP.from_arrays(T, R, gamma=0.9, mask=legal))


def _lumped(mean, most):
    """A Poisson distribution, with its tail on `most`."""
    return np.append(stats.poisson.pmf(np.arange(most), mean), stats.poisson.sf(most - 1, mean))


def compiled(name, gamma=0.99, limit=1000, **options):
    """One of Gymnasium's problems, as rlzoo samples its table."""
    mdp = rlzoo.model(gym.make(name, **options), gamma)
    return gym.wrappers.TimeLimit(rlzoo.MDPEnv(mdp), limit)


def lake(size, seed, gamma=0.99):
    return compiled("FrozenLake-v1", gamma, desc=generate_random_map(size, 0.9, seed))


def problems(tracks: Path | None):
    """The fourteen on which the defaults were chosen. Two need track files from a folder."""
    track, maze, gambler = (partial(gym.make, f"{n}-v0") for n in ("Racetrack", "Maze", "Gambler"))
    found = {"barto-big": partial(track, track="barto-big")}
    if tracks:
        (course,), (bigger,) = (
            map(str, tracks.rglob(name)) for name in ("R-track.txt", "hansen-bigger.track")
        )
        found["R-track"] = partial(track, track=course, slip=0.2, max_speed=5)
        found["hansen-bigger"] = partial(track, track=bigger)
    return found | {
        "maze-61": partial(maze, size=61),
        "maze-31-slip": partial(maze, size=31, slip=0.2),
        "maze-41-exit": partial(maze, size=41, rewards="exit"),
        "gambler-0.55": partial(gambler, p_win=0.55),
        "gambler-200": partial(gambler, goal=200, start=37, p_win=0.45),
        "lake-16": partial(lake, 16, 0),
        "rainy-taxi": partial(compiled, "Taxi-v4", limit=200, is_rainy=True),
        "forest": forest,
        "river-swim": river_swim,
        "garnet": garnet,
        "car-rental": car_rental,
    }


def other_problems():
    """More, of other kinds and scales."""
    return {
        "windy-kings": partial(gym.make, "WindyGrid-v0", king_moves=True, random_wind=True),
        "jump-grid": partial(gym.make, "JumpGrid-v0"),
        "deep-sea": partial(gym.make, "DeepSea-v0", size=25),
        "frozen-lake": partial(gym.make, "FrozenLake-v1"),
        "cliff": partial(gym.make, "CliffWalking-v1"),
        "slippery-cliff": partial(compiled, "CliffWalking-v1", 1.0, is_slippery=True),
        "undiscounted-lake": partial(compiled, "FrozenLake8x8-v1", 1.0),
        "undiscounted-maze": partial(gym.make, "Maze-v0", size=21, rewards="exit", gamma=1.0),
        "blackjack": partial(gym.make, "Blackjack-v1"),
        "maze-25-exit": partial(gym.make, "Maze-v0", size=25, slip=0.3, rewards="exit"),
        "gambler-100": partial(gym.make, "Gambler-v0"),
        "gambler-64": partial(gym.make, "Gambler-v0", goal=64, start=20, p_win=0.3),
        "forest-30": partial(forest, 30, 0.98, 0.02),
        "garnet-tiny-pay": partial(garnet, 200, 4, 5, 0.95, (-1e-6, 2e-6), 7),
        "garnet-costs": partial(garnet, 50, 20, 2, 0.9, (-1e9, 0), 8),
    }
