"""What the agents that do dynamic programming on a learned model share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.tabular import OptimisticLearner
from rlzoo.core import checks
from rlzoo.core.hints import pick
from rlzoo.core.kernel import kernel
from rlzoo.core.stream import Stream, new_stream
from rlzoo.core.types import Bools, Floats, Ints

from .exploration import Exploration, choose, faded, largest
from .learned_model import LearnedModel, estimated_return, is_full
from .optimism import Optimism, with_doubt
from .settings import Hyperparameters
from .state_values import StateValueLearner, set_value


class ModelTable(NamedTuple):
    """A learned model, and the values that were last computed from it."""

    model: LearnedModel
    q: Floats
    values: Floats
    backups: Ints
    legal: Bools
    gamma: float
    min_tries: int
    exploration: Exploration
    stream: Stream
    optimism: Optimism
    optimistic: bool
    extra: Any = None  # a subclass's own
    log: Any = None


@kernel
def estimate(table: ModelTable, state: int, action: int) -> None:
    """Q(s,a) ← R̂(s,a) + γ Σ T̂(s,a,s′) V(s′), once the pair has been tried often enough."""
    at = np.uint64(state), np.uint64(action)
    pair = table.model.pairs[at]
    value = estimated_return(table.model, pair, table.gamma, table.values)
    if table.optimistic:
        value = with_doubt(value, pair["tries"], table.optimism)
    table.q[at] = pick(pair["tries"] >= table.min_tries, value, table.q[at])


@kernel
def look_ahead(table: ModelTable, state: int) -> None:
    """`estimate` every action of a state."""
    for action in range(table.q.shape[1]):
        estimate(table, state, action)


@kernel
def take_best(table: ModelTable, state: int) -> float:
    """V(s) ← max Q(s,·), which completes a backup. Returns the size of the change."""
    s = np.uint64(state)
    return set_value(table, state, largest(table.q[s], table.legal[s]))


@kernel
def explore(table: ModelTable, state: int) -> int:
    """An action, by the exploration rule, which may fade with the steps taken from a state."""
    s = np.uint64(state)
    rule = faded(table.exploration, table.model.pairs[s]["tries"])
    return choose(rule, table.q[s], table.legal[s], table.stream)


@kernel
def _full(table: ModelTable) -> bool:
    return is_full(table.model)


class ModelLearner(StateValueLearner, OptimisticLearner):
    """A learner over a `ModelTable`. A subclass says which states to back up.

    Args:
        exploration: "optimistic", "epsilon-greedy", "boltzmann" or "greedy". By default the
            first, or the second if `epsilon` or `exploration_tau` is given.
        epsilon: The chance of a random action; by default 0.1.
        temperature: For "boltzmann", T in Pr(a) ∝ exp(Q(a) / T).
        exploration_tau: Halves ε or the temperature in a state after this many steps from it.
        initial_value: The worth of an action until it has been tried `min_tries` times. By
            default 0, or for "optimistic" exploration the most that the problem's rewards allow.
        min_tries: How often an action is tried before its estimate counts.
    """

    act_kernel, full_kernel = explore, _full
    bytes_per_pair = 41
    maximises = False  # its maximum is of expectations, which do not keep a lucky draw
    growing = ("model.links",)
    carried: Mapping[str, str] = {"q": "sa", "values": "s", "backups": "s", "stream": "."}

    def __init__(
        self,
        env: Any,
        *,
        exploration: str | None = None,
        epsilon: float | None = None,
        temperature: float = 1.0,
        exploration_tau: float | None = None,
        initial_value: float | None = None,
        min_tries: int = 1,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        rules = Hyperparameters(
            None, None, exploration, epsilon, temperature, exploration_tau
        )._replace(usual_exploration="optimistic")
        optimism = self._start(env, initial_value, rules.optimistic)
        n_states, initial_value = self.shape[0], optimism.ceiling[0]
        self.table = ModelTable(
            model=LearnedModel.empty(*self.shape),
            q=np.full(self.shape, initial_value),
            values=np.full(n_states, initial_value),
            backups=np.zeros(n_states, np.int64),
            legal=np.ones(self.shape, np.bool_),
            gamma=self.gamma,
            min_tries=checks.integer("min_tries", min_tries, 1, 2**62),
            exploration=rules.fields()["exploration"],
            stream=new_stream(self.seeds.agent),
            optimism=optimism,
            optimistic=rules.optimistic,
        )

    @property
    def model(self) -> LearnedModel:
        """What it has learned of the environment."""
        return self.table.model

    def move(self, env: Any, old: Mapping[str, Ints]) -> None:
        """Take its model along too."""
        model = self.model.renumbered(old["s"], old["a"])
        super().move(env, old)
        self.table = self.table._replace(model=model)

    def lift(self, rise: float) -> None:
        """Raise every value with the ceiling."""
        self.table.q[:] += rise
        self.table.values[:] += rise

    def grow(self) -> None:
        """Make room for more transitions."""
        self.table = self.table._replace(model=self.model.grown())

    def is_sound(self) -> bool:
        """Whether the model's lists hold together."""
        return self.model.is_sound()
