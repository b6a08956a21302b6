"""An episode so far, as both games hand it to the drawing."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from .rules import SUBSTEPS, Missile, aircraft_speed, fly


class Leg(NamedTuple):
    """One step: the turn that was flown, and the missiles before it."""

    turn: float
    missiles: list[Missile]


class Track(NamedTuple):
    """Where something has been, and which way it faces. Places are complex: 1 is north, i east."""

    points: list[complex]
    facing: complex


class Flight(NamedTuple):
    """The steps on record, and the present."""

    legs: list[Leg]
    missiles: list[Missile]
    time: int
    hit: bool

    def status(self) -> str:
        """The time, and the outcome if there is one."""
        escaped = all(missile.speed == 0 for missile in self.missiles)
        return f"step {self.time}" + (": hit" if self.hit else ": escaped" if escaped else "")

    def text(self) -> str:
        """The status, and a line for each missile that still flies."""
        line = "missile: bearing {:.0f}, heading {:.0f}, speed {:.0f}, range {:.0f}"
        lines = [line.format(*missile) for missile in self.missiles if missile.speed]
        return "\n".join([self.status(), *lines, ""])

    def tracks(self) -> tuple[Track, list[Track]]:
        """The aircraft's and the missiles' paths over the ground, found by flying them again."""
        aircraft, nose = [0j], 1 + 0j
        missiles = [Track([], 1) for _ in self.missiles]
        for turn, before in self.legs:
            place, nose = aircraft[-1], nose * _unit(turn)
            paths = {i: _path(missile, turn) for i, missile in enumerate(before) if missile.speed}
            substeps = min((len(path) - 1 for path in paths.values()), default=SUBSTEPS)
            flown = place + nose * aircraft_speed(turn) * np.arange(substeps + 1) / SUBSTEPS
            aircraft += flown[1:].tolist()
            for i, path in paths.items():
                points = (flown + nose * path[: substeps + 1]).tolist()
                facing = _unit(math.degrees(cmath.phase(points[-1] - points[-2])))
                missiles[i] = Track(missiles[i].points + points, facing)
        for i, missile in enumerate(self.missiles):
            if missile.speed and not (self.hit and self.legs):
                sight = nose * _unit(missile.bearing)
                points = [*missiles[i].points, aircraft[-1] + sight * missile.range]
                missiles[i] = Track(points, -sight * _unit(missile.heading))
        return Track(aircraft, nose), missiles


def _unit(degrees: float) -> complex:
    return cmath.rect(1, math.radians(degrees))


def _path(missile: Missile, turn: float) -> np.ndarray:
    """The missile's offsets from the aircraft through a step, up to a hit."""
    path = np.full((SUBSTEPS, 2), np.nan)
    fly(Missile(*map(float, missile)), float(turn), path)
    offsets = path[~np.isnan(path[:, 0])] @ (1, 1j)
    return np.array([missile.range * _unit(missile.bearing - turn), *offsets])
