"""A game in progress, and what a player observes of it.

An observation has the 198 inputs under "observation", and the "dice" of the player on roll.
Action i is the ith legal play, so the mask is a run of ones. With no legal play, action 0 passes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from rlzoo.core.kernel import interpreted

from .board import (
    CHECKERS,
    OFF,
    START,
    Board,
    Dice,
    checked_dice,
    is_over,
    opening_roll,
    points_lost,
    roll,
    unfinished,
)
from .inputs import BLACK, N_INPUTS, WHITE, Singles, decode, encode, write_inputs
from .moves import notation, results

NAMES = ("White", "Black")
_roll = interpreted(roll)
_PARTS = {"observation", "dice"}
_RESULTS = ("a game, 1 point", "a gammon, 2 points", "a backgammon, 3 points")


class Match:
    """One game, from the opening roll or from `options={"state": position_id, "dice": …}`.

    Attributes:
        board: The position, as the player on roll sees it.
        turn: Their colour.
        dice: Their roll.
        results: The board after each of their actions.
        points: White's points: 0 until the game is over.
    """

    def __init__(self, rng: np.random.Generator, options: Mapping[str, Any] | None = None) -> None:
        options = options or {}
        dice = checked_dice(options["dice"]) if "dice" in options else None
        self._last: tuple[Board, Dice, int] | None = None
        if "state" in options:
            self._begin(unfinished(options["state"]), WHITE, dice or roll(rng.random()))
        else:
            dice = dice or opening_roll(rng.random())
            if dice[0] == dice[1]:
                raise ValueError(f"the opening dice are White's and Black's, and differ: {dice}")
            self._begin(START.copy(), WHITE if dice[0] > dice[1] else BLACK, dice)

    def play(self, action: int, rng: np.random.Generator) -> None:
        """Make one of the legal plays, and roll for the other player."""
        self._last = (self.board, self.dice, action)
        self._begin(self.results[action], 1 - self.turn, _roll(rng.random()))

    def observation(self) -> dict[str, np.ndarray]:
        """What both players see."""
        inputs = np.empty(N_INPUTS, np.float32)
        write_inputs(self.board, self.turn, inputs)
        return {"observation": inputs, "dice": np.array(self.dice, np.int64)}

    def as_white_sees_it(self) -> Board:
        """The board with White in row 0."""
        return self.board if self.turn == WHITE else self.board[::-1]

    def caption(self) -> str:
        """The last play, with White's numbers for the points, and then the roll or the result."""
        other, last = NAMES[1 - self.turn], ""
        if self._last:
            moves = notation(*self._last, mirrored=self.turn == WHITE)
            last = f"{other} rolled {_written(self._last[1])}: {moves}. "
        if self.points:
            return f"{last}{other} wins {_RESULTS[int(abs(self.points)) - 1]}."
        return f"{last}{NAMES[self.turn]} to play {_written(self.dice)}."

    def _begin(self, board: Board, turn: int, dice: Dice) -> None:
        self.board, self.turn, self.dice = board, turn, dice
        self.over = board.item(1, OFF) == CHECKERS
        self.points: float = points_lost(board) * (-1 if turn == WHITE else 1) if self.over else 0
        self.results = board[None, ::-1].copy() if self.over else results(board, dice)


def _written(dice: Dice) -> str:
    return f"{max(dice)}-{min(dice)}"


def observation_spaces() -> dict[str, spaces.Space[Any]]:
    """The parts of an observation."""
    return {
        "observation": spaces.Box(0, CHECKERS / 2, (N_INPUTS,), np.float32),
        "dice": spaces.Box(1, 6, (2,), np.int64),
    }


def read_observation(observation: Any) -> tuple[Board, int, Dice]:
    """The board, the colour on roll and the dice: from an observation, or from the `Match`."""
    if isinstance(observation, Match) and not observation.over:
        return observation.board, observation.turn, observation.dice
    if not (isinstance(observation, Mapping) and observation.keys() >= _PARTS):
        raise TypeError(f"observation must come from Backgammon-v0, not {observation!r:.60}")
    inputs = np.array(observation["observation"], np.float32)
    if inputs.shape != (N_INPUTS,):
        raise ValueError(f"observation must hold {N_INPUTS} inputs, not shape {inputs.shape}")
    board, turn = decode(inputs)
    if is_over(board):
        raise ValueError("the game is over in this observation")
    return board, turn, checked_dice(observation["dice"])


def afterstates(observation: Any) -> Singles:
    """The 198 inputs after each legal action, one row each, with the other player on roll."""
    board, turn, dice = read_observation(observation)
    return encode(results(board, dice), 1 - turn)
