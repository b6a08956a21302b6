"""The models that the planning benchmark solves, as the arrays that every solver can take."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
from scipy import sparse

import rlzoo


class Arrays(NamedTuple):
    """T is (S·A, S) and R is (S, A). The end is a state that stays put with reward 0."""

    T: sparse.csr_array
    R: np.ndarray


def slippery_grid(size: int, walls: float = 0.1, seed: int = 0) -> Arrays:
    """−1 a move, 0.8 ahead and 0.1 to each side, and a goal in one corner."""
    free = np.random.default_rng(seed).random((size, size)) >= walls
    free[-2:, -2:] = True
    rows, columns = np.nonzero(free)
    n = len(rows)
    number = np.full((size + 2, size + 2), -1, np.int32)
    number[rows + 1, columns + 1] = np.arange(n)
    steps = [(-1, 0), (0, 1), (1, 0), (0, -1)]
    moves = np.stack([number[rows + 1 + i, columns + 1 + j] for i, j in steps], axis=1)
    moves = np.where(moves < 0, np.arange(n, dtype=np.int32)[:, None], moves)
    moves[-1] = n - 1
    targets = moves[:, (np.arange(4)[:, None] + [0, 1, 3]) % 4].ravel()
    offsets = np.arange(0, 12 * n + 1, 3, dtype=np.int32)
    T = sparse.csr_array((np.tile([0.8, 0.1, 0.1], 4 * n), targets, offsets), (4 * n, n))
    T.sum_duplicates()
    R = np.full((n, 4), -1.0)
    R[-1] = 0
    return Arrays(T, R)


def racetrack(**options: object) -> Arrays:
    """A track's model, whose finish is already such a state."""
    mdp = rlzoo.model(gym.make("Racetrack-v0", **options))
    offsets, p, targets, rewards, _ = mdp.outcomes
    shape = (mdp.mask.size, mdp.n_states)
    T = sparse.csr_array((p.copy(), targets.copy(), offsets.astype(np.int32)), shape)
    T.sum_duplicates()
    return Arrays(T, np.add.reduceat(p * rewards, offsets[:-1]).reshape(mdp.mask.shape))


def random_model(n: int, n_actions: int, successors: int, seed: int = 0) -> Arrays:
    """Uniform successors, probabilities and rewards."""
    rng = np.random.default_rng(seed)
    p = rng.random((n * n_actions, successors))
    p /= p.sum(axis=1, keepdims=True)
    offsets = np.arange(0, p.size + 1, successors, dtype=np.int32)
    T = sparse.csr_array(
        (p.ravel(), rng.integers(n, size=p.size, dtype=np.int32), offsets), (len(p), n)
    )
    T.sum_duplicates()
    return Arrays(T, rng.random((n, n_actions)))


def shuffled(model: Arrays, seed: int = 0) -> Arrays:
    """The same model with its states numbered at random."""
    n, n_actions = model.R.shape
    order = np.random.default_rng(seed).permutation(n)
    T = model.T[(order[:, None] * n_actions + np.arange(n_actions)).ravel()][:, order]
    T.sort_indices()
    return Arrays(T, model.R[order])
