"""`Policy`: whatever picks actions, behind one interface.

`rlzoo.lab.players.resolve` turns each form that a user may give into one of these.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from . import checks
from .kernel import kernel, replaced, specialised
from .models.outcomes import ROW_TOLERANCE, sample_cumulative
from .spaces import Spaces, codec, first_member
from .stream import Stream, below, uniform
from .types import Bools, Floats


class Strategy(NamedTuple):
    """A fixed player that compiles: some numbers, and a kernel `(numbers, state) → action`."""

    table: Any
    rule: Callable[..., Any]

    def __call__(self, observation: Any) -> Floats:
        """The action for an observation in a `Box`."""
        seen = tuple(checks.floats("observation", observation, (None,)).tolist())
        return np.array(self.rule(self.table, seen))


class Estimates(NamedTuple):
    """What a policy believes: a value for each state, and the (S, A) actions that it holds best."""

    values: Floats
    actions: Bools


class Policy:
    """A fixed way to act. A subclass gives `act`, and a `table` or a `strategy` if it can.

    Attributes:
        horizon: The number of steps that it is made for, if it changes with time.
        estimates: Gives its own beliefs, if it has any.
        q_values: Gives its own (S, A) values of the actions, if it has any.
        may_vary: Whether its answers may be random, so that `answer` must be asked many times.
        by_state: Whether it goes by the state itself, even where a wrapper shows features.
        reads_matches: Whether, in a game in turns, `act` takes the `Match` in place of an
            observation of it, which then need not be written and read back.
    """

    horizon: int | None = None
    estimates: Callable[[], Estimates] | None = None
    q_values: Callable[[], Floats] | None = None
    may_vary = True
    by_state = False
    reads_matches = False

    def __init__(self, spaces: Spaces) -> None:
        self.spaces = spaces

    def begin(self, rng: np.random.Generator) -> None:
        """Start an episode. Random choices are drawn from `rng`."""
        self.rng = rng

    def act(self, observation: Any, mask: Any) -> Any:
        """An action."""
        raise NotImplementedError

    def answer(self, observation: Any, mask: Any) -> Any:
        """An action or, if the policy knows them, each action's probability."""
        return self.act(observation, mask)

    def table(self, mask: Bools) -> np.ndarray | None:
        """Indices of actions (S,), or probabilities (S, A); with a `horizon`, one for each step."""
        return None

    def strategy(self, stream: Stream) -> Strategy | None:
        """The same policy as a kernel, which draws from `stream`."""
        return None


class Function(Policy):
    """A function from an observation to an action, or to the probabilities of finitely many."""

    def __init__(self, spaces: Spaces, function: Callable[[Any], Any]) -> None:
        super().__init__(spaces)
        self.function = function

    def answer(self, observation: Any, mask: Any) -> Any:
        return self.function(observation)

    def act(self, observation: Any, mask: Any) -> Any:
        answer, space = self.answer(observation, mask), self.spaces.action_space
        if not isinstance(space, Discrete):
            return answer
        choice = read_answer(answer, space)
        if not isinstance(choice, int):
            choice = int(self.rng.choice(len(choice), p=choice))
        return choice + int(space.start)


class Batched(Function):
    """A function from an array of observations to as many answers, as a network gives them."""

    def answers(self, observations: Sequence[Any]) -> np.ndarray:
        """An action, or a row of probabilities, for each."""
        found = np.asarray(self.function(np.array(observations)))
        if not found.ndim or len(found) != len(observations):
            raise ValueError(
                f"a batched policy must give one answer for each of {len(observations):,} "
                f"observations, not an array of shape {found.shape}"
            )
        return found

    def answer(self, observation: Any, mask: Any) -> Any:
        return self.answers([observation])[0]


class Table(Policy):
    """An action's index for each state, (S,), or probabilities (S, A), already checked."""

    by_state = True

    def __init__(self, spaces: Spaces, rows: np.ndarray) -> None:
        super().__init__(spaces)
        self.rows = rows
        self._states = codec(spaces.observation_space, "observation", finite=True)
        self._actions = codec(spaces.action_space, "action", finite=True)

    def act(self, observation: Any, mask: Any) -> Any:
        row = self.rows[self._states.encode(observation)]
        if row.ndim:
            cumulative = row.cumsum()
            row = cumulative.searchsorted(self.rng.random() * cumulative[-1], "right")
        return self._actions.decode(int(row))

    def table(self, mask: Bools) -> np.ndarray:
        return self.rows

    def probabilities(self) -> Floats:
        """The policy as (S, A) probabilities."""
        if self.rows.ndim == 2:
            return self.rows
        return (self.rows[:, None] == np.arange(self._actions.size or 0)).astype(np.float64)

    def strategy(self, stream: Stream) -> Strategy | None:
        cumulative = np.cumsum(self.probabilities(), axis=1)
        return Strategy(_Mixture(cumulative / cumulative[:, -1:], stream), _from_mixture)


