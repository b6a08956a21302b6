"""Backgammon for two players who take turns, as a PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from rlzoo.core import checks

from .match import Match, Played, observation_spaces
from .moves import MAX_PLAYS


class BackgammonGame(Played, AECEnv):
    """Cubeless backgammon between "white" and "black". The loser pays 1, 2 or 3 points.

    An observation holds the 198 inputs under "observation", the "dice", and an "action_mask" that
    is all zeros for a player who is not on roll. Action i is the ith legal play, and a masked
    action raises. Through `gym.make` you are White against an `opponent`: "td-gammon" (the
    default), "random", an agent or its file, or a function of the observation.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        **Played.metadata,
        "name": "Backgammon-v0",
        "is_parallelizable": False,
    }

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.possible_agents = ["white", "black"]
        self.np_random = np.random.default_rng()
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(MAX_PLAYS) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                {**observation_spaces(), "action_mask": spaces.Box(0, 1, (MAX_PLAYS,), np.int8)}
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """The 198 inputs, the dice and the mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """An index into the legal plays."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Roll for the first move. `options={"state": position_id}` puts White on roll there."""
        if checks.seed("seed", seed) is not None:
            self.np_random = np.random.default_rng(seed)
        self._match = Match(self.np_random, options)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._pass_the_turn()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """What a player sees."""
        match = self.match
        colour = self.possible_agents.index(checks.choice("agent", agent, self.possible_agents))
        on_roll = colour == match.turn and not match.points
        return {**match.observation(), "action_mask": match.mask() * np.int8(on_roll)}

    def step(self, action: Any) -> None:
        """Make the selected player's play. Once the game is over, each steps with None."""
        match = self.match
        if match.points:
            self._was_dead_step(action)
            return
        match.play(checks.integer("action", action, 0, len(match.results) - 1), self.np_random)
        if match.points:
            self.rewards = {"white": float(match.points), "black": -float(match.points)}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        self._pass_the_turn()

    def _pass_the_turn(self) -> None:
        self.agent_selection = self.possible_agents[self.match.turn]
        self._show()
