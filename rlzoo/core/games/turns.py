"""Games played in turns. A `Match` holds the rules, and gets PettingZoo's interface and a view."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from rlzoo.core import checks
from rlzoo.core.drawing.window import Controls
from rlzoo.core.policy import Policy
from rlzoo.core.single.env import Step
from rlzoo.core.single.wrappers import scratch_copy, unchanged
from rlzoo.core.types import Bools, Floats, Picture

from .game import Game, View
from .joint import mask_in


class Match(Protocol):
    """One game in progress, over the game's own kernels. Action i leads to `results[i]`.

    Attributes:
        turn: Whose it is, 0 or 1.
        results: The afterstate of each legal action. There is always one, if only a pass.
        points: The first player's, once the game is `over`. The second has their negative.
    """

    turn: int
    results: Any
    points: float
    over: bool

    def play(self, action: int, rng: np.random.Generator) -> None:
        """Make a legal move, and let chance do whatever comes before the next."""

    def observation(self) -> dict[str, np.ndarray]:
        """The features of the position, which both players see."""


class TurnGame(Game, AECEnv):
    """A zero-sum game of perfect information. A subclass gives `begin`, and its pictures.

    An observation is the match's, with an "action_mask" that is all zeros for the player who is
    not to move. A masked action raises.

    Attributes:
        shared: Its attributes that its views show too.
        viewer: The player whose view it belongs to, if any, so that it can be drawn their way up.
        scored: Whether its games are being played for a score.
    """

    metadata: dict[str, Any] = {**Game.metadata, "render_fps": 1, "is_parallelizable": False}  # noqa: RUF012
    in_turns = True
    shared: tuple[str, ...] = ("match",)
    viewer: int | None = None
    scored = False
    _match: Match | None = None

    def __init__(
        self,
        players: tuple[str, str],
        features: Mapping[str, gym.Space[Any]],
        n_actions: int,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        self.metadata = {"name": type(self).__name__, **self.metadata}
        self.possible_agents, self._n_actions = list(players), n_actions
        self.np_random = np.random.default_rng()
        mask = spaces.Box(0, 1, (n_actions,), np.int8)
        self.action_spaces = {name: spaces.Discrete(n_actions) for name in players}
        self.observation_spaces = {
            name: spaces.Dict({**features, "action_mask": mask}) for name in players
        }

    def begin(self, options: Mapping[str, Any]) -> Match:
        """A new match, by `reset`'s options. It may draw from `np_random`."""
        raise NotImplementedError

    @property
    def match(self) -> Any:
        """The game in progress."""
        if self._match is None:
            raise gym.error.ResetNeeded("call reset first")
        return self._match

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game: from any position, with `options={"state": …}`."""
        if checks.seed("seed", seed) is not None:
            self.np_random = np.random.default_rng(seed)
        self._match, self._turns = self.begin(options or {}), 0
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._pass_the_turn()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """What a player sees."""
        match, mask = self.match, np.zeros(self._n_actions, np.int8)
        if self.seat(agent) == match.turn and not match.over:
            mask[: len(match.results)] = 1
        return {**match.observation(), "action_mask": mask}

    def step(self, action: Any) -> None:
        """Make the selected player's move. Once the game is over, each steps with None."""
        match = self.match
        if match.over or self.truncations.get(self.agent_selection):
            self._was_dead_step(action)
            return
        match.play(checks.integer("action", action, 0, len(match.results) - 1), self.np_random)
        self._turns += 1
        if match.over:
            self.rewards = dict(
                zip(self.agents, (0.0 + match.points, 0.0 - match.points), strict=True)
            )
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        elif self._turns >= 2 * (self.max_cycles or math.inf):
            self.truncations = dict.fromkeys(self.agents, True)
        self._pass_the_turn()

    def follows_its_rules(self) -> bool:
        return unchanged(self, "rlzoo", "reset", "step", "observe")

    def view(self, opponent: Policy, player: int, render_mode: str | None = None) -> View:
        """Its mask is in `info` alone, and a masked action wraps round to a legal one."""
        return _Lenient(scratch_copy(self), opponent, player, render_mode)

    def scoring_view(self, opponent: Policy, player: int) -> View:
        return TurnView(scratch_copy(self), opponent, player)

    def measures(self, policy: Policy, player: int, returns: Floats) -> dict[str, float]:
        """The share of the games that were won."""
        won = returns > 0
        error = float(won.std(ddof=1)) / math.sqrt(len(won))
        return {"wins": float(won.mean()), "wins_standard_error": error}

    def _pass_the_turn(self) -> None:
        self.agent_selection = self.possible_agents[self.match.turn]
        if self.render_mode == "human":
            self.render()


