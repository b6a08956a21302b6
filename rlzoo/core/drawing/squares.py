"""`Squares`: where a model's states lie on a map, if they do, and which way its actions go."""

import itertools
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.models.labels import RowLabels
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Bools, Floats, Ints

WALL, FLOOR, GOAL, PIT = range(4)
MARKED_UP_TO = 32  # squares a side, beyond which nothing written on them can be read

_WAYS = {
    (-1, 0): "up north u n ↑ ^",
    (0, 1): "right east r e → >",
    (1, 0): "down south d s ↓ v",
    (0, -1): "left west l w ← <",
    (-1, 1): "upright northeast ne ↗",
    (1, 1): "downright southeast se ↘",
    (1, -1): "downleft southwest sw ↙",
    (-1, -1): "upleft northwest nw ↖",
}
_NAMED = {word: way for way, words in _WAYS.items() for word in words.split()}
_TURNS = [
    np.eye(2, dtype=np.int64)[order] * signs
    for order in ([0, 1], [1, 0])
    for signs in itertools.product((1, -1), repeat=2)
]
_SAMPLE = 150  # states, whose outcomes show which way the actions go
_OUTCOMES = 100_000  # the most in that sample
_ENDS_TOLD_APART = 5000


class Squares(NamedTuple):
    """A map of a model.

    Attributes:
        kinds: Whether each square is wall, floor, goal or pit.
        places: Each state's row and column; −1 for one that is not on the map.
        moves: How far each action means to go, down and across; (0, 0) if it is no move.
        actions: Their names.
        marks: Text on squares, such as what a goal pays.
        axes: For the rows and for the columns, their name and the coordinate of each.
        fences: The squares that have a wall along their right edge.
        part: Which part of the model this is, if not all.
    """

    kinds: Ints
    places: Ints
    moves: Ints
    actions: Sequence[Hashable]
    marks: Mapping[tuple[int, int], str] = {}
    axes: tuple[tuple[str, range], tuple[str, range]] | None = None
    fences: Sequence[tuple[int, int]] = ()
    part: str = ""

    @property
    def walked(self) -> Bools:
        """The states that are on the floor."""
        return (self.places[:, 0] >= 0) & (self.kinds[tuple(self.places.T)] == FLOOR)


def named_moves(actions: Sequence[Hashable]) -> Ints:
    """The way that each action's name says, such as "up", "move_left" or "NE"; or (0, 0)."""
    words = (re.sub(r"^(move|go|step|walk|drive)|[\s_-]", "", str(a).lower()) for a in actions)
    return np.array([_NAMED.get(word, (0, 0)) for word in words])


def pairs_of(mdp: MDP) -> tuple[Ints, list[Any]] | None:
    """The states that are labelled by pairs, and those pairs, if all are but for terminal ones."""
    labels = mdp.state_labels
    if isinstance(labels, range) or (isinstance(labels, RowLabels) and labels.array.shape[1] != 2):
        return None
    labels = list(labels)
    paired = np.array([isinstance(label, tuple) and len(label) == 2 for label in labels])
    if not paired.any() or not (paired | mdp.terminal).all():
        return None
    return np.flatnonzero(paired), list(itertools.compress(labels, paired))


def axis_names(pair: Any, otherwise: tuple[str, str]) -> tuple[str, str]:
    """The fields of a named tuple."""
    return getattr(pair, "_fields", otherwise)


