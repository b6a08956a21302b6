"""What the tabular learners share: a table of Q-values, and the verbs that their rules use."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.errors import (
    Errors,
    add_margins,
    cost_of_retries,
    inherit,
    note_error,
    retry,
)
from rlzoo.agents.parts.exploration import (
    Exploration,
    any_best,
    choose,
    expected,
    faded,
    largest,
)
from rlzoo.agents.parts.optimism import Optimism, drained, may_compile
from rlzoo.agents.parts.settings import Hyperparameters
from rlzoo.agents.parts.step_size import StepSize
from rlzoo.agents.parts.update_log import log_update
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.spaces import first_member
from rlzoo.core.stream import Stream, new_stream
from rlzoo.core.types import Bools, Floats, Ints

from .learner import Learner


class QTable(NamedTuple):
    """Values, update counts and legal actions, each (S, A), and the settings that use them."""

    q: Floats
    updates: Ints
    legal: Bools
    stream: Stream
    gamma: float
    step_size: StepSize
    exploration: Exploration
    errors: Errors
    optimism: Optimism
    extra: Any = None  # whatever else a learner keeps
    log: Floats | None = None


@kernel
def explore(table: QTable, state: int) -> int:
    """An action, by the table's exploration rule."""
    s = np.uint64(state)  # unsigned, to spare Numba the test for an index from the end
    rule = faded(table.exploration, table.updates[s])
    q, legal, errors = table.q[s], table.legal[s], table.errors
    if errors.optimistic:
        add_margins(errors, s, q)
    action = choose(rule, errors.row if errors.optimistic else q, legal, table.stream)
    return retry(errors, s, q, legal, action, table.stream) if errors.fades else action


@kernel
def best_value(table: QTable, state: int) -> float:
    """max Q(s,·), over the legal actions."""
    s = np.uint64(state)
    return largest(table.q[s], table.legal[s])


@kernel
def expected_value(table: QTable, state: int) -> float:
    """Σ π(a|s) Q(s,a), where π is the exploration rule."""
    s = np.uint64(state)
    rule, q, legal = faded(table.exploration, table.updates[s]), table.q[s], table.legal[s]
    value = expected(rule, q, legal)
    errors = table.errors
    if errors.optimistic:  # its choice, when it does not choose at random, may not be the best
        add_margins(errors, s, q)
        chosen = any_best(errors.row, legal, table.stream)
        value += (1.0 - rule.epsilon) * (q[np.uint64(chosen)] - largest(q, legal))
        if errors.fades:
            value -= cost_of_retries(errors, s, q, legal, chosen)
            inherit(errors, state, chosen)
    return value


@kernel
def is_greedy(table: QTable, state: int, action: int) -> bool:
    """Whether no legal action is worth more."""
    return table.q[np.uint64(state), np.uint64(action)] >= best_value(table, state)


@kernel
def move_towards(table: QTable, state: int, action: int, target: float) -> None:
    """Q(s,a) ← Q(s,a) + α [target − Q(s,a)], at that pair's own rate."""
    pair, target = (np.uint64(state), np.uint64(action)), aim(table, state, action, target)
    alpha = count_update(table, state, action, target - table.q[pair])
    log_move(table.log, table, state, action, table.q[pair], target, alpha)
    table.q[pair] += alpha * (target - table.q[pair])


@kernel
def aim(table: QTable, state: int, action: int, target: float) -> float:
    """A pair's target, less whatever an optimistic start must lose."""
    return drained(target, table.updates[np.uint64(state), np.uint64(action)], table.optimism)


@kernel
def count_update(table: QTable, state: int, action: int, error: float, shared_by: int = 1) -> float:
    """Take note of a pair's error, and return its α. Several tables may share the counts."""
    pair = np.uint64(state), np.uint64(action)
    n = table.updates[pair]
    table.updates[pair] = n + 1
    return note_error(table.errors, pair, error, table.step_size, n, shared_by)


@kernel
def log_move(
    log: Floats | None,
    table: QTable,
    state: int,
    action: int,
    old: float,
    target: float,
    alpha: float,
) -> None:
    """Log a move that is about to be made, if anyone is watching."""
    if log is not None:
        greedy, new = is_greedy(table, state, action), old + alpha * (target - old)
        log_update(log, state, action, greedy, old, target, alpha, new)


class TabularLearner(Learner):
    """A learner with a value for each state and action. Its table has `q` and `legal`."""

    bytes_per_pair = 17
    numbers_states = True

    def __init__(self, env: Any, **options: Any) -> None:
        super().__init__(env, **options)
        n_states, n_actions = self.states.size, self.actions.size
        if n_states is None or n_actions is None:
            raise TypeError(
                f"{type(self).__name__} keeps a table, so it needs finite spaces, not a Box; use "
                "SarsaLambda, which tiles continuous observations, or Neuroevolution"
            )
        what = f"a table of {n_states:,} states and {n_actions:,} actions"
        checks.memory(self.bytes_per_pair * n_states * n_actions, what, "use a smaller problem")
        self.shape = (n_states, n_actions)

    @property
    def q_values(self) -> Floats:
        """The learned values, (S, A). This is the table itself: writing to it changes the agent."""
        return self.table.q

    @property
    def policy(self) -> Ints:
        """The greedy action in each state, among those that the masks seen there allow."""
        return self.greedy_policy() + first_member(self.actions.space)

    def greedy_policy(self, mask: Bools | None = None) -> Ints:
        """The index of each state's greedy action, among those that `mask` also allows."""
        legal = self.table.legal if mask is None else self.table.legal & mask
        return first_best(self.q_values, legal)

    def greedy_action(self, state: int, mask: Bools | None) -> int:
        """The first of the best legal actions."""
        legal = self.table.legal[state] if mask is None else mask
        return int(first_best(self.q_values[state], legal))


