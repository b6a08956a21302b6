"""Real-time dynamic programming: back up the states that greedy trials visit, by a known model.

    V(s) ← max_a Σ p(s′,r | s,a) [r + γ V(s′)]

From optimistic values it finds the best policy, and leaves alone the states that no good policy
reaches (Barto, Bradtke and Singh, 1995).
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.exploration import Exploration, any_best, choose, largest
from rlzoo.agents.parts.state_values import StateValueLearner, set_value
from rlzoo.agents.planning.parts.bellman import action_values, expected_return
from rlzoo.agents.planning.parts.heuristics import Heuristic, initial_values, refuse_free_loops
from rlzoo.agents.tabular import first_best
from rlzoo.core import checks
from rlzoo.core.env_models import NoModelError, model
from rlzoo.core.files import Archive
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes, sample_outcome
from rlzoo.core.models.pairs import Pairs, locate
from rlzoo.core.spaces import Spaces
from rlzoo.core.stream import Stream, below, new_stream, uniform
from rlzoo.core.types import Bools, Floats, Ints

_RESTART = 0.02  # the chance a step that an imagined trial is cut short
_APART: Any = None  # the table holds the outcomes beside the pairs, and they are saved once


class RTDPTable(NamedTuple):
    """The model, the values, and the trials under way."""

    outcomes: Outcomes
    legal: Bools
    gamma: float
    values: Floats
    backups: Ints
    lookahead: Floats  # Q(s,·) for the state in `looked_at`
    looked_at: Ints  # of length 1; −1 once any value has changed
    imagined: Ints  # where the imagined trial is, −1 between trials; empty if there are none
    exploration: Exploration
    stream: Stream
    log: Any = None
    pairs: Any = None  # `Pairs` without its outcomes, unless row s·A + a is that of (s, a)


@kernel
def _learn(table: RTDPTable, step: Transition) -> None:
    _back_up(table, step.state)
    if len(table.imagined):
        _imagine_step(table)


@kernel
def _back_up(table: RTDPTable, state: int) -> None:
    if table.looked_at[0] != state:
        _look_ahead(table, state)
    set_value(table, state, largest(table.lookahead, table.legal[state]))
    table.looked_at[0] = -1


@kernel
def _act(table: RTDPTable, state: int) -> int:
    _look_ahead(table, state)
    return choose(table.exploration, table.lookahead, table.legal[state], table.stream)


@kernel
def _look_ahead(table: RTDPTable, state: int) -> None:
    for action in range(len(table.lookahead)):
        row, reward = locate(table.pairs, len(table.lookahead), state, action)
        if row >= 0:
            reward += expected_return(table.outcomes, table.gamma, table.values, row)
        table.lookahead[action] = reward
    table.looked_at[0] = state


@kernel
def _imagine_step(table: RTDPTable) -> None:
    """One step of a greedy trial in the model, which began in a state drawn at random."""
    state = table.imagined[0]
    if state < 0 or uniform(table.stream) < _RESTART:
        state = below(table.stream, len(table.values))
    _back_up(table, state)
    action = any_best(table.lookahead, table.legal[state], table.stream)
    row, _ = locate(table.pairs, len(table.lookahead), state, action)
    k = sample_outcome(table.outcomes, row, uniform(table.stream))
    table.imagined[0] = -1 if table.outcomes.terminated[k] else table.outcomes.next_states[k]


def _parts(pairs: Pairs) -> tuple[Outcomes, Pairs | None]:
    return pairs.outcomes, None if pairs.plain else pairs._replace(outcomes=_APART)


class RTDP(StateValueLearner):
    """Trial-based RTDP, on the model of `env`. Each episode is a trial.

    Args:
        heuristic: The first values: a number, an array, or a function of the state. None may be
            below the truth. By default, a constant that the model's rewards prove high enough.
        starts: "start" runs trials only from the start states. With "all", each real step is
            joined by a step of an imagined trial, which begins in a state drawn at random.
        epsilon: The chance of a random action. RTDP needs none.
    """

    act_kernel, learn_kernel = _act, _learn
    bytes_per_pair = 1
    growing = ("outcomes", "pairs")
    carried: Mapping[str, str] = {"stream": "."}

    def __init__(
        self,
        env: Any,
        *,
        heuristic: Heuristic = None,
        starts: str = "start",
        epsilon: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        everywhere = checks.choice("starts", starts, ("start", "all")) == "all"
        if isinstance(env, Spaces):  # `restore` brings the model
            outcomes, legal = Outcomes.empty(0, 0), np.ones(self.shape, np.bool_)
            values, pairs = np.zeros(len(legal)), None
        else:
            self.mdp = model(env, self.gamma)
            if not isinstance(self.mdp, MDP):
                raise TypeError("RTDP needs one player's model: use gym.make(id, opponent=...)")
            first_state = getattr(self.states.space, "start", 0)
            if self.mdp.mask.shape != self.shape or first_state != 0:
                raise ValueError("env's table P must number its observations and actions from 0")
            if self.mdp.durations is not None and 0 < self.gamma < 1:
                raise ValueError(
                    "RTDP cannot discount steps that differ in length; use labeled_rtdp"
                )
            refuse_free_loops(self.mdp)
            (outcomes, pairs), legal = _parts(self.mdp.pairs), self.mdp.mask.copy()
            values = initial_values(self.mdp, heuristic)
        self.table = RTDPTable(
            outcomes,
            legal,
            self.gamma,
            values,
            backups=np.zeros(len(values), np.int64),
            lookahead=np.zeros(self.shape[1]),
            looked_at=np.full(1, -1),
            imagined=np.full(int(everywhere), -1),
            exploration=Exploration(checks.probability("epsilon", epsilon), 0.0),
            stream=new_stream(self.seeds.agent),
            pairs=pairs,
        )

    @property
    def q_values(self) -> Floats:
        """One step of lookahead from `values`, (S, A); −inf where the action is masked."""
        return action_values(self.mdp, self.values)

    def lookahead(self, state: int) -> Floats:
        """One row of `q_values`, without the cost of the others. Masks are not applied."""
        scratch = self.table._replace(lookahead=np.empty(self.shape[1]), looked_at=np.full(1, -1))
        _look_ahead(scratch, checks.integer("state", state, 0, self.shape[0] - 1))
        return scratch.lookahead

    def greedy_action(self, state: int, mask: Bools | None) -> int:
        """The first of the best legal actions, by one step of lookahead."""
        legal = self.table.legal[state] if mask is None else mask
        return int(first_best(self.lookahead(state), legal))

    def adapt(self, env: Any) -> None:
        """Under other dynamics it starts afresh, since its values may no longer be optimistic."""
        super().adapt(env)
        with suppress(NoModelError, TypeError):  # under a wrapper, it keeps the model it has
            now, known = model(env).pairs, self.mdp.pairs
            ours, theirs = ((*pairs.outcomes, *pairs[3:]) for pairs in (now, known))
            if now is not known and not all(map(np.array_equal, ours, theirs)):
                self.move(env, {})

    def restore(self, archive: Archive) -> None:
        """Take on a saved agent's values, and its model, which `MDP` checks."""
        blank = Pairs.of(_APART, np.zeros(0, np.int64), np.zeros(0, np.bool_))
        self.table = self.table._replace(
            pairs=blank if "table.pairs.first" in archive.arrays else None
        )
        super().restore(archive)
        outcomes, legal = self.table.outcomes, self.table.legal
        if self.table.pairs is None:
            self.mdp = MDP(outcomes, legal.copy(), gamma=self.gamma)
        else:
            pairs = self.table.pairs._replace(outcomes=outcomes)
            self.mdp = MDP.of(pairs, self.shape[1], self.gamma, None)
            if not np.array_equal(self.mdp.mask, legal):
                raise ValueError("its model does not fit its legal actions")
        outcomes, pairs = _parts(self.mdp.pairs)
        self.table = self.table._replace(outcomes=outcomes, pairs=pairs)

    def is_sound(self) -> bool:
        """Whether the imagined trial is in a state."""
        return bool((self.table.imagined < self.shape[0]).all())
