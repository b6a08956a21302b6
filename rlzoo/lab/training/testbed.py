"""`testbed`: a bandit strategy's average over many problems, in one compiled call."""

# ruff: noqa: PT028  (`testbed` is no test)

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from rlzoo.agents.agent import Seeds
from rlzoo.core import checks
from rlzoo.core.files import protect, write_csv
from rlzoo.core.hints import short_loop
from rlzoo.core.kernel import interpreted, kernel, specialised
from rlzoo.core.loop import CompiledAgent, Transition, never_full
from rlzoo.core.settings import takes
from rlzoo.core.spaces import Spaces
from rlzoo.core.types import Floats, Ints, PathLike
from rlzoo.envs.bandit.env import Arms, BanditEnv, pull
from rlzoo.lab.catalogue import make_agent
from rlzoo.lab.own_code import imported
from rlzoo.lab.players.forms import Learns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STRATEGIES = ("action-values", "ucb", "thompson-sampling", "gradient-bandit")
CONDITIONS = ("limited", "unlimited", "weighted")
MEASURES = {"payoff": "payoff of a pull", "regret": "regret of a pull", "best": "best pulls, %"}

_ABREAST = 2000  # arms
_WORK_PER_CALL = 2 * 10**7  # pulls × arms, between two chances for Ctrl-C


class Summary(NamedTuple):
    """How a strategy did under one condition of time, on average over the problems."""

    payoff: float
    regret: float  # what the best arm's mean would have paid beyond the chosen arm's
    regret_error: float  # its standard error
    best: float  # per cent of pulls


@dataclass(frozen=True, repr=False, eq=False)
class BanditResult:
    """A strategy's average over the problems, pull by pull and under three conditions of time.

    Attributes:
        payoff, regret, best: For each pull. `best` is the per cent of problems on a best arm.
        limited: The totals over all the pulls.
        unlimited: The long run: the average for a pull, over the last tenth of them.
        weighted: The totals, with pull t weighted by γᵗ.
    """

    label: str
    payoff: Floats
    regret: Floats
    best: Floats
    limited: Summary
    unlimited: Summary
    weighted: Summary

    def plot(self, ax: "Axes | None" = None, *, y: str = "payoff", **style: Any) -> "Axes":
        """Draw "payoff", "regret" or "best" against the pull."""
        from rlzoo.core.drawing.charts import axes, literal

        curve, ax = getattr(self, checks.choice("y", y, MEASURES)), axes(ax)
        style.setdefault("label", literal(self.label))
        style.setdefault("linewidth", 0.9)
        ax.plot(np.arange(1, len(curve) + 1), curve, **style)
        ax.set(xlabel="pull", ylabel=MEASURES[y])
        ax.grid(alpha=0.3)
        return ax

    def __repr__(self) -> str:
        lines = [f"{self.label}, {len(self.payoff):,} pulls"]
        for condition in CONDITIONS:
            payoff, regret, error, best = getattr(self, condition)
            lines.append(
                f"  {condition:<9}  payoff {payoff:.5g}, regret {regret:.4g} +/- {error:.2g}, "
                f"{best:.1f}% best pulls"
            )
        return "\n".join(lines)


