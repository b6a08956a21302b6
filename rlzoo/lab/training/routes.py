"""The two ways to run a learner in an environment or a game. For a seed, they agree."""

import inspect
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from rlzoo.agents.learner import Learner
from rlzoo.core.games.joint import Joint
from rlzoo.core.games.match import match, same_view
from rlzoo.core.games.simultaneous import is_plain_game
from rlzoo.core.kernel import specialised
from rlzoo.core.loop import CompiledAgent, Episode, Simulator, interact
from rlzoo.core.single.mdp_env import MDPEnv
from rlzoo.core.single.wrappers import is_plain, time_limit
from rlzoo.core.spaces import codec
from rlzoo.core.types import Floats, Ints
from rlzoo.lab.players.seats import Player, compiles

ENDLESS = 2**62
_ROOM = 2**18  # for episodes or rewards, in one call of the compiled loop


class Chunk(NamedTuple):
    """Some training: the episodes that ended in it, its steps, and perhaps their rewards."""

    returns: Floats
    lengths: Ints
    steps: int
    rewards: Floats | None = None


class Route(Protocol):
    """Training under way. A route resets its environment, with the seed if any, when it is made."""

    compiled: bool
    episode: Episode

    def advance(self, steps: int, episodes: int, by_step: bool) -> Chunk:
        """Train for at most this many steps and episodes. `by_step` keeps each reward."""


def can_compile(agent: Any, env: Any) -> bool:
    """Whether the compiled loop would skip none of the user's code."""
    return compiles(agent) and is_plain(env)


def env_route(agent: Any, env: Any, seed: int | None, compiled: bool, cut: int) -> Route:
    """For one learner, whose episodes are also cut at `cut` steps."""
    compiled = compiled and can_compile(agent, env)
    if isinstance(agent, Learner) and agent.starts_anywhere and isinstance(env.unwrapped, MDPEnv):
        compiled = compiled and type(env.unwrapped).simulator is MDPEnv.simulator
        env = _ExploringStarts(env)
    if compiled:
        return _CompiledRoute(agent, env, seed, min(time_limit(env) or ENDLESS, cut))
    return _StepRoute(agent, env, seed, cut)


def game_route(
    players: list[Player], game: Any, seat: int, seed: int | None, compiled: bool
) -> Route:
    """For two players who move at once. The returns are those of `seat`."""
    if compiled and is_plain_game(game) and all(player.kernels() for player in players):
        return _CompiledGameRoute(players, game, seat, seed)
    joint = Joint(game, seat)
    return _StepRoute(_Pair(players, joint), joint, seed, ENDLESS)


