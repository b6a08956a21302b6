"""The part of a model that a policy can reach, as one compact list of moves.

That is often a hundredth of the model, and stays in the cache while it is stepped many times.
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.planning.parts.policies import Rule, masked_action
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.pairs import Pairs, find_pair, row_of
from rlzoo.core.types import Floats, Ints


class Reach(NamedTuple):
    """Places are numbered as they are found. Place i has the moves `first[i]` to `first[i + 1]`.

    A place is a state or, from `n_states` on, a row that pairs share: a step is then two moves.
    """

    places: Ints
    rewards: Floats  # expected, on leaving each place
    first: Ints
    sources: Ints
    targets: Ints
    weights: Floats  # discounted probabilities


def reach(mdp: MDP, rule: Rule, origins: Ints, steps: int) -> Reach:
    """All that a rule does in so many steps from some states, which become the first places."""
    pairs = mdp.pairs
    n = mdp.n_states + pairs.shared * (len(pairs.outcomes.offsets) - 1)
    room = len(pairs.outcomes.rewards) + pairs.shared * rule.weights.size  # touched only if needed
    moves: Any = (np.empty(room, kind) for kind in (np.uint32, np.uint32, np.float64))
    found = Reach(np.empty(n, np.int64), np.zeros(n), np.zeros(n + 1, np.int64), *moves)
    found.places[: len(origins)] = origins
    numbers = np.zeros(n, np.uint32)
    numbers[origins] = 1 + np.arange(len(origins))
    terms = (mdp.gamma, len(origins), min(steps, n) * (1 + pairs.shared))
    count, state, action = search(pairs, rule, found, numbers, np.zeros(n, np.int64), *terms)
    if state >= 0:
        raise masked_action(mdp, state, action)
    first = np.maximum.accumulate(found.first[: count + 1])  # the farthest places have no moves
    moves = (column[: first[-1]] for column in found[3:])
    return Reach(found.places[:count], found.rewards[:count], first, *moves)


@kernel
def search(
    pairs: Pairs,
    rule: Rule,
    found: Reach,
    numbers: Ints,  # 1 + the number of each place that has been found
    latest: Ints,  # 1 + the last move to it, so that one place's moves there are merged
    gamma: float,
    count: int,
    depth: int,
) -> tuple[int, int, int]:
    """Breadth-first. Returns the number of places, and any state and masked action that it met."""
    offsets, probabilities, next_states, rewards, terminated = pairs.outcomes
    (actions, shares), (places, earnings, first, sources, targets, weights) = rule, found
    paid, n_states, shared = pairs.rewards, len(actions), len(pairs.rows) > 0
    source, size, level_end = 0, 0, count
    while source < count and depth > 0:
        place, earned, begun = places[source], 0.0, size
        for slot in range(actions.shape[1] if place < n_states else 1):
            row, share = place - n_states, 1.0
            if place < n_states:
                action, share = actions[place, slot], shares[place, slot]
                if share == 0:
                    continue
                pair = find_pair(pairs, place, action)
                row = row_of(pairs, pair) if pair >= 0 else -1
                if row < 0 or offsets[row] == offsets[row + 1]:
                    return count, place, action
                if shared:
                    earned += share * paid[pair]
            halfway = shared and place < n_states
            k, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
            while k < end:
                if halfway:
                    target, weight, k = np.uint32(n_states + row), share, end
                else:
                    target, weight = np.uint32(next_states[k]), share * probabilities[k]
                    earned += weight * rewards[k]
                    weight, k = 0.0 if terminated[k] else gamma * weight, k + np.uint64(1)
                if weight == 0:
                    continue
                if latest[target] > begun:
                    weights[latest[target] - 1] += weight
                    continue
                if numbers[target] == 0:
                    places[count] = target
                    numbers[target] = count = count + 1
                sources[size], targets[size] = source, numbers[target] - 1
                weights[size] = weight
                latest[target] = size = size + 1
        earnings[source], first[source + 1] = earned, size
        source += 1
        if source == level_end:
            level_end, depth = count, depth - 1
    return count, -1, -1
