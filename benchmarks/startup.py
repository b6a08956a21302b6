"""The main job's time outside training, from a cold cache and a warm one, by the wall clock.

    python benchmarks/startup.py [OTHER_CHECKOUT]

Given another checkout, such as that of the last release, it runs the two by turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_AS_A_USER_HAS_IT = dict(os.environ)  # before `timing` holds the libraries to one thread

from timing import report  # noqa: E402

COMMAND = ["-m", "rlzoo", "train", "Racetrack-v0", "q-learning", "--out", "run"]
ROUNDS, WARM_RUNS = 3, 2


def outside_training(checkout: Path, cache: str, bytecode: str) -> float:
    """Python's bytecode is kept in any case, as it is after installing."""
    variables = _AS_A_USER_HAS_IT | {
        "PYTHONPATH": str(checkout),
        "NUMBA_CACHE_DIR": cache,
        "PYTHONPYCACHEPREFIX": bytecode,
        "PYTHONDONTWRITEBYTECODE": "",
    }
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, *COMMAND], cwd=folder, env=variables, capture_output=True, check=True
        )
        spent = time.perf_counter() - began
        return spent - json.loads(Path(folder, "run", "score.json").read_text())["seconds"]


if __name__ == "__main__":
    checkouts = [Path(path).resolve() for path in (Path(__file__).parents[1], *sys.argv[1:2])]
    times = {state: [[] for _ in checkouts] for state in ("cold", "warm")}
    with tempfile.TemporaryDirectory() as bytecode:
        for _ in range(ROUNDS):
            for at, checkout in enumerate(checkouts):
                with tempfile.TemporaryDirectory() as cache:
                    for state in ["cold"] + ["warm"] * WARM_RUNS:
                        times[state][at].append(outside_training(checkout, cache, bytecode))
    for state, found in times.items():
        ours, *others = map(min, found)
        print(f"Outside training, {state}: {ours:.2f} s")
        for other in others:
            report("  / the other checkout", ours / other, 0.5, f"{other:.2f} s", at_most=True)