class _ExploringStarts(gym.Wrapper[Any, Any, Any, Any]):
    """Starts each episode of an `MDPEnv` in any state that is not terminal."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        mdp = env.unwrapped.mdp
        weights = ~mdp.terminal if not mdp.terminal.all() else mdp.terminal
        self.twin = MDPEnv(mdp.with_start(weights / weights.sum()))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.env.reset(seed=seed)
        self.twin.np_random = self.unwrapped.np_random
        return self.env.reset(options={"state": self.twin.reset()[0]})


class _StepRoute:
    """Through `reset`, `step`, `act` and `observe`: any agent in any environment."""

    compiled = False

    def __init__(self, agent: Any, env: Any, seed: int | None, cut: int) -> None:
        self._agent, self._env, self._cut = agent, env, cut
        self._timed = "duration" in inspect.signature(agent.observe).parameters
        observation, info = env.reset(seed=seed)
        self.episode = Episode(True, (observation, info.get("action_mask")), 0.0, 0)

    def advance(self, steps: int, episodes: int, by_step: bool) -> Chunk:
        act, observe, step = self._agent.act, self._agent.observe, self._env.step
        running, (observation, mask), total, length = self.episode
        taken, timed, cut = 0, self._timed, self._cut
        returns: list[float] = []
        lengths: list[int] = []
        rewards: list[float] = []
        while taken < steps and len(returns) < episodes:
            if not running:
                observation, info = self._env.reset()
                running, mask, total, length = True, info.get("action_mask"), 0.0, 0
            action = act(observation, mask)
            following, reward, terminated, truncated, info = step(action)
            total, length, taken = total + float(reward), length + 1, taken + 1
            rewards.append(reward)
            mask, truncated = info.get("action_mask"), truncated or length >= cut
            if timed and "duration" in info:
                time = {"duration": info["duration"]}
                observe(observation, action, reward, following, terminated, truncated, mask, **time)
            else:
                observe(observation, action, reward, following, terminated, truncated, mask)
            observation = following
            if terminated or truncated:
                returns.append(total)
                lengths.append(length)
                running = False
        self.episode = Episode(running, (observation, mask), total, length)
        kept = np.array(rewards, np.float64).reshape(taken) if by_step else None
        return Chunk(np.array(returns, np.float64), np.array(lengths, np.int64), taken, kept)


class _Pair:
    """Two players as the one agent of a `Joint` game."""

    def __init__(self, players: list[Player], joint: Joint) -> None:
        self._players, self._joint = players, joint

    def act(self, seen: Any, masks: Any) -> tuple[Any, Any]:
        first, second = self._players
        return first.act(seen[0], masks[0]), second.act(seen[second.eyes], masks[1])

    def observe(self, seen: Any, actions: Any, _: float, following: Any, *ends: Any) -> None:
        for seat, player in enumerate(self._players):
            reward, terminated, truncated = self._joint.results[seat]
            result = (reward, following[player.eyes], terminated, truncated, ends[2][seat])
            player.observe(actions[1 - seat], seen[player.eyes], actions[seat], *result)


class _CompiledRoute:
    """The same loop as one kernel, over the learner's table and the environment's simulator."""

    compiled = True
    _interact: Any

    def __init__(self, agent: Learner, env: Any, seed: int | None, limit: int) -> None:
        self._learners, self._env = [agent], env.unwrapped
        state = agent.states.encode(env.reset(seed=seed)[0])
        self._begin(
            state, limit, (env.twin if isinstance(env, _ExploringStarts) else self._env).simulator
        )

    def advance(self, steps: int, episodes: int, by_step: bool) -> Chunk:
        steps = min(steps, _ROOM) if by_step else steps
        arguments = self._arguments(steps, min(steps, episodes, _ROOM), steps * by_step)
        *_, returns, lengths, rewards = arguments
        episode, taken, ended = self._interact(*arguments)
        self.episode = Episode(*episode)
        self._catch_up()
        for learner in self._learners:
            own = learner.compiled
            if own.full is not Learner.full_kernel and own.full(own.table):
                learner.grow()
        kept = rewards[:taken] if by_step else None
        return Chunk(returns[:ended], lengths[:ended], taken, kept)

    def _begin(self, state: Any, limit: int, simulator: Simulator) -> None:
        self.episode, self._limit = Episode(True, state, 0.0, 0), limit
        self._simulator = simulator
        self._interact = specialised(interact, *self._arguments(0, 0, 0))

    def _arguments(self, steps: int, episodes: int, rewards: int) -> tuple[Any, ...]:
        records = np.empty(episodes), np.empty(episodes, np.int64), np.empty(rewards)
        return *self._kernels(), self._env.np_random, self.episode, self._limit, steps, *records

    def _kernels(self) -> tuple[CompiledAgent, Simulator]:
        return self._learners[0].compiled, self._simulator

    def _catch_up(self) -> None:
        """Tell the environment's Python side where the loop has left it."""
        self._env.state = self.episode.state


class _CompiledGameRoute(_CompiledRoute):
    def __init__(self, players: list[Player], game: Any, seat: int, seed: int | None) -> None:
        self._players, self._env, self._seat = players, game, seat
        self._learners = [player.agent for player in players if player.learns]
        game.reset(seed=seed)
        self._begin(
            codec(game.state_space, "state").encode(game.state()),
            game.max_cycles or ENDLESS,
            game.simulator,
        )

    def _kernels(self) -> tuple[CompiledAgent, Simulator]:
        first, second = (player.kernels() for player in self._players)
        view = type(self._env).second_view if self._players[1].eyes else same_view
        assert first is not None
        assert second is not None
        return match(first, second, self._simulator, view, self._seat)

    def _catch_up(self) -> None:
        game = self._env
        running, game.position, _, game.cycles = self.episode
        game.agents, game.moves = game.possible_agents[:] if running else [], []
