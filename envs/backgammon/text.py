"""The board in ASCII. White is O and moves from 24 down to 1; Black is X."""

from .board import BAR, OFF, Board, pips

_TOP, _BOTTOM = range(13, 25), range(12, 0, -1)
_HEIGHT = 5  # a taller stack shows its count in the last place


def text_board(board: Board) -> str:
    """A board whose row 0 is White."""

    def line(cells: list[str], edge: str = "|") -> str:
        halves = ("".join(f"{cell:>2} " for cell in half) for half in (cells[:6], cells[6:]))
        return f"{edge}{f'{edge} {edge}'.join(halves)}{edge}".rstrip()

    def cell(point: int, height: int) -> str:
        white, black = int(board[0, point]), int(board[1, BAR - point])
        if height == _HEIGHT < white + black:
            return str(white + black)
        return ("O" if white else "X") if white + black >= height else "." * (height == 1)

    def stacks(points: range) -> list[str]:
        return [line([cell(point, n) for point in points]) for n in range(1, _HEIGHT + 1)]

    border = f"+{'-' * 18}+-+{'-' * 18}+"
    totals = [
        f"{name}: {side[BAR]} on the bar, {side[OFF]} off, {left} pips"
        for name, side, left in zip(("White O", "Black X"), board, pips(board), strict=True)
    ]
    top, bottom = (line([str(point) for point in points], " ") for points in (_TOP, _BOTTOM))
    rows = [*stacks(_TOP), line([""] * 12), *reversed(stacks(_BOTTOM))]
    return "\n".join([top, border, *rows, border, bottom, *totals])
