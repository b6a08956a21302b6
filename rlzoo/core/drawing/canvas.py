"""Drawing frames with pygame, in one palette. None of it needs a display."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlzoo.core.types import Picture

from .window import load_pygame

pygame = load_pygame()

Point = tuple[float, float]

PAPER, FLOOR, LINE, GREY, INK = "#ffffff", "#f2f0ea", "#d5d2c8", "#8a8f98", "#2b303a"
BLUE, ORANGE, GREEN, RED, YELLOW = "#1f6fb5", "#e8862a", "#3a9d5d", "#d1403f", "#f2c744"
WALL = "#4a505c"


class Canvas:
    """A drawing area with a line of caption under it. `surface` is pygame's, for anything else."""

    CAPTION = 36

    def __init__(self, width: int, height: int, caption: str = "") -> None:
        self.width, self.height = width, height
        self.surface = pygame.Surface((width, height + self.CAPTION))
        self.surface.fill(PAPER)
        self.text(caption, (12, height + self.CAPTION / 2), anchor="midleft")

    def rect(self, colour: str, x: float, y: float, width: float, height: float) -> None:
        """A filled rectangle, from its top left corner."""
        self.surface.fill(colour, (round(x), round(y), round(width), round(height)))

    def circle(self, colour: str, centre: Point, radius: float, width: int = 0) -> None:
        """A disc, or with `width` a ring."""
        pygame.draw.aacircle(self.surface, colour, centre, radius, width)

    def line(self, colour: str, points: Sequence[Point], width: int = 2) -> None:
        """A line through some points."""
        if len(points) > 1:
            pygame.draw.lines(self.surface, colour, False, points, width)

    def polygon(self, colour: str, points: Sequence[Point]) -> None:
        """A filled polygon."""
        pygame.draw.polygon(self.surface, colour, points)
        pygame.draw.aalines(self.surface, colour, True, points)

    def arrow(self, colour: str, tail: Point, tip: Point, width: int = 3) -> None:
        """An arrow, unless its ends coincide."""
        length = math.dist(tail, tip)
        if length >= 1:
            head = min(3.5 * width, length)
            dx, dy = (head * (b - a) / length for a, b in zip(tail, tip, strict=True))
            x, y = tip[0] - dx, tip[1] - dy
            self.line(colour, [tail, (x, y)], width)
            self.polygon(colour, [tip, (x - dy / 2, y + dx / 2), (x + dy / 2, y - dx / 2)])

    def cross(self, colour: str, centre: Point, radius: float, width: int = 3) -> None:
        """An ×."""
        x, y = centre
        for slope in (radius, -radius):
            self.line(colour, [(x - radius, y - slope), (x + radius, y + slope)], width)

    def text(
        self, text: str, at: Point, size: int = 24, colour: str = INK, anchor: str = "center"
    ) -> None:
        """Text, with its `anchor` (a point of a pygame `Rect`, such as "midleft") at a place."""
        image = _font(size).render(text, True, colour)
        self.surface.blit(image, image.get_rect(**{anchor: (round(at[0]), round(at[1]))}))

    def picture(self) -> Picture:
        """The finished frame."""
        size = self.surface.get_size()
        pixels = np.empty((size[1], size[0], 3), np.uint8)
        pygame.image.frombuffer(pixels.data, size, "RGB").blit(self.surface, (0, 0))
        return pixels


class CellCanvas(Canvas):
    """A canvas that starts as a map: `cells` holds an index into `colours` for each cell."""

    def __init__(
        self, cells: np.ndarray, colours: Sequence[str], caption: str = "", largest: int = 110
    ) -> None:
        rows, columns = cells.shape
        self.cell = min(largest, 900 / columns, 640 / rows)
        self.cell = math.floor(self.cell) or self.cell
        size = (max(1, round(columns * self.cell)), max(1, round(rows * self.cell)))
        super().__init__(max(size[0], 520), size[1], caption)
        self.left = (self.width - size[0]) // 2
        tiles = pygame.image.frombuffer(cells.astype(np.uint8).tobytes(), (columns, rows), "P")
        tiles.set_palette([pygame.Color(colour) for colour in colours])
        self.surface.blit(pygame.transform.scale(tiles, size), (self.left, 0))
        if self.cell >= 10:
            for row in range(rows + 1):
                self.rect(LINE, self.left, min(row * self.cell, size[1] - 1), size[0], 1)
            for column in range(columns + 1):
                self.rect(LINE, self.left + min(column * self.cell, size[0] - 1), 0, 1, size[1])

    def centre(self, row: float, column: float) -> Point:
        """The middle of a cell."""
        return self.left + (column + 0.5) * self.cell, (row + 0.5) * self.cell


def text_card(text: str) -> Picture:
    """A frame that holds only text."""
    canvas = Canvas(640, 120)
    canvas.text(text, (20, 30), size=28, anchor="topleft")
    return canvas.picture()


def with_footer(picture: Picture, text: str) -> Picture:
    """A frame with a line of small print under it."""
    footer = Canvas(picture.shape[1], 0)
    footer.surface.fill(FLOOR)
    footer.text(text, (12, Canvas.CAPTION / 2), size=18, anchor="midleft")
    return np.concatenate([picture, footer.picture()])


def _font(size: int) -> Any:
    if not pygame.font.get_init():  # also after someone else's pygame.quit()
        pygame.font.init()
        _loaded_font.cache_clear()
    return _loaded_font(size)


@functools.cache
def _loaded_font(size: int) -> Any:
    pygame.register_quit(_loaded_font.cache_clear)
    return pygame.font.Font(None, size)
