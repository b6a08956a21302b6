"""A model rewritten for sweeping: states in a chosen order, one reward a row, no self-loops.

An action that stays put with probability p is taken again until it moves, which divides its
reward and its other probabilities by 1 − γp. The discount is multiplied into the probabilities,
and whatever a row's probabilities lack of 1 is its chance of ending.
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.planning.analysis.survey import Loops
from rlzoo.core.hints import prefetch
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes, frozen
from rlzoo.core.types import Floats, Ints


class Rows(NamedTuple):
    """Rows with one reward each. Indices are unsigned, which spares a test for negative ones."""

    rewards: Floats
    offsets: Ints  # uint64
    probabilities: Floats
    targets: Ints  # uint32

    @classmethod
    def empty(cls, n_rows: int, n_outcomes: int) -> "Rows":
        """Room for at most so many."""
        offsets, targets = np.zeros(n_rows + 1, np.uint64), np.empty(n_outcomes, np.uint32)
        return cls(np.empty(n_rows), offsets, np.empty(n_outcomes), targets)

    def frozen(self) -> "Rows":
        """Read-only views, like a model's own arrays, so that one compiled sweep serves both."""
        return Rows(*map(frozen, self))


class Packed(NamedTuple):
    """The rewritten model. A node is a state, or the states of one free loop."""

    rows: Rows
    first_rows: Ints  # node n has the rows from first_rows[n] to first_rows[n + 1]
    origins: Ints  # each row's pair in the model
    nodes: Ints  # each state's node; −1 if entering it counts as ending
    leaks: Floats  # each row's chance of ending, free of cancellation; empty with a discount
    blocks: Ints  # where runs of nodes begin: by turns, those that lead only back, and a cycle's
    stretch: float  # the most that a reward was multiplied by


def pack(mdp: MDP, rewards: Floats, order: Ints, loops: Loops | None = None) -> Packed:
    """Rewrite the states in `order`, with their rows of finite reward. Each loop is merged."""
    nodes = np.full(mdp.n_states, -1, np.int32)
    nodes[order] = np.arange(len(order))
    if loops is not None:
        labels = loops.labels
        members = order[labels[order] >= 0]
        leaders = np.full(mdp.n_states, len(order), np.int32)
        np.minimum.at(leaders, labels[members], nodes[members])
        nodes[members] = leaders[labels[members]]
        nodes[order] = np.unique(nodes[order], return_inverse=True)[1]
        order = order[np.argsort(nodes[order], kind="stable")]
    n_nodes = int(nodes.max()) + 1
    rows = Rows.empty(len(rewards), len(mdp.pairs.outcomes.rewards))
    first_rows, origins = np.zeros(n_nodes + 1, np.uint64), np.empty(len(rewards), np.int32)
    leaks = np.empty(len(rewards) if mdp.gamma == 1 else 0)
    furthest = np.empty(n_nodes, np.int64)  # that each node, or an earlier one, leads to
    packed = Packed(rows, first_rows, origins, nodes, leaks, furthest, 1.0)
    rest = np.zeros(mdp.n_states) if loops is None else loops.rest
    stretch = _pack(mdp.pairs.outcomes, mdp.pairs.first, mdp.gamma, rewards, rest, order, packed)
    n_rows = int(first_rows[-1])
    size = int(rows.offsets[n_rows])
    lengths = (n_rows, n_rows + 1, size, size)
    used: list[Any] = [array[:length] for array, length in zip(rows, lengths, strict=True)]
    blocks = np.flatnonzero(np.diff(furthest > np.arange(n_nodes), prepend=False))
    blocks[1::2] += 1
    blocks = np.concatenate(([0], blocks, [n_nodes]))
    kept = first_rows, origins[:n_rows], nodes, leaks[:n_rows], blocks
    return Packed(Rows(*used).frozen(), *kept, stretch)


@kernel
def _repeats(rows: Rows, row: np.uint64, reward: float, end: np.uint64) -> bool:
    """Whether the outcomes from this row's end to `end` are its own again, for no more reward."""
    k, middle = rows.offsets[row], rows.offsets[row + np.uint64(1)]
    length = middle - k
    if end - middle != length or reward > rows.rewards[row]:
        return False
    while (
        k < middle
        and rows.targets[k] == rows.targets[k + length]
        and rows.probabilities[k] == rows.probabilities[k + length]
    ):
        k += np.uint64(1)
    return k == middle


@kernel
def _prefetch_state(
    outcomes: Outcomes, rewards: Floats, first: Ints, later: int, sooner: int
) -> None:
    for state in range(later, later + 2):
        prefetch(outcomes.offsets, first[state])
        prefetch(rewards, first[state])
    begin = outcomes.offsets[first[sooner]]
    for k in range(begin, begin + 32, 8):
        prefetch(outcomes.probabilities, k)
        prefetch(outcomes.next_states, k)
    prefetch(outcomes.terminated, begin)


@kernel
def _pack(
    outcomes: Outcomes,
    first: Ints,
    gamma: float,
    rewards: Floats,
    rest: Floats,
    order: Ints,
    packed: Packed,
) -> float:
    rows, first_rows, origins, nodes, leaks, furthest, stretch = packed
    one = np.uint64(1)
    count = end = np.uint64(0)
    node, reach, best_ending = -1, -1, -np.inf
    for place in range(len(order)):
        state = order[place]
        if place + 12 < len(order):
            prefetch(first, order[place + 12])
            _prefetch_state(outcomes, rewards, first, order[place + 8], order[place + 4])
        if nodes[state] != node:
            node, best_ending = nodes[state], -np.inf
        for row in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            reward, begin, leaving, leak, stays = rewards[row], end, 0.0, 0.0, False
            if reward == -np.inf:
                continue
            for k in range(
                np.uint64(outcomes.offsets[row]), np.uint64(outcomes.offsets[row + one])
            ):
                target = -1 if outcomes.terminated[k] else nodes[np.uint32(outcomes.next_states[k])]
                if target == node:
                    stays = True
                else:
                    leaving += outcomes.probabilities[k]
                    if target >= 0:
                        rows.probabilities[end] = gamma * outcomes.probabilities[k]
                        rows.targets[end] = target
                        end, reach = end + one, max(reach, target)
                    else:
                        leak += outcomes.probabilities[k]
            if stays:
                moving = (1 - gamma) + gamma * leaving
                if moving > 0:
                    reward, leak, stretch = reward / moving, leak / moving, max(stretch, 1 / moving)
                    for k in range(begin, end):
                        rows.probabilities[k] /= moving
                elif reward == 0:
                    reward, leak = rest[state], 1.0
                else:  # a loop that costs is of no use
                    continue
            if begin == end:  # of the rows that just end, only the best matters
                if reward <= best_ending:
                    continue
                best_ending = reward
            elif count > first_rows[node] and _repeats(rows, count - one, reward, end):
                end = begin
                continue
            rows.rewards[count], origins[count] = reward, row
            if len(leaks):
                leaks[count] = leak
            count += one
            rows.offsets[count] = end
        first_rows[node + 1], furthest[node] = count, reach
    return stretch
