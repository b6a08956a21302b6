"""A grid over the missile's states, and interpolation on it.

Each cell is cut into simplices (Kuhn's triangulation), so a point is a mixture of 5 of the cell's
16 corners. The weights of that mixture serve as transition probabilities, and to interpolate
values.
"""

import math
from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints

from .rules import CAPTURE_RADIUS, HORIZON, LAUNCH_SPEED, STALL_SPEED, Missile

CORNERS = 5
_INTERVALS = (16, 10, 7, 15)  # on each axis, at resolution 1


class Grid(NamedTuple):
    """The nodes on each axis, as whole numbers. Bearing 180 is bearing −180 again."""

    bearing: Floats
    heading: Floats
    speed: Floats
    range: Floats

    @classmethod
    def of(cls, resolution: float) -> "Grid":
        """Nodes crowd where a little changes much: close by, and pointing at the aircraft."""
        u, v, w, z = (np.linspace(0, 1, n + 1) for n in _intervals(resolution))
        side = 2 * v - 1
        axes = (
            360 * u - 180,
            180 * side * (0.15 + 0.85 * side**2),
            STALL_SPEED + (LAUNCH_SPEED[1] - STALL_SPEED) * w,
            CAPTURE_RADIUS + (HORIZON - CAPTURE_RADIUS) * z * (0.3 + 0.7 * z**2),
        )
        return cls(*(np.round(axis) + 0.0 for axis in axes))

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of distinct nodes on each axis."""
        return (len(self.bearing) - 1, *map(len, self[1:]))

    def nodes(self) -> Floats:
        """Every node, (n, 4), in the order of their numbers."""
        axes = np.meshgrid(self.bearing[:-1], *self[1:], indexing="ij")
        return np.stack(axes, axis=-1).reshape(-1, 4)


def count_nodes(resolution: float) -> int:
    """The size of `Grid.of(resolution)`, without making it."""
    around, *others = _intervals(resolution)
    return around * math.prod(n + 1 for n in others)


def _intervals(resolution: float) -> list[int]:
    around, across, *others = (n * resolution for n in _INTERVALS)
    return [2 * round(around / 2), 2 * round(across / 2), *map(round, others)]  # 0 is a node


@kernel(inline=False)
def locate(grid: Grid, missile: Missile, corners: Ints, weights: Floats) -> None:
    """Fill in the nodes around a missile's state, and the weights that average them to it."""
    speeds = len(grid.range)
    headings = speeds * len(grid.speed)
    bearings = headings * len(grid.heading)
    strides, size = (bearings, headings, speeds, 1), bearings * (len(grid.bearing) - 1)
    node = 0
    for axis in range(4):  # sort the axes by how far across its cell the point lies
        cell, share = _cell(grid[axis], missile[axis])
        node += cell * strides[axis]
        k = axis
        while k > 0 and weights[k] < share:
            corners[k + 1], weights[k + 1] = corners[k], weights[k]
            k -= 1
        corners[k + 1], weights[k + 1] = strides[axis], share
    corners[0], weights[0] = node, 1.0
    for k in range(1, CORNERS):  # walk from the low corner to the high one, in that order
        corners[k] = (corners[k - 1] + corners[k]) % size
        weights[k - 1] -= weights[k]


@kernel
def _cell(nodes: Floats, value: float) -> tuple[int, float]:
    cell = 0
    while cell < len(nodes) - 2 and value >= nodes[cell + 1]:
        cell += 1
    share = (value - nodes[cell]) / (nodes[cell + 1] - nodes[cell])
    return cell, max(0.0, min(1.0, share))
