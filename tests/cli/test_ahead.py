import subprocess
import sys

import psutil
import pytest

from rlzoo.cli import ahead

PROGRAM = """
import gymnasium as gym, rlzoo
from rlzoo.agents.planning.horizon import flow, reach
from rlzoo.agents.planning.parts import bellman
from rlzoo.cli import ahead
ahead._rehearse()
rlzoo.evaluate(gym.make("Racetrack-v0"), "random")
print(*(len(kernel.signatures) for kernel in (reach.search, flow._advance, bellman._back_up)))
"""


def test_the_rehearsal_compiles_the_very_kernels_that_a_real_score_calls():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == ["1"] * 3


@pytest.mark.parametrize(("cold", "cores", "started"), [(True, 2, 1), (True, 1, 0), (False, 2, 0)])
def test_the_second_process_is_there_only_while_it_can_help(monkeypatch, cold, cores, started):
    monkeypatch.setattr(ahead, "awaits_caching", lambda _: cold)
    monkeypatch.setattr(ahead.checks, "workers", lambda *_: cores)
    before = set(psutil.Process().children())
    with ahead.compiling_ahead():
        assert len(set(psutil.Process().children()) - before) == started
    assert set(psutil.Process().children()) <= before