def squares_of(mdp: MDP) -> Squares | None:
    """The map of a model whose states are pairs of whole numbers, and whose actions are moves.

    The pairs are (row, column), unless actions with names like "up" show them to be (x, y).
    """
    if (found := pairs_of(mdp)) is None or mdp.n_actions > 32:
        return None
    states, pairs = found
    if not all(isinstance(part, int | np.integer) for pair in pairs for part in pair):
        return None
    points, on_map = np.zeros((mdp.n_states, 2)), np.zeros(mdp.n_states, np.bool_)
    points[states], on_map[states] = pairs, True
    if np.prod(np.ptp(points[states], axis=0) + 1) > 1000 + 50 * len(states):
        return None
    moves, (drifts, local, usual) = named_moves(mdp.action_labels), _survey(mdp, points, on_map)
    if moves.any(axis=0).all():
        turn = max(_TURNS, key=lambda turn: np.sum(moves * (drifts @ turn.T)))
    else:
        longest = np.abs(drifts).max(axis=1, keepdims=True)
        turn, moves = _TURNS[0], (np.sign(drifts) * (abs(drifts) > 0.5 * longest)).astype(np.int64)
        moves *= longest > 0.15
        if local < 0.7 or len({*map(tuple, moves.tolist())} - {(0, 0)}) < 4:
            return None
    turned = points.astype(np.int64) @ turn.T
    low, high = turned[states].min(axis=0), turned[states].max(axis=0)
    places = np.where(on_map[:, None], turned - low, -1)
    names = axis_names(pairs[0], ("row", "column") if turn[0, 0] else ("x", "y"))
    rows, columns = (
        (names[abs(way).argmax()], range(sign * first, sign * (last + 1), sign))
        for way, sign, first, last in zip(turn, turn.sum(axis=1), low, high, strict=True)
    )
    kinds, marks = ground(mdp, places, usual)
    return Squares(kinds, places, moves, mdp.action_labels, marks, (rows, columns))


def ground(mdp: MDP, places: Ints, usual: float) -> tuple[Ints, dict[tuple[int, int], str]]:
    """The kind of each square, and what the terminal ones pay.

    One is a pit if entering it pays less than the `usual` move, or as little where moves are free.
    """
    on_map = np.flatnonzero(places[:, 0] >= 0)
    states = np.full(places.max(axis=0) + 1, -1)
    states[tuple(places[on_map].T)] = on_map
    kinds, marks = np.where(states < 0, WALL, FLOOR), {}
    ends = on_map[mdp.terminal[on_map]]
    kinds[tuple(places[ends].T)] = PIT
    for end in ends[-_ENDS_TOLD_APART:].tolist():
        row, column = square = tuple(places[end].tolist())
        near = states[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        paid = _entry(mdp, end, near[near >= 0].tolist())
        if paid is None:
            kinds[square] = WALL
        elif paid > usual or paid == usual < 0:
            kinds[square] = GOAL
        if paid is not None and max(kinds.shape) <= MARKED_UP_TO:
            marks[row, column] = "G" if paid == usual < 0 else f"{paid:+.4g}" if paid else "0"
    return kinds, marks


def _entry(mdp: MDP, end: int, neighbours: list[int]) -> float | None:
    """What entering a terminal state pays, if it can be entered from beside it."""
    for state in (state for state in neighbours if not mdp.terminal[state]):
        for action in np.flatnonzero(mdp.mask[state]).tolist():
            for _, target, reward, _ in mdp.transitions(state, action):
                if target == end:
                    return reward
    return None


def _survey(mdp: MDP, points: Floats, on_map: Bools) -> tuple[Floats, float, float]:
    """Each action's mean step, the share of moves that end next door, and their usual reward."""
    live = np.flatnonzero(on_map & ~mdp.terminal)
    affordable = max(5, _OUTCOMES // (mdp.n_actions * mdp.widest))
    sample = np.random.default_rng(0).permutation(live)[: min(_SAMPLE, affordable)]
    drifts, local, rewards = np.zeros((mdp.n_actions, 2)), 0.0, []
    for at, action in np.argwhere(mdp.mask[sample]).tolist():
        state = int(sample[at])
        chances, targets, paid, ended = map(
            np.array, zip(*mdp.transitions(state, action), strict=True)
        )
        steps = (points[targets] - points[state]) * on_map[targets, None]
        near = chances * (abs(steps).max(axis=1) <= 1)
        drifts[action] += near @ steps
        local += near.sum()
        rewards += paid[~ended].tolist()
    tried = mdp.mask[sample].sum(axis=0)
    usual = float(np.median(rewards)) if rewards else 0.0
    return drifts / np.maximum(tried, 1)[:, None], local / max(tried.sum(), 1), usual
