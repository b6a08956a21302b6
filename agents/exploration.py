"""How a learner chooses among the legal actions, given a row of values.

ε-greedy: with probability ε any action, otherwise a best one, with ties broken at random.
Boltzmann: Pr(a) ∝ exp(Q(a) / T).
"""

import math
from typing import NamedTuple

import numpy as np

from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.stream import Stream, below, uniform
from rlzoo.core.types import Bools, Floats


class Exploration(NamedTuple):
    """Boltzmann's rule if `temperature` is above 0, or else ε-greedy."""

    epsilon: float
    temperature: float

    @classmethod
    def of(cls, exploration: str, epsilon: float, temperature: float) -> "Exploration":
        """From a user's settings."""
        checks.choice("exploration", exploration, ("epsilon-greedy", "boltzmann"))
        temperature = checks.positive("temperature", temperature)
        epsilon = checks.probability("epsilon", epsilon)
        return cls(0.0, temperature) if exploration == "boltzmann" else cls(epsilon, 0.0)


@kernel
def choose(rule: Exploration, values: Floats, legal: Bools, stream: Stream) -> int:
    """An action, by the exploration rule."""
    if rule.temperature > 0.0:
        return _boltzmann(values, legal, rule.temperature, stream)
    floor = -np.inf if uniform(stream) < rule.epsilon else largest(values, legal)
    return _any_from(floor, values, legal, stream)


@kernel
def largest(values: Floats, legal: Bools) -> float:
    """The best value of a legal action."""
    best = -np.inf
    for action in range(len(values)):
        value = values[action] if legal[action] else -np.inf
        best = value if value > best else best
    return best


@kernel
def _any_from(floor: float, values: Floats, legal: Bools, stream: Stream) -> int:
    """One of the legal actions worth at least `floor`, each equally likely."""
    count = last = 0
    for action in range(len(values)):
        fits = legal[action] & (not values[action] < floor)
        count += fits
        last = action if fits else last
    if count > 1:
        skip = below(stream, count)
        for action in range(len(values)):
            skip -= legal[action] & (not values[action] < floor)
            if skip < 0:
                return action
    return last


@kernel(inline=False)
def _boltzmann(values: Floats, legal: Bools, temperature: float, stream: Stream) -> int:
    best, total, chosen = largest(values, legal), 0.0, 0
    for action in range(len(values)):
        if legal[action]:
            weight = math.exp((values[action] - best) / temperature)  # at most 1: no overflow
            total += weight
            if uniform(stream) * total <= weight and weight > 0.0:
                chosen = action
    return chosen
