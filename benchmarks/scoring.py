"""Exact scores under a time limit, against `solve`; and scoring a foreign environment again.

Any arguments are more racetrack files.
"""

from timing import report, seconds  # isort: skip

import sys
from pathlib import Path

import gymnasium as gym

import rlzoo
from rlzoo import agents

TRACKS = [
    {"track": "barto-small"},
    {"track": "barto-big"},
    {"track": "barto-big", "wind": True},
    {"track": "barto-big", "scale": 2, "max_speed": 4},
    {"track": "barto-big", "scale": 2},
    {"track": "barto-small", "scale": 3},
]


def first_scores(**options):
    """Of a model never scored before, so with its optimum. A learner half-way is the hardest."""
    env = gym.make("Racetrack-v0", **options)
    mdp, learner = rlzoo.model(env), agents.QLearning(env, seed=0)
    rlzoo.train(learner, env, steps=min(150 * mdp.n_states, 10**7))
    policies = {
        "optimal": agents.solve(mdp).policy,
        "learning": learner.greedy_policy(mdp.mask),
        "random": "random",
    }
    solving = seconds(lambda: agents.solve(mdp.with_gamma(1)))
    ratios = {
        name: seconds(lambda p=policy: rlzoo.evaluate(mdp.with_gamma(1), p, horizon=1000)) / solving
        for name, policy in policies.items()
    }
    title = ", ".join(Path(v).name if k == "track" else f"{k}={v}" for k, v in options.items())
    detail = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
    detail += f"; {mdp.n_states:,} states, solved in {1000 * solving:.0f} ms"
    report(f"First score / solve: {title}", max(ratios.values()), 3, detail, at_most=True)


def taxi_again():
    """A later score must not pay for checking the table, which is most of the first."""
    env = gym.make("Taxi-v4")
    policy, fresh = rlzoo.solve(env).policy, [gym.make("Taxi-v4") for _ in range(4)]
    first = seconds(lambda: rlzoo.evaluate(fresh.pop(), policy))
    again = seconds(lambda: rlzoo.evaluate(env, policy))
    detail = f"{1000 * again:.1f} ms and {1000 * first:.1f} ms"
    report("Taxi scored again / first", again / first, 0.2, detail, at_most=True)


if __name__ == "__main__":
    taxi_again()
    for options in TRACKS + [{"track": path} for path in sys.argv[1:]]:
        first_scores(**options)
