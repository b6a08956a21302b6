"""What a model's graph tells without arithmetic: who can end, and who can go round for ever.

The end of an episode is one more node, numbered S. Each pair must have a row of its own.
"""

from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.models.outcomes import Outcomes, frozen
from rlzoo.core.models.pairs import Pairs
from rlzoo.core.types import Bools, Ints


class Edges(NamedTuple):
    """Moves between different states: each is made by a row, from its state to a target."""

    rows: Ints
    sources: Ints
    targets: Ints


def moves(pairs: Pairs, allowed: Bools, likeliest: bool = False) -> Edges:
    """The moves that the allowed pairs can make, or only the likeliest of each."""
    room = len(allowed) if likeliest else len(pairs.outcomes.rewards)
    edges = Edges(*(np.empty(room, np.int32) for _ in Edges._fields))
    count = _list_edges(pairs.outcomes, pairs.first, frozen(allowed), likeliest, edges)
    return Edges(*(column[:count] for column in edges))


def search_back(sources: Ints, targets: Ints, n: int, seeds: Ints) -> tuple[Ints, Ints]:
    """Search breadth first against the edges, from the end and from some other seeds.

    Returns the nodes in the order found, seeds first, and for every node the edge by which it
    was found: −1 for a seed, and −2 if it was not.
    """
    order, via = np.empty(n + 1, np.int32), np.full(n + 1, -2, np.int32)
    order[0], order[1 : len(seeds) + 1] = n, seeds
    via[order[: len(seeds) + 1]] = -1
    count = _search(sources, *_by_target(targets, n), order, len(seeds) + 1, via)
    return order[1:count], via[:n]


def nearest_first(pairs: Pairs, allowed: Bools, seeds: Ints) -> Ints:
    """The states that allowed rows can take to the end or to a seed, the nearest first.

    Likely moves are followed before the others: values flow along them, and they are few.
    """
    n = pairs.n_states
    order, via = search_back(*moves(pairs, allowed, True)[1:], n, seeds)
    if len(order) < n:
        rest = allowed & pairs.spread(via == -2)
        order, _ = search_back(*moves(pairs, rest)[1:], n, order)
    return order


def surely_ending(pairs: Pairs, allowed: Bools, seeds: Ints) -> Ints:
    """Like `nearest_first`, for arriving with probability 1. Disallows the rows that risk it."""
    order = nearest_first(pairs, allowed, seeds)
    if len(order) < pairs.n_states:
        edges, before = moves(pairs, allowed), pairs.n_states
        while len(order) < before:
            lost = np.ones(pairs.n_states, np.bool_)
            lost[order] = False
            allowed &= pairs.spread(~lost)
            _prune(pairs, edges, allowed, spared=np.append(seeds, pairs.n_states))
            before, order = len(order), nearest_first(pairs, allowed, seeds)
    return order


def end_components(pairs: Pairs, allowed: Bools) -> tuple[Ints, Bools]:
    """The largest sets of states in which allowed rows can go everywhere and never leave.

    Returns a label for each state, −1 outside them all, and the rows that stay inside.
    """
    n, inside = pairs.n_states, allowed.copy()
    edges = moves(pairs, allowed)
    leaving = edges.rows[edges.targets == n]
    while True:
        inside[leaving] = False
        if len(leaving) < len(edges.rows):
            _prune(pairs, edges, inside, spared=np.empty(0, np.int32))
        if not inside.any():
            return np.full(n, -1, np.int32), inside
        kept = inside[edges.rows]
        edges = Edges(*(column[kept] for column in edges))
        offsets = np.append(0, np.cumsum(np.bincount(edges.sources, minlength=n)))
        labels = _components(offsets, frozen(edges.targets)) if kept.any() else np.arange(n)
        leaving = edges.rows[labels[edges.sources] != labels[edges.targets]]
        if not len(leaving):
            members = pairs.some(inside)
            found = np.full(n, -1, np.int32)
            found[members] = labels[members]
            return found, inside


def components_in_turn(pairs: Pairs, order: Ints) -> Ints:
    """The same states, with each strongly connected component after those that it leads to."""
    labels = _components(pairs.outcomes.offsets[pairs.first], pairs.outcomes.next_states)
    keys = labels[order].astype(np.int64) << 32 | np.arange(len(order))  # quicker than argsort
    return order[np.sort(keys) & 0xFFFFFFFF]


