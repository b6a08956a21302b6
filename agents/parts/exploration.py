"""How a learner chooses among the legal actions, given a row of values.

ε-greedy: with probability ε any action, otherwise a best one, with ties broken at random.
Boltzmann: Pr(a) ∝ exp(Q(a) / T).
Optimistic: ε-greedy in Q(a) + m(a), with the margins m of errors.py.

Each may fade, state by state: after n updates there, ε or T is multiplied by τ / (τ + n). Play
then becomes greedy in the limit, and yet never stops exploring, as on-policy learners need.
"""

import math
from typing import NamedTuple

import numpy as np

from rlzoo.core import checks
from rlzoo.core.hints import larger, pick, short_loop
from rlzoo.core.kernel import kernel
from rlzoo.core.stream import Stream, below, uniform
from rlzoo.core.types import Bools, Floats, Ints

RULES = ("optimistic", "epsilon-greedy", "boltzmann", "greedy")


class Exploration(NamedTuple):
    """Boltzmann's rule if `temperature` is above 0, or else ε-greedy. `decay` is 1/τ."""

    epsilon: float
    temperature: float
    decay: float = 0.0

    @classmethod
    def of(
        cls, exploration: str, epsilon: float, temperature: float, tau: float | None = None
    ) -> "Exploration":
        """From a user's settings."""
        checks.choice("exploration", exploration, RULES)
        temperature = checks.positive("temperature", temperature)
        epsilon = checks.probability("epsilon", epsilon)
        return cls(
            epsilon if exploration in ("optimistic", "epsilon-greedy") else 0.0,
            temperature if exploration == "boltzmann" else 0.0,
            0.0 if tau is None else 1 / checks.positive("exploration_tau", tau),
        )


@kernel
def faded(rule: Exploration, updates: Ints) -> Exploration:
    """The rule in a state whose actions have had these numbers of updates."""
    if not rule.decay > 0.0:
        return rule
    n = 0
    for action in range(len(updates)):
        short_loop()
        n += updates[action]
    share = 1.0 / (1.0 + n * rule.decay)
    return Exploration(rule.epsilon * share, rule.temperature * share, 0.0)


@kernel
def choose(rule: Exploration, values: Floats, legal: Bools, stream: Stream) -> int:
    """An action, by the exploration rule."""
    if rule.temperature > 0.0:
        return _boltzmann(values, legal, rule.temperature, stream)
    if uniform(stream) < rule.epsilon:
        return any_legal(values, legal, stream)
    return any_best(values, legal, stream)


@kernel
def any_legal(values: Floats, legal: Bools, stream: Stream) -> int:
    """A legal action, whatever its value."""
    action = below(stream, len(values))
    return action if legal[np.uint64(action)] else _any_from(-np.inf, values, legal, stream)


@kernel
def expected(rule: Exploration, values: Floats, legal: Bools) -> float:
    """Σ Pr(a) Q(a), where Pr is how `choose` chooses."""
    best, total, weights = largest(values, legal), 0.0, 0.0
    if rule.temperature > 0.0:
        for action in range(len(values)):
            short_loop()
            if legal[action]:
                weight = math.exp((values[action] - best) / rule.temperature)
                total, weights = total + weight * values[action], weights + weight
        return total / weights
    for action in range(len(values)):
        short_loop()
        if legal[action]:
            total, weights = total + values[action], weights + 1.0
    return best + rule.epsilon * (total / weights - best)


@kernel
def any_best(values: Floats, legal: Bools, stream: Stream) -> int:
    """A legal action of the best value, with ties broken at random."""
    best, first, last = (values[0], 0, 0) if legal[0] else (-np.inf, -1, 0)
    for action in range(1, len(values)):
        short_loop()
        if legal[action]:
            short_loop()
            value = values[action]
            first, last = pick(value > best, action, first), pick(value >= best, action, last)
            best = larger(best, value)
    return last if first == last else _any_from(best, values, legal, stream)


@kernel
def largest(values: Floats, legal: Bools) -> float:
    """The best value of a legal action."""
    best = values[0] if legal[0] else -np.inf
    for action in range(1, len(values)):
        short_loop()
        if legal[action]:
            short_loop()
            best = larger(best, values[action])
    return best


@kernel
def _any_from(floor: float, values: Floats, legal: Bools, stream: Stream) -> int:
    """One of the legal actions worth at least `floor`, each equally likely."""
    count = chosen = 0
    for action in range(len(values)):
        short_loop()
        count += legal[action] & (not values[action] < floor)
    skip = below(stream, count)
    for action in range(len(values) - 1):
        short_loop()
        skip -= legal[action] & (not values[action] < floor)
        chosen += skip >= 0
    return chosen


@kernel(inline=False)
def _boltzmann(values: Floats, legal: Bools, temperature: float, stream: Stream) -> int:
    best, total, chosen = largest(values, legal), 0.0, 0
    for action in range(len(values)):
        short_loop()
        if legal[action]:
            weight = math.exp((values[action] - best) / temperature)  # at most 1: no overflow
            total += weight
            if uniform(stream) * total <= weight and weight > 0.0:
                chosen = action
    return chosen
