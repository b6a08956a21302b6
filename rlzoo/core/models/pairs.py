"""A model as it is stored: pairs of a state and an action, and the rows that they lead to."""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Bools, Floats, Ints

from .outcomes import Outcomes, spans


class Pairs(NamedTuple):
    """State s has the pairs from `first[s]` to `first[s + 1]`, in the order of their actions.

    An array that would say nothing is empty: `actions` if each state lists every action, and `rows`
    and `rewards` if each pair has a row of its own. Rows that are shared hold no rewards.
    """

    outcomes: Outcomes
    first: Ints  # int64
    legal: Bools
    actions: Ints  # int32
    rows: Ints  # int32
    rewards: Floats

    @classmethod
    def of(cls, outcomes: Outcomes, first: Ints, legal: Bools, **others: Any) -> "Pairs":
        """With empty arrays for those that are not given."""
        kinds = {"actions": np.int32, "rows": np.int32, "rewards": np.float64}
        arrays: Any = (np.ascontiguousarray(others.get(k, ()), kind) for k, kind in kinds.items())
        return cls(outcomes, first, legal, *arrays)

    @classmethod
    def whole(cls, outcomes: Outcomes, mask: Bools) -> "Pairs":
        """Pair s·A + a for every state and action."""
        return cls.of(outcomes, np.arange(len(mask) + 1) * mask.shape[1], mask.ravel())

    @property
    def n_states(self) -> int:
        """How many states there are."""
        return len(self.first) - 1

    @property
    def shared(self) -> bool:
        """Whether pairs share rows."""
        return len(self.rows) > 0

    @property
    def plain(self) -> bool:
        """Whether row s·A + a is that of state s and action a."""
        return not (self.shared or len(self.actions))

    def arrays(self) -> dict[str, np.ndarray]:
        """All of them, by name."""
        own = {f"pairs.{name}": getattr(self, name) for name in self._fields[1:]}
        return self.outcomes._asdict() | own

    def spread(self, of_states: np.ndarray) -> np.ndarray:
        """Each state's entry, for each of its pairs."""
        return np.repeat(of_states, np.diff(self.first) if len(self.actions) else self.first[1])

    def some(self, flags: Bools) -> Bools:
        """The states that have a flagged pair."""
        return np.logical_or.reduceat(flags, self.first[:-1])

    def top(self, of_pairs: Floats) -> Floats:
        """Each state's largest entry."""
        return np.maximum.reduceat(of_pairs, self.first[:-1])

    def states_of(self, pairs: Any) -> Any:
        """The states of some pairs."""
        if len(self.actions):
            return np.searchsorted(self.first, pairs, "right") - 1
        return pairs // self.first[1]

    def actions_of(self, pairs: Any) -> Any:
        """The actions of some pairs."""
        return self.actions[pairs].astype(np.int64) if len(self.actions) else pairs % self.first[1]

    def rows_of(self, pairs: Any) -> Any:
        """The rows of some pairs."""
        return self.rows[pairs] if self.shared else pairs

    def find(self, states: Ints, actions: Ints) -> Ints:
        """The pair of each state and action, or −1 where there is none with outcomes."""
        found = self.first[states] + actions
        if len(self.actions):
            _find_all(self, states.astype(np.int64), actions.astype(np.int64), found)
        rows, offsets = self.rows_of(found.clip(0)), self.outcomes.offsets
        return np.where(offsets[rows] < offsets[rows + 1], found, -1)

    def taken(self, policy: Ints) -> Bools:
        """A flag on the pair of each state's action."""
        return self.actions_of(np.arange(len(self.legal))) == self.spread(policy)

    def table(self, of_pairs: np.ndarray, n_actions: int, otherwise: Any) -> np.ndarray:
        """An entry for each pair, laid out as (S, A)."""
        if not len(self.actions):
            return of_pairs.reshape(-1, n_actions)
        table = np.full((self.n_states, n_actions), otherwise, of_pairs.dtype)
        table[self.spread(np.arange(self.n_states)), self.actions] = of_pairs
        return table

    def sizes(self) -> Ints:
        """How many outcomes each pair has."""
        return np.diff(self.outcomes.offsets)[self.rows_of(slice(None))]

    def copied_out(self) -> "Pairs":
        """With a copy of its row for each pair."""
        if not self.shared:
            return self
        sizes, (offsets, p, next_states, _, terminated) = self.sizes(), self.outcomes
        picks = spans(offsets[self.rows], sizes)
        columns = p[picks], next_states[picks], np.repeat(self.rewards, sizes), terminated[picks]
        outcomes = Outcomes(np.append(0, np.cumsum(sizes)), *columns)
        return Pairs.of(outcomes, self.first, self.legal, actions=self.actions)

    def in_two_stages(self) -> "Pairs":
        """With each shared row as one more state: a pair leads there, and its one action on."""
        n, (offsets, p, next_states, rewards, terminated) = len(self.legal), self.outcomes
        extra = np.ones(len(offsets) - 1, np.bool_)
        outcomes = Outcomes(
            np.append(np.arange(n), n + offsets),
            np.append(np.ones(n), p),
            np.append(self.n_states + self.rows, next_states),
            np.append(self.rewards, rewards),
            np.append(np.zeros(n, np.bool_), terminated),
        )
        first = np.append(self.first, n + np.cumsum(extra))
        actions = np.append(self.actions_of(np.arange(n)), ~extra)
        return Pairs.of(outcomes, first, np.append(self.legal, extra), actions=actions)

    def fits(self, n_actions: int) -> bool:
        """Whether the arrays agree with each other, so that no index strays."""
        offsets, n = self.outcomes.offsets, self.legal.size
        if self.first.ndim != 1 or offsets.ndim != 1 or not len(offsets) or self.legal.ndim != 1:
            return False
        return bool(
            self.actions.shape in ((0,), (n,))
            and self.rows.shape == self.rewards.shape in ((0,), (n,))
            and (self.shared or len(offsets) == n + 1)
            and offsets[0] == self.first[0] == 0
            and self.first[-1] == n
            and (offsets[1:] >= offsets[:-1]).all()
            and (self.first[1:] >= self.first[:-1]).all()
            and all(column.shape == (offsets[-1],) for column in self.outcomes[1:])
            and (not self.shared or self.rows.view(np.uint32).max() < len(offsets) - 1)
            and (
                _in_order(self.first, self.actions, n_actions)
                if len(self.actions)
                else (np.diff(self.first) == n_actions).all()
            )
        )


