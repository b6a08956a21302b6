"""What happened in a move, worked out from the rules, for the pictures."""

from typing import TYPE_CHECKING, Any, NamedTuple

from rlzoo.core.kernel import interpreted

from .rules import ACCELERATIONS, accelerate, drive
from .tracks import FINISH, ROAD, START, WALL

if TYPE_CHECKING:
    from .env import RacetrackEnv

_accelerate, _drive = interpreted(accelerate), interpreted(drive)  # too few calls to compile for


class Leg(NamedTuple):
    """One move's line, from cell to cell. A crash ends it on the last road cell."""

    origin: tuple[int, int]
    end: tuple[int, int]
    slipped: bool
    crashed: bool


def leg(env: "RacetrackEnv", state: int, action: int, next_state: int) -> Leg:
    """The move, as a slip only if the intended acceleration cannot explain it."""
    row, column, *velocity = env.decode(state)
    after, finished = env.decode(next_state), env.mdp.terminal[next_state]
    meant: Any = env.mdp.action_labels[action]
    gusts = [(meant[0] + i, meant[1] + j) for i, j in ACCELERATIONS] if env.wind else [(0, 0)]
    for push in [meant, *gusts]:
        down, right = (_accelerate(env.rules, *axis) for axis in zip(velocity, push, strict=True))
        met, *end = _drive(env.cells, row, column, down, right)
        placed = env.cells[after[:2]] == START if env.rules.restart else after[:2] == tuple(end)
        fits = {
            FINISH: finished,
            ROAD: after == (*end, down, right),
            WALL: placed and after[2:] == (0, 0),
        }
        if fits[met]:
            return Leg((row, column), (end[0], end[1]), push != meant, met == WALL)
    return Leg((row, column), after[:2], False, False)  # a step taken after the finish
