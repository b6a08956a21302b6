"""The chase for one player, against a fixed opponent."""

from typing import Any

import gymnasium as gym

from ..continuous_game import PlayerView
from .game import ChaseGame


class ChaseEnv(PlayerView):
    """By default the pursuer, against an evader who runs straight away. See `ChaseGame`."""

    metadata = ChaseGame.metadata

    def __init__(
        self,
        *,
        player: int | str = "pursuer",
        opponent: Any = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(ChaseGame(**options), player, opponent, render_mode)


def timed_chase(**options: Any) -> gym.Env[Any, Any]:
    """A `ChaseEnv` whose episodes are cut at the deadline, if it is a game of degree."""
    env = ChaseEnv(**options)
    limit = env.game.max_cycles
    return env if limit is None else gym.wrappers.TimeLimit(env, limit)
