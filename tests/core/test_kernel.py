import os
import subprocess
import sys

import numpy as np
from scipy import stats

from rlzoo.core.stream import new_stream, normal, uniform

CALLEE = """
from rlzoo.core.kernel import kernel

@kernel
def number():
    return {}
"""
CALLER = """
from rlzoo.core.kernel import kernel
from .callee import number

@kernel
def imported():
    return number()
"""
TAKER = """
from rlzoo.core.kernel import kernel

@kernel
def passed(function):
    return function()
"""
PROGRAM = """
from edited import callee, caller, taker
print(caller.imported(), taker.passed(callee.number),
      len(caller.imported.stats.cache_hits) + len(taker.passed.stats.cache_hits))
"""


def test_the_cache_is_used_until_a_callee_in_another_file_is_edited(tmp_path):
    package = tmp_path / "edited"
    package.mkdir()
    for name, text in {"__init__": "", "caller": CALLER, "taker": TAKER}.items():
        (package / f"{name}.py").write_text(text)

    def run(number):
        (package / "callee.py").write_text(CALLEE.format(number))
        command = [sys.executable, "-B", "-c", PROGRAM]
        env = os.environ | {"NUMBA_DISABLE_JIT": "0"}
        return subprocess.check_output(command, cwd=tmp_path, text=True, env=env).split()

    assert run(1) == ["1", "1", "0"]
    assert run(1) == ["1", "1", "2"]
    assert run(2) == ["2", "2", "0"]


def test_the_stream_is_numpys_sfc64():
    stream = new_stream(5)
    expected = np.random.Generator(np.random.SFC64(5)).random(100)
    assert [uniform(stream) for _ in range(100)] == expected.tolist()


def test_normal_numbers_pass_kolmogorov_smirnov():
    stream = new_stream(0)
    assert stats.kstest([normal(stream) for _ in range(20_000)], "norm").pvalue > 0.01
