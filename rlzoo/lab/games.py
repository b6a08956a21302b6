"""Two-player games by id."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from rlzoo.core import checks
from rlzoo.envs.registry import ENTRIES

from .game_routes import CompiledGameRoute, StepGameRoute, can_compile
from .routes import Route
from .stand_ins import Scripted, StandIn


def make_game(id: str, *, max_episode_steps: int | None = None, **options: Any) -> Any:
    """The PettingZoo environment of a two-player game: parallel, or AEC if players take turns."""
    games = [name for name, entry in ENTRIES.items() if entry.game]
    name = checks.choice("the game", str(id).removeprefix("rlzoo:"), games)
    entry = ENTRIES[name]
    kind: Any = load_env_creator(str(entry.game))
    game = kind(**(entry.options or {}) | options)
    game.spec = gym.spec(name)
    limit = entry.limit if max_episode_steps is None else max_episode_steps
    if limit is not None:
        game.max_cycles = checks.integer("max_episode_steps", limit, 1)
    return game


def game_route(agent: Any, game: Any, opponent: Any, seed: int | None, compiled: bool) -> Route:
    """Training under way."""
    name = game.possible_agents[1]
    second = agent if opponent is None else opponent
    if isinstance(opponent, str):
        second = StandIn.random(game.observation_space(name), game.action_space(name), game.memory)
    elif callable(opponent):
        second = Scripted(opponent)
    fast = compiled and can_compile(agent, second, game)
    return (CompiledGameRoute if fast else StepGameRoute)(agent, second, game, seed)