def testbed(
    strategy: str | Callable[..., Learns] = "action-values",
    *,
    problems: int = 2000,
    pulls: int = 1000,
    arms: int | None = None,
    means: Any = None,
    stds: Any = 1.0,
    cost: float = 0.0,
    drift: float = 0.0,
    gamma: float = 0.99,
    seed: int | None = 0,
    **settings: Any,
) -> BanditResult:
    """Play a strategy on many bandits. The defaults are Sutton and Barto's 10-armed testbed.

    Args:
        strategy: "action-values", "ucb", "thompson-sampling" or "gradient-bandit"; or your own
            class, itself or as "homework.py:Mine". Other keywords are its settings.
        arms, means, stds, cost, drift: As in Bandit-v0. Means or stds left at None are drawn
            afresh for each problem.
        gamma: The discount of the weighted condition.
        seed: Strategies given the same seed meet the same problems and the same noise.
    """
    if not callable(strategy := imported(strategy)):
        checks.choice("strategy", strategy, STRATEGIES)
    problems, pulls = checks.integer("problems", problems, 1), checks.integer("pulls", pulls, 1)
    gamma, seed = checks.probability("gamma", gamma), checks.seed("seed", seed)
    pattern = BanditEnv(arms, means=means, stds=stds, cost=cost, drift=drift)
    shape = (problems, len(pattern.means))
    n_bytes = problems * (48 + 49 * shape[1]) + 96 * pulls
    checks.memory(n_bytes, "this testbed", "use fewer problems, arms or pulls")

    if isinstance(strategy, str):  # one agent plays every problem: to it, each state is a bandit
        agent = make_agent(strategy, Spaces(*map(Discrete, shape)), seed=seed, **settings)
        players, name = (agent.compiled, pull), strategy
    else:
        own = _Own(partial(strategy, pattern, **settings), takes(strategy, "seed"), seed, shape[1])
        players = CompiledAgent(own, _Own.act, _Own.learn, never_full, None, 1.0), interpreted(pull)
        name = getattr(strategy, "__name__", "yours")
    rng = np.random.Generator(np.random.SFC64(Seeds.of(seed).env))  # the fastest of NumPy's
    all_means = rng.standard_normal(shape) if means is None else np.full(shape, pattern.means)
    all_stds = rng.uniform(0.5, 1.5, shape) if stds is None else np.full(shape, pattern.stds)
    bandits = pattern.world._replace(means=all_means, stds=all_stds, drifted=np.zeros(shape))

    weights = _weights(pulls, gamma)
    sums, regrets = np.zeros((pulls, len(MEASURES))), np.zeros((problems, len(CONDITIONS)))
    latest = np.zeros(problems, np.uint64), np.zeros(problems)
    arguments = (
        *players,
        bandits,
        rng,
        _Tally(weights, sums, regrets, all_means.max(axis=1), *latest),
    )
    play = (
        interpreted(_play) if callable(strategy) else specialised(_play, *arguments, (0, 0), (0, 0))
    )
    abreast = _abreast(shape[1])
    batch = -(-_WORK_PER_CALL // (abreast * shape[1]))
    for first, t in itertools.product(range(0, problems, abreast), range(0, pulls, batch)):
        play(*arguments, (first, min(first + abreast, problems)), (t, min(t + batch, pulls)))

    payoff, regret, best = sums.T * [[1], [1], [100]] / problems
    errors = regrets.std(axis=0) / np.sqrt(problems - 1) if problems > 1 else np.full(3, np.inf)
    summaries = [
        Summary(
            *map(float, (payoff @ weight, regret @ weight, error, best @ weight / weight.sum()))
        )
        for weight, error in zip(weights.T, errors, strict=True)
    ]
    label = " ".join([name, *(f"{key}={value}" for key, value in settings.items())])
    return BanditResult(label, payoff, regret, best, *summaries)


testbed.__test__ = False  # type: ignore[attr-defined]  # or pytest runs it wherever it is imported


def draw_curves(figure: "Figure", results: Sequence[BanditResult]) -> None:
    """Draw some strategies' payoff and best pulls, side by side."""
    for ax, measure in zip(figure.subplots(1, 2), ("payoff", "best"), strict=True):
        for result in results:
            result.plot(ax, y=measure)
    figure.legend(handles=ax.lines, loc="outside lower center", ncols=2, fontsize=8, frameon=False)


def save_curves(results: Sequence[BanditResult], folder: PathLike) -> None:
    """Write some strategies' curves as curves.csv and curves.png."""
    from rlzoo.core.drawing.charts import new_figure, protect_figure, save_figure

    rows = (
        (result.label, number, *measures)
        for result in results
        for number, measures in enumerate(np.c_[result.payoff, result.regret, result.best], 1)
    )
    protect(
        Path(folder, "curves.csv"), rb"\Astrategy,pull,payoff,regret,best\r", "a table of curves"
    )
    protect_figure(Path(folder, "curves.png"))
    write_csv(Path(folder, "curves.csv"), ("strategy", "pull", *MEASURES), rows)
    draw_curves(figure := new_figure(), results)
    save_figure(figure, Path(folder, "curves.png"))


class _Own:
    """A user's class as `_play` asks of it: a fresh agent for each problem."""

    def __init__(self, make: Callable[..., Any], seeded: bool, seed: int | None, arms: int) -> None:
        self.make, self.seeded, self.arms = make, seeded, arms
        self.seeds, self.agents = np.random.default_rng(seed), dict[int, Any]()

    def act(self, problem: int) -> int:
        if (agent := self.agents.get(problem)) is None:
            self.agents.pop(problem - _abreast(self.arms), None)  # that one is finished
            seed = {"seed": int(self.seeds.integers(2**31))} if self.seeded else {}
            agent = self.agents[problem] = self.make(**seed)
            if not isinstance(agent, Learns):
                raise TypeError(f"a strategy needs act and observe, unlike {agent!r:.60}")
        arm = agent.act(0, None)
        plain = type(arm) is int and 0 <= arm < self.arms
        return arm if plain else checks.integer("the arm from act", arm, 0, self.arms - 1)

    def learn(self, step: Transition) -> None:
        self.agents[step.state].observe(
            0, int(step.action), float(step.reward), 0, True, False, None
        )


def _abreast(arms: int) -> int:
    """How many problems are played side by side: as many as stay in the processor's cache."""
    return max(4, _ABREAST // arms)


def _weights(pulls: int, gamma: float) -> Floats:
    """What each pull counts for under each of the conditions, (pulls, 3)."""
    t = np.arange(pulls)
    late = t >= pulls - max(1, pulls // 10)
    discounts = gamma**t
    discounts[discounts < 1e-200] = 0  # arithmetic on subnormal numbers is slow
    return np.column_stack([np.ones(pulls), late / late.sum(), discounts])


class _Tally(NamedTuple):
    weights: Floats  # (pulls, conditions)
    sums: Floats  # (pulls, measures)
    regrets: Floats  # (problems, conditions)
    tops: Floats  # for each problem: the best arm's mean, and the latest arm and reward
    arms: Ints
    rewards: Floats


@kernel
def _play(
    compiled: CompiledAgent,
    pull: Callable[..., tuple[int, float, bool]],
    bandits: Arms,
    rng: np.random.Generator,
    tally: _Tally,
    problems: tuple[int, int],
    pulls: tuple[int, int],
) -> None:
    """Make some pulls in some problems.

    Each stage of a pull goes through all the problems, so that none waits for the stage before.
    """
    means, stds, drifted, cost, drift = bandits
    weights, sums, regrets, tops, arms, rewards = tally
    first, end = np.uint64(problems[0]), np.uint64(problems[1])
    for t in range(pulls[0], pulls[1]):
        for problem in range(first, end):
            arms[problem] = compiled.act(compiled.table, problem)
        for problem in range(first, end if drift > 0 else first):
            tops[problem] = -np.inf
            for other in range(means.shape[1]):
                tops[problem] = max(tops[problem], means[problem, other] + drifted[problem, other])
        paid = lost = best = 0.0
        late, discount = weights[t, 1], weights[t, 2]
        for problem in range(first, end):
            short_loop()
            pair = problem, arms[problem]
            regret = tops[problem] - (means[pair] + drifted[pair])
            lost, best = lost + regret, best + (regret == 0.0)
            regrets[problem, 0] += regret
            regrets[problem, 1] += regret * late
            regrets[problem, 2] += regret * discount
        for problem in range(first, end):
            own = Arms(means[problem], stds[problem], drifted[problem], cost, drift)
            rewards[problem] = pull(own, arms[problem], rng)[1]
        for problem in range(first, end):
            arm, reward = arms[problem], rewards[problem]
            step = Transition(problem, arm, reward, problem, True, False, 1.0, 1.0)
            compiled.learn(compiled.table, step)
            paid += reward
        sums[t, 0], sums[t, 1], sums[t, 2] = sums[t, 0] + paid, sums[t, 1] + lost, sums[t, 2] + best
