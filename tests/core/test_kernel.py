import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import rlzoo
from rlzoo.agents.tabular import QLearner
from rlzoo.core.kernel import kernel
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


OURS = "from rlzoo.core import kernel; kernel._is_ours = lambda module: True\n"


@pytest.fixture
def run(tmp_path):
    """Writes a package whose callee gives this number, and runs a program on it."""
    package = tmp_path / "edited"
    package.mkdir()
    for name, text in {"__init__": "", "caller": CALLER, "taker": TAKER}.items():
        (package / f"{name}.py").write_text(text)

    def run(number, program):
        (package / "callee.py").write_text(CALLEE.format(number))
        command = [sys.executable, "-B", "-c", program]
        env = os.environ | {"NUMBA_DISABLE_JIT": "0", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, text=True, env=env).split()

    return run


def test_the_cache_is_used_until_a_callee_is_edited_or_it_is_damaged(run, tmp_path):
    assert run(1, OURS + PROGRAM) == ["1", "1", "0"]
    assert run(1, OURS + PROGRAM) == ["1", "1", "2"]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:200])
    assert run(1, OURS + PROGRAM) == ["1", "1", "0"]
    assert run(2, OURS + PROGRAM) == ["2", "2", "0"]


def test_a_users_kernels_are_never_cached(run, tmp_path):
    assert run(1, PROGRAM) == ["1", "1", "0"]
    assert not [*tmp_path.rglob("*.nbc")]


@pytest.mark.parametrize("broken", ["_CacheLocator.ensure_cache_path", "Cache._save_overload"])
def test_it_runs_with_nowhere_to_write_a_cache(run, broken):
    refuse = f"from numba.core import caching\ncaching.{broken} = lambda *_: open('/', 'w')\n"
    assert run(1, refuse + OURS + PROGRAM) == ["1", "1", "0"]


def plain(table, step):
    pass


@kernel
def allocating(table, step):
    table.q[step.state, step.action] = table.q[step.next_state].max()


@kernel
def calling(table, step):
    plain(table, step)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (plain, "plain runs in compiled code, so decorate it with @kernel"),
        (calling, r"test_kernel\.py, line \d+\): it calls plain"),
    ],
)
def test_a_kernel_that_cannot_compile_gets_one_line_with_the_cause(rule, cause):
    env, kind = gym.make("Navigation-v0"), type("Mine", (QLearner,), {"learn_kernel": rule})
    with pytest.raises(TypeError, match=cause) as raised:
        rlzoo.train(kind(env), env, steps=1)
    assert "\n" not in str(raised.value)


def test_a_users_kernel_may_call_numpy():
    env, kind = gym.make("Navigation-v0"), type("Mine", (QLearner,), {"learn_kernel": allocating})
    agent = kind(env, initial_value=0, seed=0)
    agent.q_values[:, 0] = 1
    assert rlzoo.train(agent, env, steps=5000).compiled
    assert agent.q_values[7].tolist() == [1] * 4


def test_with_no_jit_it_learns_and_solves_as_it_does_compiled():
    program = """
import gymnasium as gym, numpy as np, rlzoo
from rlzoo.agents.planning.analysis.graphs import components_in_turn
env, game = gym.make("Navigation-v0"), rlzoo.make_game("MatrixGame-v0")
agent, player = rlzoo.agents.QLearning(env, seed=0), rlzoo.agents.MinimaxQ(game, seed=0)
rlzoo.train(agent, env, steps=300), rlzoo.train(player, game, steps=30, opponent="random")
envs = gym.make_vec("Navigation-v0", 8)
envs.reset(seed=0)
found = agent.q_values, player.q_values, envs.step([0] * 8)[0]
best = rlzoo.agents.solve(rlzoo.model(env)).start_value, rlzoo.evaluate(env, agent).value
chain = rlzoo.MDP.from_table([[[(1, 1, 1, False)]], [[(1, 1, 1, True)]]], gamma=1, start=0)
best += (rlzoo.evaluate(chain, rlzoo.agents.backward_induction(chain, 5)).value,)  # it ends early
lake = rlzoo.model(gym.make("FrozenLake8x8-v1"))
best += tuple(components_in_turn(lake.pairs, np.arange(64)).tolist())
result = repr([[part.round(12).tolist() for part in found], [round(part, 6) for part in best]])
"""
    command = [sys.executable, "-W", "error", "-c", program + "print(result)"]
    printed = subprocess.check_output(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, text=True
    )
    exec(program, names := {})
    assert printed.strip() == names["result"]


def test_the_stream_is_numpys_sfc64():
    stream = new_stream(5)
    expected = np.random.Generator(np.random.SFC64(5)).random(100)
    assert [uniform(stream) for _ in range(100)] == expected.tolist()


def test_normal_numbers_pass_kolmogorov_smirnov():
    stream = new_stream(0)
    assert stats.kstest([normal(stream) for _ in range(20_000)], "norm").pvalue > 0.01
