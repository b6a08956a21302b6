"""The maximum-likelihood model of the transitions seen so far. It stores only those.

Each state and action has its mean reward and a list of links to the states that it has led to;
what their probabilities leave over is the chance that the episode ends. Each link is also on a
second list, of the links that enter its next state, which gives the predecessors.

A step of duration d counts as γ^(d − 1) of an arrival, so γ Σ T̂ V stays the discounted value.
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition, overtime
from rlzoo.core.types import Floats, Ints

END = 0  # link 0 stays blank, so a fresh list is empty
_PAIR = np.dtype([("reward", "f8"), ("tries", "i8"), ("first", "u4")])
_LINK = np.dtype(
    [
        ("probability", "f8"),
        ("state", "u4"),
        ("next_state", "u4"),
        ("sibling", "u4"),  # the next link of the same state and action
        ("neighbour", "u4"),  # the next link into the same next state
    ]
)


class LearnedModel(NamedTuple):
    """Linked lists in flat arrays."""

    pairs: np.ndarray  # (S, A): mean reward, number of tries, first link
    links: np.ndarray
    first_entrance: Ints  # by state: a link that enters it
    size: Ints  # the number of links in use, with END

    @classmethod
    def empty(cls, n_states: int, n_actions: int) -> "LearnedModel":
        """Before any experience."""
        lists = np.zeros(256, _LINK), np.zeros(n_states, np.uint32)
        return cls(np.zeros((n_states, n_actions), _PAIR), *lists, np.ones(1, np.int64))

    def grown(self) -> "LearnedModel":
        """With room for twice as many links."""
        room = checks.integer("the number of learned links", 2 * len(self.links), 0, 2**32)
        checks.memory(24 * room, f"a model of {room:,} links", "train for fewer steps")
        return self._replace(links=np.append(self.links, np.zeros_like(self.links)))

    def renumbered(self, states: Ints, actions: Ints) -> "LearnedModel":
        """For a problem whose states and actions had these numbers, or −1.

        A pair that has led to a state which is gone counts as untried.
        """
        new = self.empty(len(states), len(actions))._replace(links=np.zeros_like(self.links))
        numbers = np.full(len(self.pairs), -1)
        numbers[states[states >= 0]] = np.flatnonzero(states >= 0)
        _copy_pairs(self, new, states, actions, numbers)
        return new

    def is_sound(self) -> bool:
        """Whether the kernels would stay inside the arrays, and reach the end of each list."""
        size, n_states = self.size[0], len(self.pairs)
        if not 0 < size < len(self.links) or self.pairs["tries"].min() < 0:
            return False
        if any(self.links[END].item()):
            return False
        links = self.links[1:size]
        bounds: list[tuple[Any, Any]] = [
            (self.pairs["first"], size),
            (self.first_entrance, size),
            (links["next_state"], n_states),
            (links["state"], n_states),
            (links["sibling"], np.arange(1, size)),
            (links["neighbour"], np.arange(1, size)),
        ]
        return all((indices < limit).all() for indices, limit in bounds)

    def successors(self, state: int, action: int) -> dict[int, float]:
        """The estimated probability of each next state in which the episode goes on."""
        found, link = {}, self.pairs[state, action]["first"]
        while link != END:
            probability, _, next_state, link, _ = self.links[link].item()
            found[next_state] = probability
        return found


@kernel
def record(
    model: LearnedModel, step: Transition, gamma: float | None = None, memory: float = np.inf
) -> None:
    """Add one transition to the running means. It has a weight of at least 1 / `memory`."""
    arrival = 1.0
    if gamma is not None:
        arrival = overtime(step, gamma)
    elif step.duration != 1.0:
        raise ValueError("this learner's model has no durations; use another learner")
    pair = model.pairs[step.state, step.action]
    pair["tries"] += 1
    share = 1.0 / min(pair["tries"], memory)
    pair["reward"] += share * (step.reward - pair["reward"])
    listed, index = step.terminated, pair["first"]
    while index != END:
        link = model.links[index]
        happened = (link["next_state"] == step.next_state) & (not step.terminated)
        link["probability"] += share * (happened * arrival - link["probability"])
        listed, index = listed | happened, link["sibling"]
    if not listed:
        _link(model, pair, step.state, step.next_state, share * arrival)


@kernel
def _link(model: LearnedModel, pair: Any, state: int, next_state: int, probability: float) -> None:
    new = model.size[0]
    link = model.links[new]
    link["probability"], link["state"], link["next_state"] = probability, state, next_state
    link["sibling"], link["neighbour"] = pair["first"], model.first_entrance[next_state]
    pair["first"] = new
    model.first_entrance[next_state], model.size[0] = new, new + 1


@kernel
def _copy_pairs(
    old: LearnedModel, new: LearnedModel, states: Ints, actions: Ints, numbers: Ints
) -> None:
    for state in range(len(states)):
        for action in range(len(actions)):
            if states[state] < 0 or actions[action] < 0:
                continue
            source, pair = old.pairs[states[state], actions[action]], new.pairs[state, action]
            index = source["first"]
            while index != END and numbers[old.links[index]["next_state"]] >= 0:
                index = old.links[index]["sibling"]
            if index == END:
                pair["reward"], pair["tries"], index = (
                    source["reward"],
                    source["tries"],
                    source["first"],
                )
                while index != END:
                    link = old.links[index]
                    _link(new, pair, state, numbers[link["next_state"]], link["probability"])
                    index = link["sibling"]


@kernel
def estimated_return(model: LearnedModel, pair: Any, gamma: float, values: Floats) -> float:
    """R̂(s,a) + γ Σ T̂(s,a,s′) V(s′), for one of `model.pairs`."""
    future, index = 0.0, pair["first"]
    while True:
        for _ in range(2):  # END adds nothing and leads to itself, so short lists need no jump
            link = model.links[index]
            future += link["probability"] * values[link["next_state"]]
            index = link["sibling"]
        if index == END:
            break
    return pair["reward"] + gamma * future


@kernel
def sample_next_state(model: LearnedModel, pair: Any, uniform: float) -> int:
    """The next state that a number from [0, 1) selects, or −1 if the episode ends."""
    index = pair["first"]
    while index != END:
        link = model.links[index]
        uniform -= link["probability"]
        if uniform < 0.0:
            return np.int64(link["next_state"])  # type: ignore[return-value]
        index = link["sibling"]
    return -1


@kernel
def is_full(model: LearnedModel) -> bool:
    """Whether the next transition might find no room."""
    return model.size[0] == len(model.links)