class TurnView(View):
    """One side of any game in turns. A step is that player's move, and the opponent's reply.

    Attributes:
        for_scoring: Whether its games are `scored` ones, unless it draws them for someone to see.
        shows_match: Whether its observations may be the `Match` itself, for a player who reads one.

    Args:
        aec: The PettingZoo environment to step, if that is not `game` itself.
    """

    for_scoring = True
    shows_match = False

    def __init__(
        self,
        game: Any,
        opponent: Policy,
        player: int,
        render_mode: str | None = None,
        aec: Any = None,
    ) -> None:
        super().__init__(render_mode)
        self._sit(game, player)
        self.opponent, self._aec = opponent, game if aec is None else aec
        self._name, self._over = game.possible_agents[player], True
        self._passed: list[Picture] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, and let the opponent move if it is first. `options` are the game's."""
        super().reset(seed=checks.seed("seed", seed))
        if isinstance(inner := self._aec.unwrapped, TurnGame):
            inner.viewer, inner.scored = self.player, self.for_scoring and not self.render_mode
        if isinstance(self.game, TurnGame):
            self._aec.np_random = self.np_random
            self._aec.reset(options=options)
        else:
            self._aec.reset(seed=int(self.np_random.integers(2**31)), options=options)
        self.opponent.begin(self.np_random)
        plain = isinstance(self._aec, TurnGame) and self._aec.follows_its_rules()
        self._readable = plain and unchanged(self._aec.match, "rlzoo", "observation")
        self._owed, self._over = 0.0, False
        return self._reply()

    def step(self, action: Any) -> Step:
        """Move, and let the opponent answer."""
        if self._over:
            raise gym.error.ResetNeeded("call reset before step, and after a game ends")
        if not self._ended():  # as it may have, by the opponent's first move
            self._move(action)
        observation, info = self._reply()
        ends = bool(self._aec.terminations[self._name]), bool(self._aec.truncations[self._name])
        reward, self._owed, self._over = self._owed, 0.0, True in ends
        return observation, reward, *ends, info

    def action_masks(self) -> Bools:
        """The legal actions now, under the name that sb3-contrib's MaskablePPO looks for."""
        return np.ones(self.action_space.n, np.bool_) if self._mask is None else self._mask > 0  # type: ignore[attr-defined]

    def passed(self) -> list[Picture]:
        """The board before each of the opponent's moves."""
        return self._passed

    def controls(self) -> Controls | None:
        """The game's."""
        return self.game.controls()

    def __getattr__(self, name: str) -> Any:
        game = vars(self).get("game")
        if isinstance(game, TurnGame) and name in game.shared:
            return getattr(game, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _ended(self) -> bool:
        return bool(self._aec.terminations[self._name] or self._aec.truncations[self._name])

    def _move(self, action: Any) -> None:
        self._aec.step(action)
        self._owed += float(self._aec.rewards[self._name])

    def _look(self, name: str, reads_matches: bool) -> tuple[Any, Any]:
        if reads_matches and self._readable:
            return self._aec.match, None
        observation = self._aec.observe(name)
        return observation, mask_in(observation, self._aec.infos[name])

    def _reply(self) -> tuple[Any, dict[str, Any]]:
        aec, opponent, game, self._passed = self._aec, self.opponent, self.game, []
        while True:
            if self.render_mode == "human":
                self.render()
            if (ended := self._ended()) or aec.agent_selection == self._name:
                break
            if self.render_mode == "rgb_array":
                self._passed.append(self.picture())
            reply = opponent.act(*self._look(aec.agent_selection, opponent.reads_matches))
            if isinstance(game, TurnGame):
                checks.integer("the opponent's action", reply, 0, len(game.match.results) - 1)
            self._move(reply)
        observation, mask = self._look(self._name, self.shows_match)
        if mask is not None and ended and not mask.any():  # a mask always allows something
            mask = (np.arange(len(mask)) == 0).astype(np.int8)
        self._mask = mask
        return observation, {} if mask is None else {"action_mask": mask}


class _Lenient(TurnView):
    """As Gymnasium's learners need it: they may not know of masks."""

    for_scoring = False

    def __init__(self, game: TurnGame, *arguments: Any) -> None:
        super().__init__(game, *arguments)
        parts: Any = self.observation_space
        self.observation_space = spaces.Dict({k: parts[k] for k in parts if k != "action_mask"})

    def _move(self, action: Any) -> None:
        if self._aec.agent_selection == self._name:
            action = checks.integer("action", action, 0, self._aec._n_actions - 1)
            action %= len(self._aec.match.results)
        super()._move(action)

    def _reply(self) -> tuple[Any, dict[str, Any]]:
        observation, info = super()._reply()
        del observation["action_mask"]
        return observation, info
