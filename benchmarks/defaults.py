"""The steps that each learner needs, with no settings, to come within a bound of the optimum.

    python benchmarks/defaults.py --tracks FOLDER --seeds 10 --most 128 q-learning sarsa

The gap is checked after 1/8M steps and at each doubling. A cell has the median, in millions of
steps, or else how many seeds got there and the median gap of the others.
"""

import argparse
from pathlib import Path

import timing  # noqa: F401  # isort: skip

import numpy as np
from defaults_problems import other_problems, problems

import rlzoo
from rlzoo.lab.catalogue import make_agent
from rlzoo.lab.scoring.evaluate import Scorer


def attempt(learner, env, scorer, seed, bound, most):
    """The steps taken, and the gap then in per cent."""
    agent, gap = make_agent(learner, env, seed=seed), np.inf
    while gap > bound and agent.steps < most:
        rlzoo.train(agent, env, steps=agent.steps or 125_000)
        score = scorer(agent)
        gap = 100 * score.gap / abs(score.optimal)
    return agent.steps, gap


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=["q-learning"])
    parser.add_argument("--tracks", type=Path, help="holds R-track.txt and hansen-bigger.track")
    parser.add_argument("--others", action="store_true", help="other problems instead")
    parser.add_argument("--only", help="the problems' names, parted by commas")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--most", type=float, default=64, help="millions of steps")
    given = parser.parse_args()
    makers = other_problems() if given.others else problems(given.tracks)
    print(f"{'':<18}", *(f"{name:>14}" for name in given.learners))
    for name in given.only.split(",") if given.only else makers:
        env, cells = makers[name](), []
        scorer = Scorer(env)
        for learner in given.learners:
            bound, seeds = 1 if learner == "q-learning" else 2, range(100, 100 + given.seeds)
            runs = [attempt(learner, env, scorer, seed, bound, 1e6 * given.most) for seed in seeds]
            steps, gaps = np.transpose(runs)
            if (missed := gaps > bound).any():
                cells.append(f"{(~missed).sum()}/{len(runs)}, {np.median(gaps[missed]):.3g}%")
            else:
                cells.append(f"{np.median(steps) / 1e6:.3g}")
        print(f"{name:<18}", *(f"{cell:>14}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
