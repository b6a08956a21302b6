"""How soon each control learner nears the optimum, with no options."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import gymnasium as gym
import numpy as np

from rlzoo.core import checks
from rlzoo.core.types import Floats
from rlzoo.lab.catalogue import make_agent, preset
from rlzoo.lab.scoring.evaluate import Scorer, evaluate
from rlzoo.lab.training.train import train

from .claims import Claim, at_least

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEARNERS = (
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "double-q-learning",
    "episodic-q-learning",
    "monte-carlo",
    "q-lambda",
    "sarsa-lambda",
    "r-learning",
    "rtdp",
    "adaptive-rtdp",
    "prioritized-sweeping",
    "dyna-q",
)
PROBLEMS = (
    "Navigation-v0",
    "DeterministicNavigation-v0",
    "CornerGrid-v0",
    "Maze-v0",
    "Gambler-v0",
    "Racetrack-v0",
)
GOAL = 2.0  # per cent of the optimum
MOST_STEPS = 128_000_000


class Attempt(NamedTuple):
    """How long a learner trained, and its gap then, as a per cent of the optimum."""

    steps: int
    gap: float


def attempt(learner: str, problem: str, seed: int) -> Attempt:
    """Train with the command line's settings, doubling the steps until within half of the goal."""
    env = gym.make(problem)
    agent = make_agent(learner, env, seed=seed, **preset(learner, problem).settings)
    scorer, gap = Scorer(env), np.inf
    while gap > GOAL / 2 and agent.steps < MOST_STEPS:
        train(agent, env, steps=agent.steps or 31_250)
        score = scorer(agent)
        assert score.gap is not None
        assert score.optimal is not None
        gap = 100 * score.gap / abs(score.optimal)
    return Attempt(agent.steps, gap)


def defaults(figure: "Figure", quick: bool) -> list[Claim]:
    """The steps that each control learner needs to near the optimum, with no options."""
    learners, problems = (LEARNERS[:2], PROBLEMS[:3]) if quick else (LEARNERS, PROBLEMS)
    seeds = range(100, 103 if quick else 110)  # apart from the seeds used for tuning
    results, claims = np.zeros((len(learners), len(problems), len(seeds), 2)), []
    with ThreadPoolExecutor(checks.workers("threads")) as threads:
        for row, column in np.ndindex(results.shape[:2]):
            pair = learners[row], problems[column]
            results[row, column] = list(threads.map(partial(attempt, *pair), seeds))
            claims.append(_claim(*pair, *results[row, column].T))
    _draw(figure, learners, problems, results[..., 0], results[..., 1])
    return claims


def continuous_control(figure: "Figure", quick: bool) -> list[Claim]:
    """SARSA(lambda) over tile coding balances the inverted pendulum and solves the mountain car."""
    bars = {"CartPole-v1": 475} | ({} if quick else {"MountainCar-v0": -110})
    claims = []
    for ax, (problem, bar) in zip(figure.subplots(1, 2), bars.items(), strict=False):
        env, (settings, steps, _) = gym.make(problem), preset("sarsa-lambda", problem)
        returns = []
        for seed in range(1 if quick else 5):
            agent = make_agent("sarsa-lambda", env, seed=seed, **settings)
            train(agent, env, 40_000 if quick else steps).plot(ax, linewidth=0.8)
            returns.append(evaluate(env, agent, episodes=5 if quick else 100).value)
        ax.set_title(problem)
        ax.locator_params(axis="x", nbins=4)
        if quick:
            claims.append(at_least(f"{problem}: ten times as long as random play", 220, returns[0]))
        else:
            claims.append(at_least(f"{problem}: mean return, worst of 5 seeds", bar, min(returns)))
    return claims


def _claim(learner: str, problem: str, steps: Floats, gaps: Floats) -> Claim:
    found = f"worst gap {gaps.max():.2f}%, median {np.median(steps):,.0f} steps"
    return Claim(f"{learner} on {problem}", f"within {GOAL:g}%", found, bool(gaps.max() <= GOAL))


def _draw(
    figure: "Figure",
    learners: tuple[str, ...],
    problems: tuple[str, ...],
    steps: Floats,
    gaps: Floats,
) -> None:
    ax, medians, worst = figure.subplots(), np.median(steps, axis=2), gaps.max(axis=2)
    ax.imshow(np.log10(medians), cmap="Oranges", vmin=4, vmax=10, aspect="auto")
    for row, column in np.ndindex(worst.shape):
        text = f"{medians[row, column] / 1e6:.2f}M / {worst[row, column]:.1f}%"
        weight = "bold" if worst[row, column] > GOAL else "normal"
        ax.text(column, row, text, ha="center", va="center", size=8, weight=weight)
    names = [
        name.removesuffix("-v0").replace("Deterministic", "Deterministic\n") for name in problems
    ]
    ax.set_xticks(range(len(problems)), names, size=9)
    ax.set_yticks(range(len(learners)), learners, size=9)
    ax.set_title(f"Median steps / worst gap, over {gaps.shape[2]} seeds")


REPRODUCTIONS = {"defaults": defaults, "continuous-control": continuous_control}
