"""Agents, and functions of labels, as fixed policies."""

import copy
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from rlzoo.agents.agent import Agent
from rlzoo.core.games.game import Game
from rlzoo.core.models.labels import Matching
from rlzoo.core.models.mdp import MDP
from rlzoo.core.policy import Function, Policy
from rlzoo.core.single.wrappers import unchanged
from rlzoo.core.spaces import Spaces, codec, first_member
from rlzoo.core.types import Bools

from .forms import Acts, Forgets, ReadsMatches, Remembers, Tabulates


def acts_as_written(agent: object) -> bool:
    """Whether an agent is one of ours, whose greedy `act` is its table's and changes nothing."""
    return isinstance(agent, Agent) and unchanged(agent, "rlzoo", "act")


class Greedy(Policy):
    """An agent's greedy choices. Any agent but ours is copied first, so that it stays as it is.

    Args:
        game: Given for an agent that plays the second side by the first player's observations.
        keywords: More for its `act`.
    """

    def __init__(
        self, spaces: Spaces, agent: Acts, game: Game | None = None, **keywords: Any
    ) -> None:
        super().__init__(spaces)
        self.may_vary, self._game, self._keywords = not acts_as_written(agent), game, keywords
        self.agent = copy.deepcopy(agent) if self.may_vary else agent
        self._forgets = self.may_vary and isinstance(agent, Forgets)
        if not self.may_vary and isinstance(agent, ReadsMatches):
            self.reads_matches = agent.reads_matches

    def begin(self, rng: np.random.Generator) -> None:
        if self._forgets:
            self.agent.abandon_episode()  # type: ignore[attr-defined]

    def act(self, observation: Any, mask: Any) -> Any:
        seen = self._game.as_first_sees(observation) if self._game else observation
        return self.agent.act(seen, mask, greedy=True, **self._keywords)

    def table(self, mask: Bools) -> np.ndarray | None:
        agent = self.agent
        return (
            agent.greedy_policy(mask)
            if not self.may_vary and isinstance(agent, Tabulates)
            else None
        )


class Renumbered(Policy):
    """A policy for another problem. In a state that it never saw, it takes the first action."""

    def __init__(self, spaces: Spaces, inner: Policy, matching: Matching, mask: Bools) -> None:
        super().__init__(spaces)
        self.inner, self.may_vary = inner, inner.may_vary
        self._matching, self._mask, self._old_mask = matching, mask, matching.pull(mask)

    def begin(self, rng: np.random.Generator) -> None:
        self.inner.begin(rng)

    def act(self, observation: Any, mask: Any) -> int:
        state, chosen = int(self._matching.states[observation]), -2
        if state >= 0:
            chosen = self.inner.act(state, self._old_mask[state].astype(np.int8))
        legal = self._mask[observation]
        return int((legal * (1 + (self._matching.actions == chosen))).argmax())

    def table(self, mask: Bools) -> np.ndarray | None:
        old = self.inner.table(self._old_mask)
        return None if old is None else self._matching.policy(old, self._mask)


class Controlled(Function):
    """A player with a memory, which starts afresh in each episode."""

    def __init__(self, spaces: Spaces, agent: Remembers, player: int) -> None:
        Policy.__init__(self, spaces)
        self.agent, self._player = agent, player

    def begin(self, rng: np.random.Generator) -> None:
        super().begin(rng)
        self.function = self.agent.controller(self._player)


class Labelled(Function):
    """A function from a state's label to an action's, or to probabilities by action."""

    by_state = True

    def __init__(self, spaces: Spaces, function: Callable[[Any], Any], mdp: MDP) -> None:
        super().__init__(spaces, function)
        self._mdp, self._states = mdp, codec(spaces.observation_space, "observation", finite=True)
        self._numbers = {label: number for number, label in enumerate(mdp.action_labels)}

    def answer(self, observation: Any, mask: Any) -> Any:
        answer = self.function(self._mdp.state_labels[self._states.encode(observation)])
        if not isinstance(answer, Mapping):
            return self._number(answer) + first_member(self.spaces.action_space)
        chances = np.zeros(len(self._numbers))
        chances[[*map(self._number, answer)]] = [*answer.values()]
        return chances

    def _number(self, label: Any) -> int:
        known = isinstance(label, Hashable) and label in self._numbers
        return self._numbers[label] if known else self._mdp.action_index(label)
