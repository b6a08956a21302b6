"""What the benchmarks share. Import it first: it holds the numerical libraries to one thread."""

import os
import time
from collections.abc import Callable

for _name in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_name}_NUM_THREADS"] = "1"


def seconds(
    job: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The least CPU time of some runs of a job, after one run that compiles it."""
    job()
    times = []
    for _ in range(repeats):
        began = clock()
        job()
        times.append(clock() - began)
    return min(times)


def report(name: str, ratio: float, target: float, detail: str = "", at_most: bool = False) -> None:
    """Print a ratio beside its target."""
    met = ratio <= target if at_most else ratio >= target
    goal = f"{'<=' if at_most else '>='} {target:g}"
    print(
        f"{name:<58} {ratio:>9,.2f}x  {goal:<8} {'met' if met else 'MISSED':<7}{detail}", flush=True
    )
