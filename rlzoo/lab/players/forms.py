"""What a user's own agent may offer. rlzoo asks these protocols, and never for a base class."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.agents.agent import Agent, Budget, Report
from rlzoo.agents.games.shapley import GameSolution
from rlzoo.agents.planning.parts.solution import Solution
from rlzoo.core import checks
from rlzoo.core.policy import Policy
from rlzoo.core.types import Bools, Floats


@runtime_checkable
class Acts(Protocol):
    """An agent that can be scored."""

    def act(self, observation: Any, mask: Any = None, greedy: bool = False) -> Any: ...


@runtime_checkable
class Learns(Acts, Protocol):
    """An agent that can be trained, one transition at a time."""

    observe: Callable[..., None]


@runtime_checkable
class Fits(Protocol):
    """An agent that runs its own training."""

    def fit(self, env: Any, budget: Budget, report: Report) -> None: ...


@runtime_checkable
class Forgets(Protocol):
    """An agent that keeps something of the episode under way."""

    def abandon_episode(self) -> None: ...


@runtime_checkable
class Remembers(Protocol):
    """A player of either side that has a memory, so that each episode needs a fresh function."""

    def controller(self, player: int) -> Callable[[Any], Any]: ...


@runtime_checkable
class Tabulates(Protocol):
    """An agent that can give its whole policy at once."""

    def greedy_policy(self, mask: Bools | None = None) -> Any: ...


@runtime_checkable
class ReadsMatches(Protocol):
    """A player of a game in turns whose `act` may take the `Match` itself."""

    reads_matches: bool


@runtime_checkable
class Plans(Protocol):
    """An agent that makes more updates than it takes steps, and counts them."""

    backups: int


@runtime_checkable
class Predicts(Protocol):
    """An agent that learns what its policy is worth."""

    def predict(self, observation: Any) -> float: ...


@runtime_checkable
class Values(Protocol):
    """An agent that shows what it has learned: (S, A), as an array or by state in a dictionary."""

    @property
    def q_values(self) -> Any:
        """The value of each action in each state."""


@dataclass(frozen=True)
class by_label:
    """Marks a policy function that takes a state's label, and gives an action's.

    It may give a dictionary of probabilities by action instead. As a policy, a dictionary from
    states to such answers needs no mark.
    """

    function: Callable[[Any], Any]


@dataclass(frozen=True)
class batched:
    """Marks a policy function that takes an array of observations, and gives an answer for each."""

    function: Callable[[Any], Any]


def q_table(agent: Values, shape: tuple[int, int]) -> Floats:
    """A copy of an agent's `q_values`, as an array."""
    q = agent.q_values
    if not isinstance(q, Mapping):
        return checks.floats("q_values", np.nan_to_num(np.asarray(q, np.float64)), shape)
    table = np.zeros(shape)
    for key, row in q.items():  # by state, or by state and action
        table[key] = [row.get(a, 0) for a in range(shape[1])] if isinstance(row, Mapping) else row
    return table


PolicyLike = (
    str
    | os.PathLike[str]
    | Agent
    | Acts
    | Remembers
    | Solution
    | GameSolution
    | Policy
    | by_label
    | batched
    | Mapping[Any, Any]
    | Callable[[Any], Any]
    | ArrayLike
)
