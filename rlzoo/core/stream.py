"""Random numbers for agents: NumPy's SFC64 generator, with its four words kept in an array.

A kernel draws from such a stream with no call into NumPy, and the stream is saved with the
agent's other arrays.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .kernel import kernel

Stream = NDArray[np.uint64]


def new_stream(seed: np.random.SeedSequence | int | None) -> Stream:
    """The stream whose uniforms equal those of `Generator(SFC64(seed))`."""
    return np.array(np.random.SFC64(seed).state["state"]["state"], dtype=np.uint64)


@kernel
def uniform(stream: Stream) -> float:
    """A number from [0, 1)."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    stream[3] = counter + np.uint64(1)
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@kernel
def below(stream: Stream, n: int) -> int:
    """A whole number from 0 to n − 1."""
    return int(uniform(stream) * n)


@kernel
def normal(stream: Stream) -> float:
    """A standard normal number, by Marsaglia's polar method."""
    while True:
        x, y = 2.0 * uniform(stream) - 1.0, 2.0 * uniform(stream) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            return x * math.sqrt(-2.0 * math.log(square) / square)