def _components(offsets: Ints, targets: Ints) -> Ints:
    """A label for each node, shared by those that can reach each other. No edge leads higher."""
    n = len(offsets) - 1
    labels, path, waiting = np.zeros(n, np.int32), np.empty((n, 2), np.int64), np.empty(n, np.int32)
    _label(offsets, targets, labels, path, waiting)
    return np.subtract(2**31 - 1, labels, out=labels)


def _prune(pairs: Pairs, edges: Edges, allowed: Bools, spared: Ints) -> None:
    """Disallow each row that may enter a state with no move left, until there is none."""
    n = pairs.n_states
    left = np.zeros(n + 1, np.int32)
    left[spared] = 1
    _cascade(edges, *_by_target(edges.targets, n), allowed, left, np.empty(n + 1, np.int32))


def _by_target(targets: Ints, n: int) -> tuple[Ints, Ints]:
    """Linked lists of the edges into each node: the first of each, and each edge's next."""
    first, following = np.full(n + 1, -1, np.int32), np.empty(len(targets), np.int32)
    _link(targets, first, following)
    return first, following


@kernel
def _list_edges(
    outcomes: Outcomes, first: Ints, allowed: Bools, likeliest: bool, edges: Edges
) -> int:
    count, one, n_states = np.uint64(0), np.uint64(1), len(first) - 1
    for state in range(n_states):
        for row in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            if not allowed[row]:
                continue
            top, slot = 0.0, count
            for k in range(
                np.uint64(outcomes.offsets[row]), np.uint64(outcomes.offsets[row + one])
            ):
                target = n_states if outcomes.terminated[k] else outcomes.next_states[k]
                if target != state and outcomes.probabilities[k] > top:
                    edges.rows[slot], edges.sources[slot], edges.targets[slot] = row, state, target
                    count = slot + one
                    if likeliest:
                        top = outcomes.probabilities[k]
                    else:
                        slot = count
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _link(targets: Ints, first: Ints, following: Ints) -> None:
    for edge in range(len(targets)):
        target = np.uint32(targets[edge])
        following[edge], first[target] = first[target], edge


@kernel
def _search(sources: Ints, first: Ints, following: Ints, order: Ints, count: int, via: Ints) -> int:
    done = 0
    while done < count:
        edge = first[order[done]]
        while edge >= 0:
            source = np.uint32(sources[np.uint32(edge)])
            if via[source] == -2:
                via[source], order[count] = edge, source
                count += 1
            edge = following[np.uint32(edge)]
        done += 1
    return count


@kernel
def _cascade(
    edges: Edges, first: Ints, following: Ints, allowed: Bools, left: Ints, stack: Ints
) -> None:
    top, last = 0, -1
    for edge in range(len(edges.rows)):
        row = edges.rows[edge]
        left[np.uint32(edges.sources[edge])] += allowed[np.uint32(row)] & (row != last)
        last = row
    for node in range(len(left)):
        stack[top] = node
        top += left[node] == 0
    while top:
        top -= 1
        edge = first[stack[top]]
        while edge >= 0:
            if allowed[edges.rows[edge]]:
                allowed[edges.rows[edge]] = False
                source = edges.sources[edge]
                left[source] -= 1
                if left[source] == 0:
                    stack[top] = source
                    top += 1
            edge = following[edge]


@kernel
def _label(offsets: Ints, targets: Ints, ranks: Ints, path: Ints, waiting: Ints) -> None:
    """Search depth first (Tarjan, 1972). A node's rank is the earliest that it is known to reach,
    and at last its component's, which count down from far above those."""
    label, rank, n_waiting = 2**31 - 1, 0, 0
    for root in range(len(ranks)):
        if ranks[root]:
            continue
        depth, rank, node, k = 0, rank + 1, root, offsets[root]
        low = ranks[node] = rank
        while depth >= 0:
            if k < offsets[node + 1]:
                target = targets[k]
                if ranks[target]:
                    low, k = min(low, ranks[target]), k + 1
                else:  # the same edge is looked at again on the way back
                    path[depth, 0], path[depth, 1] = k, np.int64(node) << 32 | np.int64(low)
                    depth, rank, node, k = depth + 1, rank + 1, target, offsets[target]
                    low = ranks[node] = rank
                continue
            if low == ranks[node]:
                while n_waiting and ranks[waiting[n_waiting - 1]] >= low:
                    n_waiting -= 1
                    ranks[waiting[n_waiting]] = label
                ranks[node], label = label, label - 1
            else:
                ranks[node], waiting[n_waiting], n_waiting = low, node, n_waiting + 1
            depth -= 1
            k, node, low = path[depth, 0], path[depth, 1] >> 32, path[depth, 1] & 0xFFFFFFFF
