"""Thompson sampling: draw a mean for each arm from what is believed, and pull the best (1933).

Rewards are taken as normal, with a mean and a variance that are both unknown. The prior is flat in
the mean, and says of the variance what one deviation of σ₀ would. After n pulls, with average Q
and squared deviations that sum to S, an arm's mean is believed to be

Q + √(σ₀² + S) / n × (Student's t with n degrees of freedom)
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.exploration import any_best
from rlzoo.agents.tabular import QTable, move_towards
from rlzoo.core import checks
from rlzoo.core.hints import larger, pick
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.stream import Stream, uniform
from rlzoo.core.types import Floats

from .action_values import ActionValues


@kernel
def _act(table: QTable, state: int) -> int:
    s, (squares, draws) = np.uint64(state), table.extra
    legal, lead = table.legal[s], -np.inf
    favourite = any_best(table.q[s], legal, table.stream)
    for turn in range(len(draws)):  # the favourite first, so that few others can lead
        arm = np.uint64(pick(turn == 0, favourite, turn - (turn <= favourite)))
        n, q = table.updates[s, arm], table.q[s, arm]
        if n > 0:
            scale = math.sqrt(squares[s, arm]) / n
            draws[arm] = q + scale * student(table.stream, n, (lead - q) / scale)
        else:
            draws[arm] = np.inf
        if legal[arm]:
            lead = larger(lead, draws[arm])
    return any_best(draws, legal, table.stream)


@kernel
def _learn(table: QTable, step: Transition) -> None:
    pair = np.uint64(step.state), np.uint64(step.action)
    before = table.q[pair]
    move_towards(table, step.state, step.action, step.reward)
    table.extra.squares[pair] += (step.reward - before) * (step.reward - table.q[pair])  # Welford


@kernel
def student(stream: Stream, degrees: int, floor: float) -> float:
    """A draw from Student's t, as a radius √(n (w^(−2/n) − 1)) times a cosine (Bailey, 1994).

    That is most of a pull's cost. So where w shows the draw to be below `floor`, this gives −∞:
    the radius is below f if w² (1 + f²/m)^m > 1, for any m up to n.
    """
    w = 2.0 * uniform(stream) - 1.0  # its sign is the cosine's
    many = degrees >= 4
    growth = 1.0 + floor * floor * pick(many, 0.25, pick(degrees > 1, 0.5, 1.0))
    growth *= pick(degrees > 1, growth, 1.0)
    growth *= pick(many, growth, 1.0)
    if (floor > 0.0) & ((w < 0.0) | (w * w * growth > 1.0)):
        return -np.inf
    radius = math.sqrt(degrees * (math.exp(-2.0 * math.log(abs(w) + 2.0**-54) / degrees) - 1.0))
    return math.copysign(radius * math.cos(math.pi / 2 * uniform(stream)), w)


class Beliefs(NamedTuple):
    """σ₀² + S for each state and arm, and room for a draw from each arm."""

    squares: Floats
    draws: Floats


class ThompsonSampling(ActionValues):
    """Pulls each arm as often as it is believed to be best.

    Args:
        prior_std: σ₀, a guess at the spread of an arm's rewards. The rewards soon outweigh it.
    """

    act_kernel, learn_kernel = _act, _learn
    bytes_per_pair = 41
    carried: Mapping[str, str] = {"extra.squares": "sa"}

    def __init__(
        self,
        env: Any,
        *,
        prior_std: float = 1.0,
        gamma: float | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, gamma=gamma, seed=seed)
        squares = np.full(self.shape, checks.positive("prior_std", prior_std, 1e150) ** 2)
        self.table = self.table._replace(extra=Beliefs(squares, np.zeros(self.shape[1])))
