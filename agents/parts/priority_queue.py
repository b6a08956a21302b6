"""A queue of states by priority: a binary heap that knows where each state sits in it."""

from typing import NamedTuple

import numpy as np

from rlzoo.core.hints import larger, pick
from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints


class PriorityQueue(NamedTuple):
    """The heap fills places 1 to `size[0]`, and the children of place i are 2i and 2i + 1."""

    states: Ints  # by place
    priorities: Floats  # by place; place 0 stays at 0, the priority of a state that is not queued
    places: Ints  # by state
    size: Ints

    @classmethod
    def empty(cls, n_states: int) -> "PriorityQueue":
        """With room for every state."""
        states, places = np.zeros(n_states + 1, np.uint32), np.zeros(n_states, np.uint32)
        return cls(states, np.zeros(n_states + 1), places, np.zeros(1, np.int64))


@kernel
def promote(queue: PriorityQueue, state: int, priority: float, threshold: float = 0.0) -> None:
    """priority(s) ← max(priority(s), `priority`), if that is above a threshold."""
    place: int = np.int64(queue.places[state])  # type: ignore[assignment]
    if priority > larger(threshold, queue.priorities[np.uint64(place)]):
        queue.size[0] = size = queue.size[0] + (place == 0)
        _rise(queue, pick(place == 0, size, place), state, priority)


@kernel
def pop(queue: PriorityQueue) -> int:
    """Take out a state of the highest priority. The queue must not be empty."""
    states, priorities, places, size = queue
    top, last = states[1], size[0]
    size[0] = last - 1
    hole = 1
    while 2 * hole < last:  # the hole sinks to the bottom, and the last state rises from there
        left = np.uint64(2 * hole)  # unsigned, to spare Numba the test for an index from the end
        child = left + np.uint64(priorities[left + np.uint64(1)] > priorities[left])
        _put(queue, hole, states[child], priorities[child])
        hole = np.int64(child)  # type: ignore[assignment]
    if hole != last:
        _rise(queue, hole, states[last], priorities[last])
    places[top] = 0
    return np.int64(top)  # type: ignore[return-value]


@kernel
def _rise(queue: PriorityQueue, place: int, state: int, priority: float) -> None:
    while place > 1:
        parent = np.uint64(place >> 1)
        if queue.priorities[parent] >= priority:
            break
        _put(queue, place, queue.states[parent], queue.priorities[parent])
        place >>= 1
    _put(queue, place, state, priority)


@kernel
def _put(queue: PriorityQueue, place: int, state: int, priority: float) -> None:
    at = np.uint64(place)
    queue.states[at], queue.priorities[at], queue.places[state] = state, priority, place
