"""Fitness cases. A case is a seed for `reset`, and every network meets the same ones.

Luck then falls on all alike, and a result does not depend on which thread worked it out.
"""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Ints

Words = NDArray[np.uint64]


class Dice(NamedTuple):
    """A generator that a kernel can rewind to the start of a case. Each thread needs its own.

    NumPy lets only Python seed a generator, which takes longer than a short episode and holds the
    GIL. So `words` and `spare` are views of the state behind its C interface: a pointer to PCG64's
    32 bytes, and then the unused half of a draw.
    """

    rng: np.random.Generator
    words: Words
    spare: Words

    @classmethod
    def new(cls) -> "Dice":
        """In no particular state."""
        rng = np.random.Generator(np.random.PCG64(0))
        head = _view(rng.bit_generator.ctypes.state_address, 2)
        return cls(rng, _view(int(head[0]), 4), head[1:])

    def starts(self, cases: Ints) -> Words:
        """For each case, the `words` that `reset(seed=case)` would begin with."""
        rows = np.empty((len(cases), len(self.words)), np.uint64)
        for row, case in zip(rows, cases.tolist(), strict=True):
            self.rng.bit_generator.state = np.random.PCG64(case).state
            row[:] = self.words
        return rows


@kernel
def rewind(dice: Dice, start: Words) -> None:
    """Go back to a row of `Dice.starts`."""
    for i in range(len(start)):
        dice.words[i] = start[i]
    dice.spare[0] = 0


def draw_cases(rng: np.random.Generator, n: int) -> Ints:
    """Fresh cases. There are too many for an evaluation to meet one of them by chance."""
    return rng.integers(2**63, size=n)


def share_out(job: Callable[[Any, int, int], None], workers: Sequence[Any], n: int) -> None:
    """Call `job(worker, first, end)` for each worker's part of n tasks, on a thread each."""
    marks = [n * k // len(workers) for k in range(len(workers) + 1)]
    with ThreadPoolExecutor(len(workers)) as pool:
        list((pool.map if len(workers) > 1 else map)(job, workers, marks[:-1], marks[1:]))


def _view(address: int, n_words: int) -> Words:
    return np.ctypeslib.as_array((ctypes.c_uint64 * n_words).from_address(address))