class OptimisticLearner(TabularLearner):
    """A learner whose table has an `Optimism`."""

    on_policy = False  # whether it learns the values of its own exploring play

    @property
    def maximises(self) -> bool:
        """Whether its targets take the largest of some noisy values."""
        return not self.on_policy

    def adapt(self, env: Any) -> None:
        """Get ready to learn in an environment."""
        super().adapt(env)
        if may_compile(env):
            self.table.optimism.settle()

    def notice_reward(self, reward: float, terminated: bool) -> None:
        """Raise the ceiling, if the reward shows that it is too low."""
        if rise := self.table.optimism.notice(reward, terminated, self.gamma):
            self.lift(rise)

    def lift(self, rise: float) -> None:
        """Follow a rise in the ceiling."""
        raise NotImplementedError

    def _start(self, env: Any, initial_value: float | None, optimistic: bool) -> Optimism:
        if initial_value is not None:
            return Optimism.at(checks.number("initial_value", initial_value))
        return Optimism.of(env, self.gamma, self.maximises) if optimistic else Optimism.at(0.0)


class QLearner(OptimisticLearner):
    """A learner over a `QTable`. A subclass gives the update rule.

    Args:
        alpha: A constant learning rate. By default, a pair's rate falls as its errors change sign.
        tau: Makes the rate α₀τ/(τ + n) for a pair updated n times, where α₀ is `alpha` if given.
        exploration: "optimistic", "epsilon-greedy", "boltzmann" or "greedy". By default the
            first, or the second if `epsilon` or `exploration_tau` is given.
        epsilon: The chance of a random action. For "epsilon-greedy" it is 0.1 by default.
        temperature: For "boltzmann", T in Pr(a) ∝ exp(Q(a) / T).
        exploration_tau: Halves ε or the temperature in a state after this many updates there.
        initial_value: Where the values start. By default 0, or for "optimistic" exploration the
            most that the problem's rewards allow.
    """

    act_kernel = explore
    bytes_per_pair = 33
    carried: Mapping[str, str] = dict.fromkeys(
        ("q", "updates", "errors.reversals", "errors.margins"), "sa"
    ) | {"stream": "."}
    usual_rate = 0.5, 30.0
    usual_exploration = "optimistic"
    by_kesten = True  # whether that rate falls as errors change sign, or with each update

    def __init__(
        self,
        env: Any,
        *,
        alpha: float | None = None,
        tau: float | None = None,
        exploration: str | None = None,
        epsilon: float | None = None,
        temperature: float = 1.0,
        exploration_tau: float | None = None,
        initial_value: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        usual = self.usual_rate, self.usual_exploration, self.usual_epsilon
        rules = self.hyperparameters = Hyperparameters(
            alpha, tau, exploration, epsilon, temperature, exploration_tau, *usual
        )
        optimism = self._start(env, initial_value, rules.optimistic)
        if optimism.leak and not rules.kesten:  # a given rate comes with the textbook's targets
            optimism = Optimism.at(0.0 if optimism.echo else optimism.ceiling[0])
        self.table = QTable(
            q=np.full(self.shape, optimism.ceiling[0]),
            updates=np.zeros(self.shape, np.int64),
            legal=np.ones(self.shape, np.bool_),
            stream=new_stream(self.seeds.agent),
            gamma=self.gamma,
            errors=Errors.none(self.shape)._replace(**self._uses_of_errors()),
            optimism=optimism,
            **rules.fields(),
        )

    @property
    def usual_epsilon(self) -> float:
        """ε for optimistic exploration. It must fade where exploring lowers the values learned."""
        return 0.0 if self.on_policy else 0.05

    def adjust(self, name: str, value: Any) -> None:
        """Put a setting's new value into the table."""
        super().adjust(name, value)
        self.table = self.table._replace(
            errors=self.table.errors._replace(**self._uses_of_errors())
        )

    def lift(self, rise: float) -> None:
        """Raise every value with the ceiling, and let each fall quickly again."""
        self.table.q[:] += rise
        self.table.errors.reversals[:] = 0

    def _uses_of_errors(self) -> dict[str, Any]:
        rules = self.hyperparameters
        assert rules is not None
        return {
            "kesten": rules.kesten and self.by_kesten,
            "optimistic": rules.optimistic,
            "fades": rules.optimistic and self.on_policy,
        }


def are_pairs(pairs: Ints, shape: tuple[int, ...]) -> bool:
    """Whether each row of an array indexes a table of this shape."""
    return pairs.shape[1] == 2 and bool(((pairs >= 0) & (pairs < shape)).all())


def first_best(values: Floats, legal: Bools | bool) -> Ints:
    """The first legal action of the best value, along the last axis."""
    floor = np.finfo(np.float64).min  # a legal action worth −inf still beats an illegal one
    return np.where(legal, np.maximum(values, floor), -np.inf).argmax(axis=-1)