class Schedule(Table):
    """A table for each step of an episode. After the last, that one goes on."""

    def __init__(self, spaces: Spaces, steps: np.ndarray) -> None:
        super().__init__(spaces, steps[0])
        self.steps, self.horizon = steps, len(steps)

    def begin(self, rng: np.random.Generator) -> None:
        super().begin(rng)
        self._later = iter(self.steps)

    def act(self, observation: Any, mask: Any) -> Any:
        self.rows = next(self._later, self.rows)
        return super().act(observation, mask)

    def table(self, mask: Bools) -> np.ndarray:
        return self.steps

    def strategy(self, stream: Stream) -> None:
        return None


class Random(Policy):
    """Every legal action, with equal chances."""

    _sampler: Any = None

    def act(self, observation: Any, mask: Any) -> Any:
        space = self.spaces.action_space
        if isinstance(space, Discrete):
            legal = range(space.n) if mask is None else np.flatnonzero(np.not_equal(mask, 0))
            return int(space.start) + int(legal[int(self.rng.random() * len(legal))])
        if self._sampler is None:
            self._sampler = copy.deepcopy(space)
            self._sampler.seed(int(self.rng.integers(2**63)))
        return self._sampler.sample(mask)

    def begin(self, rng: np.random.Generator) -> None:
        super().begin(rng)
        self._sampler = None

    def table(self, mask: Bools) -> Floats:
        return mask / mask.sum(axis=1, keepdims=True)

    def strategy(self, stream: Stream) -> Strategy:
        space = self.spaces.action_space
        members = codec(space, "action")
        if not isinstance(space, Box):
            return Strategy(_Range(0, members.size, stream), _any_index)
        if not space.is_bounded():
            raise ValueError(f'there is no "random" play in the unbounded {space}')
        return Strategy(
            _Range(members.encode(space.low), members.encode(space.high), stream), _any_point
        )


class Compiled(Policy):
    """A `Strategy`, for Python's loops too."""

    may_vary = False

    def __init__(self, spaces: Spaces, kernels: Strategy) -> None:
        super().__init__(spaces)
        self.kernels, self._rule = kernels, None
        self._states, self._actions = codec(spaces[0], "observation"), codec(spaces[1], "action")

    def act(self, observation: Any, mask: Any) -> Any:
        (table, rule), state = self.kernels, self._states.encode(observation)
        compiled = self._rule = self._rule or specialised(rule, table, state)  # type: ignore[assignment]
        return self._actions.decode(compiled(table, state))

    def strategy(self, stream: Stream) -> Strategy:
        return self.kernels

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rule": None}


def read_answer(answer: Any, space: Discrete[Any]) -> int | Floats:
    """A policy's answer, as an action's index or as an array of probabilities."""
    n, first = int(space.n), first_member(space)
    if isinstance(answer, int | np.integer) and first <= answer < first + n:
        return int(answer) - first
    try:
        array = np.asarray(answer, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.size == 1 and array[0] in range(first, first + n):
        return int(array[0]) - first
    if array.size == n and array.min() >= 0 and abs(array.sum() - 1) <= ROW_TOLERANCE:
        return array / array.sum()
    raise ValueError(
        f"a policy must return an action from {first} to {first + n - 1}, or {n} probabilities "
        f"that sum to 1, not {answer!r:.80}"
    )


class _Mixture(NamedTuple):
    cumulative: Floats  # (S, A)
    stream: Stream


class _Range(NamedTuple):
    low: Any
    high: Any
    stream: Stream


@kernel
def _from_mixture(table: _Mixture, state: int) -> int:
    return sample_cumulative(table.cumulative[state], uniform(table.stream))


@kernel
def _any_index(table: _Range, state: Any) -> int:
    return below(table.stream, table.high)


@kernel
def _any_point(table: _Range, state: Any) -> Any:
    point = table.low
    for k in range(len(point)):
        value = table.low[k] + uniform(table.stream) * (table.high[k] - table.low[k])
        point = replaced(point, k, np.float64(np.float32(value)))  # the same in any Box
    return point
