"""A bounded set of points in a k-d tree (Bentley, 1975), which finds the nearest without a scan."""

from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints


class Tree(NamedTuple):
    """Point 0 is the root. A point parts those under it along one axis, the next at each depth."""

    points: Floats  # (capacity, dimensions)
    children: Ints  # (capacity, 2): on the lower side and on the upper, or 0 for none
    size: Ints  # one number

    @classmethod
    def empty(cls, capacity: int, dimensions: int) -> "Tree":
        """Room for this many points."""
        children = np.zeros((capacity, 2), np.int64)
        return cls(np.zeros((capacity, dimensions)), children, np.zeros(1, np.int64))

    def is_sound(self) -> bool:
        """Whether every stored point but the root is the child of exactly one earlier point."""
        parents, sides = np.nonzero(self.children)
        children, size = self.children[parents, sides], self.size[0]
        return bool(
            0 <= size <= len(self.points)
            and (children > parents).all()
            and np.array_equal(np.sort(children), np.arange(1, size))
        )


@kernel
def insert(tree: Tree, point: Floats) -> int:
    """Store a point, for which there must be room, and return its number."""
    new, node, axis = tree.size[0], 0, 0
    tree.size[0] += 1
    for k in range(len(point)):
        tree.points[new, k] = point[k]
    while node != new:
        side = 1 if point[axis] >= tree.points[node, axis] else 0
        if tree.children[node, side] == 0:
            tree.children[node, side] = new
        node, axis = tree.children[node, side], (axis + 1) % len(point)
    return node


@kernel(allocates=True)
def nearest(tree: Tree, point: Floats, found: Ints, squares: Floats) -> int:
    """Fill in the nearest points and their squared distances, which are infinite if points run out.

    Returns how many points it looked at.
    """
    points, children, size = tree
    for place in range(len(found)):
        found[place], squares[place] = 0, np.inf
    pending = np.empty((size[0] + 1, 3))  # branches to try: root, axis, least squared distance
    pending[0, 0] = pending[0, 1] = pending[0, 2] = 0.0
    waiting, looked = min(1, size[0]), 0
    while waiting:
        waiting -= 1
        node, axis, bound = int(pending[waiting, 0]), int(pending[waiting, 1]), pending[waiting, 2]
        while bound < squares[-1]:
            square, looked = 0.0, looked + 1
            for k in range(len(point)):
                square += (point[k] - points[node, k]) ** 2
            _rank(found, squares, node, square)
            offset = point[axis] - points[node, axis]
            side, axis = 1 if offset >= 0.0 else 0, axis + 1 if axis + 1 < len(point) else 0
            node, far = children[node, side], children[node, 1 - side]
            if far:
                pending[waiting, 0], pending[waiting, 1] = far, axis
                pending[waiting, 2] = max(bound, offset * offset)
                waiting += 1
            if not node:
                break
    return looked


@kernel
def _rank(found: Ints, squares: Floats, node: int, square: float) -> None:
    place = len(found) - 1
    if square < squares[place]:
        while place and square < squares[place - 1]:
            found[place], squares[place] = found[place - 1], squares[place - 1]
            place -= 1
        found[place], squares[place] = node, square
