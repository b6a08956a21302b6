"""Kernels over the parts of a range, at once. The results do not depend on the parts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
import numpy as np

_PER_THREAD = 400_000  # outcomes; with fewer, waking a thread costs more than it saves
_MOST = 8  # beyond this, memory is the limit


class Threads:
    """As many threads as a model of this size can use, up to `NUMBA_NUM_THREADS`."""

    def __init__(self, n_outcomes: int = 0) -> None:
        self.count = max(1, min(numba.config.NUMBA_NUM_THREADS, _MOST, n_outcomes // _PER_THREAD))
        self._pool = ThreadPoolExecutor(self.count - 1) if self.count > 1 else None

    def run(self, n: int, job: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Call `job(begin, end, *arguments)` for consecutive parts of `range(n)`."""
        first, *others = pairwise(np.uint64(n * i // self.count) for i in range(self.count + 1))
        pending = [self._pool.submit(job, *part, *arguments) for part in others if self._pool]
        return [job(*first, *arguments), *(future.result() for future in pending)]
