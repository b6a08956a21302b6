"""An environment's generator, NumPy's PCG64, as four words that kernels can keep and draw from."""

import ctypes
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kernel import kernel
from .types import Bools, Floats

Words = NDArray[np.uint64]


class Rewindable(NamedTuple):
    """A generator that a kernel can set to a kept state. Each thread needs its own.

    NumPy lets only Python seed a generator, which takes longer than a short episode and holds the
    GIL. So `words` and `spare` are views of the state behind its C interface: a pointer to PCG64's
    32 bytes, and then the unused half of a draw.
    """

    rng: np.random.Generator
    words: Words
    spare: Words

    @classmethod
    def new(cls) -> "Rewindable":
        """In no particular state."""
        rng = np.random.Generator(np.random.PCG64(0))
        head = _view(rng.bit_generator.ctypes.state_address, 2)
        return cls(rng, _view(int(head[0]), 4), head[1:])


def seeded_words(seeds: Iterable[int]) -> Words:
    """For each seed, a row of the words that `reset(seed=seed)` would begin with."""
    generator, rows = Rewindable.new(), []
    for seed in seeds:
        generator.rng.bit_generator.state = np.random.PCG64(seed).state
        rows.append(generator.words.tolist())
    return np.array(rows, np.uint64).reshape(-1, 4)


def fresh_words(n: int) -> Words:
    """The words of n unseeded generators."""
    words = np.random.default_rng().integers(2**64, size=(n, 4), dtype=np.uint64)
    words[:, 2 + _LOW] |= np.uint64(1)  # the increment is odd
    return words


@kernel
def rewind(generator: Rewindable, words: Words) -> None:
    """Go to a kept state."""
    for i in range(4):
        generator.words[i] = words[i]
    generator.spare[0] = 0


@kernel
def draw_each(words: Words, wanted: Bools, uniforms: Floats) -> None:
    """What `Generator.random()` would give, for each wanted column of words.

    It has no branch and no product of over 64 bits, so that several columns are done at once.
    """
    lows, highs, plus_low, plus_high = (
        words[_LOW],
        words[1 - _LOW],
        words[2 + _LOW],
        words[3 - _LOW],
    )
    for i in range(len(uniforms)):
        old_low, old_high = lows[i], highs[i]
        low = old_low * _TIMES_LOW + plus_low[i]
        high = _upper_half(old_low, _TIMES_LOW) + old_low * _TIMES_HIGH + old_high * _TIMES_LOW
        high += plus_high[i] + np.uint64(low < plus_low[i])
        lows[i], highs[i] = (low, high) if wanted[i] else (old_low, old_high)
        mixed, turn = high ^ low, high >> np.uint64(58)
        word = (mixed >> turn) | (mixed << ((np.uint64(64) - turn) & np.uint64(63)))
        uniforms[i] = float(np.int64(word >> np.uint64(11))) * 2.0**-53


@kernel
def _upper_half(x: Any, y: Any) -> Any:
    """Of a product of 128 bits."""
    half, ones = np.uint64(32), np.uint64(2**32 - 1)
    middle = (x >> half) * (y & ones) + ((x & ones) * (y & ones) >> half)
    other = (x & ones) * (y >> half) + (middle & ones)
    return (x >> half) * (y >> half) + (middle >> half) + (other >> half)


def _view(address: int, n_words: int) -> Words:
    return np.ctypeslib.as_array((ctypes.c_uint64 * n_words).from_address(address))


def _low_word() -> int:
    """Which half of a 128-bit number comes first depends on NumPy's compiler."""
    generator = Rewindable.new()
    return int(generator.words[1] == generator.rng.bit_generator.state["state"]["state"] % 2**64)


_LOW = _low_word()
_TIMES_HIGH, _TIMES_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
