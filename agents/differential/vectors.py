"""Kernels take a member of a `Box` as a tuple, which they cannot fill in as they would an array."""

from typing import Any

from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import overload

Vector = tuple[float, ...]


def with_part(vector: Vector, index: int, value: float) -> Vector:
    """A copy with one part changed. Kernels may call this too."""
    return (*vector[:index], value, *vector[index + 1 :])


@overload(with_part)
def _compiled(vector: Any, index: Any, value: Any) -> Any:
    def change(vector: Any, index: Any, value: Any) -> Any:
        return tuple_setitem(vector, index, value)

    return change