@kernel
def find_pair(pairs: Pairs, state: int, action: int) -> int:
    """The pair of a state and an action, or −1."""
    low, high = pairs.first[state], pairs.first[state + 1] - 1
    if not len(pairs.actions):
        return low + action
    while low < high:
        middle = (low + high) >> 1
        if pairs.actions[middle] < action:
            low = middle + 1
        else:
            high = middle
    return low if pairs.actions[low] == action else -1


@kernel
def row_of(pairs: Pairs, pair: int) -> int:
    """A pair's row of outcomes."""
    return np.int64(pairs.rows[pair]) if len(pairs.rows) else np.int64(pair)  # type: ignore[return-value]


@kernel
def locate(pairs: Pairs | None, n_actions: int, state: int, action: int) -> tuple[int, float]:
    """An action's row, or −1; and the reward that is not in the row. None means row s·A + a."""
    if pairs is None:
        return state * n_actions + action, 0.0
    pair = find_pair(pairs, state, action)
    if pair < 0:
        return -1, 0.0
    return row_of(pairs, pair), pairs.rewards[pair] if len(pairs.rewards) else 0.0


@kernel
def mark_terminal(pairs: Pairs, terminal: Bools) -> None:
    """Find the states that every legal action maps to themselves with reward 0."""
    offsets, _, next_states, rewards, _ = pairs.outcomes
    for state in range(len(terminal)):
        pair, absorbing = pairs.first[state], True
        while absorbing and pair < pairs.first[state + 1]:
            if pairs.legal[pair]:
                row = row_of(pairs, pair)
                k, absorbing = offsets[row], len(pairs.rewards) == 0 or pairs.rewards[pair] == 0
                while absorbing and k < offsets[row + 1]:
                    absorbing, k = next_states[k] == state and rewards[k] == 0, k + 1
            pair += 1
        terminal[state] = absorbing


@kernel
def _find_all(pairs: Pairs, states: Ints, actions: Ints, found: Ints) -> None:
    for i in range(len(found)):
        found[i] = find_pair(pairs, states[i], actions[i])


@kernel
def _in_order(first: Ints, actions: Ints, n_actions: int) -> bool:
    sound = True
    for state in range(len(first) - 1):
        own = actions[first[state] : first[state + 1]]
        for i in range(len(own) - 1):
            sound &= own[i] < own[i + 1]
        sound &= len(own) == 0 or (own[0] >= 0 and own[-1] < n_actions)
    return sound
