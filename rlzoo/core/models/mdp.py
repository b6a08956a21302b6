"""`MDP`: a finite Markov decision process, held as flat sparse arrays."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.core import checks
from rlzoo.core.files import Archive, protect_archive, write_archive
from rlzoo.core.fixed import refuse_edit
from rlzoo.core.kernel import interpreted
from rlzoo.core.types import Bools, Floats, PathLike

from . import outcome_rows, semi_markov, sharing
from . import readers as layouts
from .checking import MISFIT, checked_durations, checked_pairs, checked_start
from .labels import Labels, restored, storable
from .outcomes import BYTES_PER_OUTCOME, Outcomes, end_at_terminal, frozen
from .pairs import Pairs, find_pair, mark_terminal

_COPIES = 4  # shared rows are copied out for analysis if the model grows by no more than this


class MDP:
    """For each state and action, its outcomes: probability, next state, reward, terminated.

    Build one with `from_arrays`, `from_action_matrices`, `from_afterstates`, `from_pairs`,
    `from_table`, `from_outcomes` or `explore`. The plain constructor takes over the arrays that it
    is given, checks them and makes them read-only.

    Attributes:
        pairs: The arrays as they are stored, from which `outcomes` and `mask` are built when read.
        terminal: The states that every legal action maps to themselves with reward 0. An outcome
            that enters one is flagged terminated; other outcomes may be too.
        start: A probability for each state; by default uniform over those that are not terminal.
        durations: How long each outcome takes, or None if all take one unit of time. The reward
            comes at the start of a step, and what follows is discounted by γ to that power.
        state_labels, action_labels: The user's names, or `range`s.
        numbering: Whose numbers the states are, for one of Gymnasium's own problems.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        mask: Bools,
        *,
        gamma: float,
        start: ArrayLike | None = None,
        state_labels: Sequence[Hashable] | None = None,
        action_labels: Sequence[Hashable] | None = None,
        normalize: bool = False,
        numbering: str | None = None,
        durations: ArrayLike | None = None,
    ) -> None:
        mask = np.ascontiguousarray(mask, dtype=np.bool_)
        labels, self.numbering = (state_labels, action_labels), numbering
        self._adopt(
            Pairs.whole(outcomes, mask), mask.shape[1], gamma, start, normalize, labels, durations
        )

    def _adopt(
        self,
        pairs: Pairs,
        n_actions: int,
        gamma: float,
        start: ArrayLike | None,
        normalize: bool = False,
        labels: tuple[Sequence[Hashable] | None, Sequence[Hashable] | None] = (None, None),
        durations: ArrayLike | None = None,
    ) -> None:
        self.gamma = checks.probability("gamma", gamma)
        self.n_states, self.n_actions = pairs.n_states, n_actions
        self.state_labels = range(self.n_states) if labels[0] is None else labels[0]
        self.action_labels = range(self.n_actions) if labels[1] is None else labels[1]
        if min(shape := (self.n_states, n_actions)) < 1:
            raise ValueError("a model needs at least one state and one action")
        if (len(self.state_labels), len(self.action_labels)) != shape:
            raise ValueError(MISFIT)
        self.pairs, self.durations = checked_pairs(pairs, n_actions, normalize, self.describe), None
        if durations is not None:
            self.durations = checked_durations(durations, pairs.outcomes, self.pairs, self.describe)
        self.terminal = np.empty(self.n_states, np.bool_)
        for array in self.pairs[1:]:
            array.flags.writeable = False  # so that one compiled version serves every model
        mark_terminal(self.pairs, self.terminal)
        if self.terminal.any():
            end_at_terminal(self.pairs.outcomes, self.terminal)
        self.start = checked_start(start, self.terminal)
        self._freeze()

    @classmethod
    def of(cls, pairs: Pairs, n_actions: int, *arguments: Any) -> "MDP":
        """From the arrays as they are stored, then gamma and start. It takes them over."""
        mdp = cls.__new__(cls)
        mdp.numbering = None
        mdp._adopt(pairs, n_actions, *arguments)
        return mdp

    @classmethod
    def from_arrays(
        cls,
        T: Any,
        R: Any,
        *,
        gamma: float,
        start: ArrayLike | None = None,
        terminal: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        normalize: bool = False,
        durations: Any = None,
    ) -> "MDP":
        """From transition probabilities and rewards. Where many rows are equal, they are shared.

        Args:
            T: Dense (S, A, S), or SciPy sparse (S·A, S) with row s·A + a.
            R: (S,) for leaving a state, (S, A), or shaped like `T`. −inf masks an action.
            start: A state, or a probability for each state.
            terminal: States, or a boolean for each state. They are worth 0 and their rows of `T`
                and `R` are ignored, so put their payoff on the moves that enter them.
            mask: The legal actions, (S, A). The rows of the others are ignored.
            normalize: Rescale rows that do not sum to 1, instead of refusing them.
            durations: How long each step takes, in any shape that `R` may have.
        """
        if durations is None and (shared := sharing.read_if_shared(T, R, terminal, mask)):
            return cls.of(*shared, gamma, start, normalize)
        outcomes, legal = layouts.read_arrays(T, R, terminal, mask)
        if durations is not None:
            durations = layouts.read_durations(durations, outcomes, legal.shape)
        return cls(
            outcomes, legal, gamma=gamma, start=start, normalize=normalize, durations=durations
        )

    @classmethod
    def from_afterstates(
        cls,
        after: ArrayLike,
        T: Any,
        R: ArrayLike,
        *,
        gamma: float,
        start: ArrayLike | None = None,
        terminal: ArrayLike | None = None,
        normalize: bool = False,
    ) -> "MDP":
        """From a problem that applies the action first, and then chance. Rows are stored once.

        Args:
            after: (S, A): the row of `T` that each action leads to.
            T: (rows, S), dense or SciPy sparse: the probabilities of the next state.
            R: (S, A). −inf masks an action, whose entry of `after` is then ignored.
            start, terminal, normalize: As for `from_arrays`.
        """
        return cls.of(*sharing.read_afterstates(after, T, R, terminal), gamma, start, normalize)

    @classmethod
    def from_pairs(
        cls,
        states: ArrayLike,
        actions: ArrayLike,
        T: Any,
        R: ArrayLike,
        *,
        gamma: float,
        start: ArrayLike | None = None,
        terminal: ArrayLike | None = None,
        normalize: bool = False,
    ) -> "MDP":
        """From the legal pairs of a state and an action, in any order: quantecon's layout.

        Args:
            states, actions: Those of each pair. No pair may be given twice.
            T: (pairs, S), dense or SciPy sparse. Where many rows are equal, they are shared.
            R: Each pair's reward. −inf masks it.
            start, terminal, normalize: As for `from_arrays`. A terminal state needs no pair.
        """
        found = sharing.read_pairs(states, actions, T, R, terminal)
        return cls.of(*found, gamma, start, normalize)

    @classmethod
    def from_action_matrices(cls, T: Any, R: Any, *, gamma: float, **options: Any) -> "MDP":
        """From one (S, S) matrix for each action, dense or sparse: the MDP toolbox's layout.

        `R` is (S,), (S, A), or one matrix for each action. Other options are `from_arrays`'s.
        """
        return cls.from_arrays(*layouts.interleave(T, R), gamma=gamma, **options)

    @classmethod
    def from_table(cls, P: Any, *, gamma: float, start: ArrayLike | None = None) -> "MDP":
        """From Gymnasium's `P[s][a] = [(probability, next_state, reward, terminated), …]`.

        An action that a state leaves out, or gives no outcomes, is masked there.
        """
        return cls(*layouts.read_table(P), gamma=gamma, start=start)

    @classmethod
    def from_outcomes(cls, *columns: Any, gamma: float, **options: Any) -> "MDP":
        """From a row for each outcome: state, action, next_state, probability and reward.

        Give a data frame or a dictionary of columns, or the columns in that order or by name. There
        may be `cost` in place of `reward`, and `terminated`. A state with no rows is terminal.
        """
        return cls(**outcome_rows.read_columns(*columns, **options), gamma=gamma)

    @classmethod
    def explore(
        cls,
        starts: Iterable[Any],
        actions: layouts.Actions,
        dynamics: layouts.Dynamics,
        *,
        gamma: float,
        max_states: int = 1_000_000,
    ) -> "MDP":
        """From rules, by visiting every state that can be reached. Labels are any hashables.

        Args:
            starts: Equally likely start states, or a dictionary of their probabilities.
            actions: `actions(state)` yields its legal actions; a state with none is terminal.
            dynamics: `dynamics(state, action)` yields (p, next_state, reward, terminated).
            max_states: Stop with an error here, so that unbounded rules do not fill the memory.
        """
        found = layouts.explore(starts, actions, dynamics, max_states)
        return cls(
            found.outcomes,
            found.mask,
            gamma=gamma,
            start=found.start,
            state_labels=found.states,
            action_labels=found.actions,
        )

    def with_gamma(self, gamma: float) -> "MDP":
        """The same model under another discount. The arrays are shared."""
        return self._replace(gamma=checks.probability("gamma", gamma))

    def with_start(self, start: ArrayLike) -> "MDP":
        """The same model from another start: a state, or a probability for each."""
        return self._replace(start=checked_start(start, self.terminal))

    def with_mask(self, mask: Bools) -> "MDP":
        """The same model with fewer legal actions. The others keep their rows."""
        pairs, wanted = self.pairs, np.broadcast_to(mask, (self.n_states, self.n_actions))
        every = np.arange(len(pairs.legal))
        legal = pairs.legal & wanted[pairs.states_of(every), pairs.actions_of(every)]
        return self._replace(pairs=pairs._replace(legal=legal))

    def with_labels(self, states: Sequence[Hashable], actions: Sequence[Hashable]) -> "MDP":
        """The same model, with names for its states and its actions."""
        if (len(states), len(actions)) != (self.n_states, self.n_actions):
            raise ValueError(
                f"the labels must name {self.n_states} states and {self.n_actions} actions"
            )
        return self._replace(state_labels=states, action_labels=actions)

    def with_rewards(self, rewards: Floats) -> "MDP":
        """The same model, which pays these in the place of `stored_rewards`."""
        pairs = self.pairs
        own: dict[str, Any] = {} if pairs.shared else {"rewards": rewards}
        outcomes = pairs.outcomes._replace(terminated=pairs.outcomes.terminated.copy(), **own)
        pairs = pairs._replace(
            outcomes=outcomes, rewards=rewards if pairs.shared else pairs.rewards
        )
        terms = (self.gamma, self.start, False, (None, None), self.durations)
        return self.of(pairs, self.n_actions, *terms)

    @cached_property
    def mask(self) -> Bools:
        """The legal actions, (S, A). Every state has at least one."""
        if len(self.pairs.actions):
            self._check_room(self.n_states * self.n_actions, "mask")
        return frozen(self.pairs.table(self.pairs.legal, self.n_actions, False))

    @cached_property
    def outcomes(self) -> Outcomes:
        """The flat arrays, with row s·A + a. Every probability in them is above 0.

        A masked action's row says what `step` does with it, or is empty if `step` raises.
        """
        pairs = self.pairs
        if not (pairs.shared or len(pairs.actions)):
            return pairs.outcomes
        sizes, n_rows = pairs.sizes(), self.n_states * self.n_actions
        self._check_room(24 * n_rows + 2 * BYTES_PER_OUTCOME * int(sizes.sum()), "outcomes")
        offsets = np.append(0, np.cumsum(pairs.table(sizes, self.n_actions, 0)))
        flat: Any = map(frozen, (offsets, *pairs.copied_out().outcomes[1:]))
        return Outcomes(*flat)

    @cached_property
    def ends(self) -> bool:
        """Whether any outcome ends an episode."""
        return bool(self.pairs.outcomes.terminated.any())

    @property
    def stored_rewards(self) -> Floats:
        """Each outcome's reward or, where rows are shared, each pair's."""
        return self.pairs.rewards if self.pairs.shared else self.pairs.outcomes.rewards

    @cached_property
    def largest_reward(self) -> float:
        """The largest reward or cost."""
        return float(max(self.stored_rewards.max(), -self.stored_rewards.min()))

    @property
    def size(self) -> int:
        """The outcomes and shared pairs that are stored, which is the work of one sweep."""
        return len(self.pairs.outcomes.rewards) + len(self.pairs.rows)

    @cached_property
    def widest(self) -> int:
        """The most outcomes that an action has."""
        return int(np.diff(self.pairs.outcomes.offsets).max())

    @property
    def ordinary(self) -> "MDP":
        """A model with the same values, in which every step is discounted alike."""
        return self if self.durations is None else self._ordinary

    @property
    def unshared(self) -> "MDP":
        """`ordinary`, with a row for each pair: the form in which a model's graph is analysed.

        Where copying the rows would cost much, each becomes a state, numbered after the model's
        own. A step is then made of two, and each is discounted by the square root of γ.
        """
        return self._unshared if self.pairs.shared else self.ordinary

    @cached_property
    def _ordinary(self) -> "MDP":
        assert self.durations is not None
        return self.with_rows(*semi_markov.discounted(self.outcomes, self.durations, self.gamma))

    @cached_property
    def _unshared(self) -> "MDP":
        pairs = self.pairs
        if pairs.sizes().sum() <= _COPIES * self.size:
            return self.of(pairs.copied_out(), self.n_actions, self.gamma, self.start)
        start = np.append(self.start, np.zeros(len(pairs.outcomes.offsets) - 1))
        return self.of(pairs.in_two_stages(), self.n_actions, self.gamma**0.5, start)

    def in_even_steps(self) -> tuple["MDP", float]:
        """An undiscounted model with the same gains, and how long each of its steps takes."""
        if self.durations is None:
            return self if self.gamma == 1 else self.with_gamma(1), 1.0
        outcomes, step = semi_markov.per_unit_time(self.outcomes, self.durations, self.n_actions)
        return self.with_rows(outcomes, 1), step

    def with_rows(self, outcomes: Outcomes, gamma: float, durations: Floats | None = None) -> "MDP":
        """The same pairs and start, with other rows in the place of `pairs.outcomes`."""
        pairs, labels = (
            self.pairs._replace(outcomes=outcomes),
            (self.state_labels, self.action_labels),
        )
        return self.of(pairs, self.n_actions, gamma, self.start, False, labels, durations)

    @cached_property
    def labels(self) -> Labels:
        """What its states and actions mean."""
        return Labels(self.state_labels, self.action_labels, numbering=self.numbering)

    def transitions(self, state: int, action: int) -> list[tuple[float, int, float, bool]]:
        """One row, as (probability, next state, reward, terminated)."""
        state = checks.integer("state", state, 0, self.n_states - 1)
        action, pairs = checks.integer("action", action, 0, self.n_actions - 1), self.pairs
        if (pair := interpreted(find_pair)(pairs, state, action)) < 0:
            return []
        row = pairs.rows_of(pair)
        span = slice(*pairs.outcomes.offsets[row : row + 2])
        p, next_states, rewards, ends = (column[span].tolist() for column in pairs.outcomes[1:])
        rewards = [pairs.rewards.item(pair)] * len(p) if pairs.shared else rewards
        return list(zip(p, next_states, rewards, ends, strict=True))

    def state_index(self, label: Hashable) -> int:
        """The number of the state with this label."""
        if label not in self._state_numbers:
            raise ValueError(f"the model has no state {label!r}")
        return self._state_numbers[label]

    def action_index(self, label: Hashable) -> int:
        """The number of the action with this label."""
        return self.action_labels.index(checks.choice("action", label, self.action_labels))

    def describe(self, state: int, action: int | None = None) -> str:
        """A state, or a state and an action, by label: for messages."""
        text = f"state {self.state_labels[state]!r}"
        return text if action is None else f"{text}, action {self.action_labels[action]!r}"

    @property
    def nbytes(self) -> int:
        """The size of the arrays."""
        return sum(array.nbytes for array in self.arrays().values())

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file for `rlzoo.load`.

        Labels made of numbers, text, None and tuples come back equal; others as their `str`.
        """
        protect_archive(path, "MDP")
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        """What `save` writes."""
        facts: dict[str, Any] = {"gamma": self.gamma}
        if "mask" not in (arrays := self.arrays()):
            facts["n_actions"] = self.n_actions
        for name in ("state_labels", "action_labels"):
            labels = getattr(self, name)
            if not isinstance(labels, range):
                facts[name] = storable(labels)
        return Archive("MDP", facts, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> "MDP":
        """The model that `to_archive` described."""
        _, facts, arrays = archive
        outcomes = Outcomes(*(arrays[name].copy() for name in Outcomes._fields))
        if "mask" in arrays:
            pairs = Pairs.whole(outcomes, np.array(arrays["mask"], np.bool_, order="C"))
            _, n_actions = arrays["mask"].shape
        else:
            first, legal, *others = (arrays[f"pairs.{name}"].copy() for name in Pairs._fields[1:])
            named = dict(zip(Pairs._fields[3:], others, strict=True))
            pairs = Pairs.of(outcomes, first.astype(np.int64), legal.astype(np.bool_), **named)
            n_actions = checks.integer("n_actions", facts["n_actions"], 1, 2**31 - 1)
        labels = restored(facts.get("state_labels")), restored(facts.get("action_labels"))
        terms = facts["gamma"], arrays["start"], False, labels, arrays.get("durations")
        return cls.of(pairs, n_actions, *terms)

    def __repr__(self) -> str:
        return (
            f"MDP({self.n_states:,} states, {self.n_actions:,} actions, "
            f"{len(self.pairs.outcomes.rewards):,} outcomes, gamma={self.gamma:g})"
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if "start" in vars(self):
            refuse_edit(f"a model's {name}", "use with_gamma or with_start, or build another")
        super().__setattr__(name, value)

    def _replace(self, **changes: Any) -> "MDP":
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        stale = ["mask"] * ("pairs" in changes)
        stale += ["labels", "_state_numbers"] * ("state_labels" in changes)
        for name in ("_ordinary", "_unshared", *stale):
            vars(other).pop(name, None)
        other.__setstate__(changes)
        return other

    def __getstate__(self) -> dict[str, Any]:
        derived = ("mask", "outcomes", "_ordinary", "_unshared")
        return {name: value for name, value in vars(self).items() if name not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._freeze()

    @cached_property
    def _state_numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.state_labels)}

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is stored, by name."""
        if self.pairs.shared or len(self.pairs.actions):
            return {**self.pairs.arrays(), "start": self.start}
        timed = {} if self.durations is None else {"durations": self.durations}
        return {**self.outcomes._asdict(), "mask": self.mask, "start": self.start, **timed}

    def _freeze(self) -> None:
        for array in (*self.pairs.outcomes, *self.pairs[1:], self.start, self.terminal):
            array.flags.writeable = False
        if self.durations is not None:
            self.durations.flags.writeable = False

    def _check_room(self, n_bytes: int, name: str) -> None:
        what = f"spelling out the {name} of {self.n_states:,} states by {self.n_actions:,} actions"
        checks.memory(n_bytes, what, "the planners do without, and `transitions` gives one row")
