"""From a cold cache, a second process compiles what scoring needs while the first one trains.

Numba compiles one kernel at a time in a process. The two meet only in the cache on disk, so
whatever the second has not finished in time, the first compiles for itself.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from rlzoo.agents.planning.horizon.reach import search
from rlzoo.agents.planning.horizon.time_limit import optimal_value, policy_value
from rlzoo.core import checks
from rlzoo.core.kernel import awaits_caching
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Keep the second process, if one would help, for as long as the block lasts."""
    with ExitStack() as stack:
        if awaits_caching(search) and checks.workers("jobs", None) > 1:
            _start_second(stack)
        yield


def _start_second(stack: ExitStack) -> None:
    """At the lowest priority, so that it takes only a core that would be idle."""
    import psutil

    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with suppress(OSError, psutil.Error):  # the first can do it all
        second = subprocess.Popen([sys.executable, "-Pm", __name__], env=variables, **quiet)
        stack.enter_context(second)
        stack.callback(second.kill)
        lowest = psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19
        psutil.Process(second.pid).nice(lowest)


def _rehearse() -> None:
    """Check a model and score a policy in it, in the order in which a command comes to them."""
    mdp = MDP(Outcomes.of([1, 1], 1.0, 1, [1.0, 0.0], False), np.ones((2, 1), np.bool_), gamma=1)
    policy_value(mdp, [0, 0], 1)
    optimal_value(mdp, 1)


if __name__ == "__main__":
    gc.disable()
    _rehearse()
