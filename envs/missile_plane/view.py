"""The missile or the plane, against a fixed opponent."""

from typing import Any

from ..continuous_game import PlayerView
from .game import MissilePlaneGame


class MissilePlaneEnv(PlayerView):
    """By default the missile, against the optimal plane. See `MissilePlaneGame`."""

    metadata = MissilePlaneGame.metadata

    def __init__(
        self,
        *,
        player: int | str = "missile",
        opponent: Any = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(MissilePlaneGame(**options), player, opponent, render_mode)
