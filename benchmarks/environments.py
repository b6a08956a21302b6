"""Stepping, building and importing, against Gymnasium, envpool and Numba."""

from timing import report, seconds  # isort: skip

import subprocess
import sys
import time
from functools import partial

import envpool
import gymnasium as gym
import numpy as np

import rlzoo

IDS = ("Navigation-v0", "Maze-v0", "Racetrack-v0", "Gambler-v0", "Bandit-v0")
COPIES = 1024


def step_rate(name: str, steps: int = 50_000) -> float:
    env = gym.make(name)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def job() -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return steps / seconds(job, 5)


def vector_rate(envs, n_actions: int, steps: int) -> float:
    actions = np.random.default_rng(0).integers(n_actions, size=(steps, COPIES))
    envs.reset()

    def job() -> None:
        for batch in actions:
            envs.step(batch)

    return steps * COPIES / seconds(job, 5, time.perf_counter)


def import_seconds(module: str, first: str) -> float:
    """The least time that a fresh interpreter takes to import a module, after another."""
    code = (
        f"import time, {first}; t = time.perf_counter(); "
        f"import {module}; print(time.perf_counter() - t)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def main() -> None:
    lake = step_rate("FrozenLake8x8-v1")
    for name in IDS:
        rate = step_rate(name)
        report(f"step, {name} / FrozenLake8x8-v1", rate / lake, 3, f"{rate:,.0f} a second")

    pool = envpool.make_gymnasium("FrozenLake8x8-v1", num_envs=COPIES, num_threads=1)
    for name in IDS:
        envs, peer = gym.make_vec(name, COPIES), vector_rate(pool, 4, 100)
        rate = vector_rate(envs, envs.single_action_space.n, 2000)
        report(f"make_vec, {name} / envpool", rate / peer, 100, f"{rate:,.0f} a second")

    costs = []
    for scale in (1, 4):
        build = partial(gym.make, "Racetrack-v0", track="barto-big", scale=scale)
        costs.append((seconds(build), rlzoo.model(build()).n_states))
    (small, few), (large, many) = costs
    ratio = small / import_seconds("numba", "numpy")
    report("building barto-big / importing Numba", ratio, 1, f"{small:.3f} s", at_most=True)
    ratio = large / many / (small / few)
    report(f"time for each state, {many:,} / {few:,}", ratio, 1.5, f"{large:.2f} s", at_most=True)
    ratio = import_seconds("rlzoo", "gymnasium") / import_seconds("gymnasium", "sys")
    report("import rlzoo / import gymnasium", ratio, 0.2, at_most=True)


if __name__ == "__main__":
    main()
