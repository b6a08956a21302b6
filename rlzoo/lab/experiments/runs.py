"""`run`: train one agent into a folder, which `open_run` reads."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from rlzoo.agents.agent import Agent
from rlzoo.agents.snapshot import Snapshot
from rlzoo.core import checks
from rlzoo.core.files import damaged, to_json, write_archive, write_csv, write_json
from rlzoo.core.types import Floats, PathLike
from rlzoo.lab.own_code import imported
from rlzoo.lab.players.forms import Learns
from rlzoo.lab.players.resolve import resolve
from rlzoo.lab.players.role import Role
from rlzoo.lab.players.tabulate import tabulate
from rlzoo.lab.problem import AGENT, PROGRESS, SETTINGS, Problem, read_settings
from rlzoo.lab.saved import load
from rlzoo.lab.scoring.score import Score
from rlzoo.lab.showing.play import play
from rlzoo.lab.training.history import History
from rlzoo.lab.training.routes import ENDLESS
from rlzoo.lab.training.train import train

from .design import Cell
from .evaluator import Evaluator
from .folder import claim, earlier_cells
from .method import Method, is_planner, on_common_terms
from .progress import COLUMNS, Progress
from .summary import Outcome, optima
from .trial import Trial

SCORE = "score.json"
CURVE, PICTURE, FILM = "curve.csv", "curve.png", "episode.gif"
ANCESTRY = "coevolution.png"


class Run:
    """A run's folder. Get one from `run` or `open_run`.

    Attributes:
        trial: What was asked for: the problem, the method and the seed.
    """

    def __init__(self, folder: Path, trial: Trial) -> None:
        self.folder, self.trial = folder, trial

    @cached_property
    def env(self) -> Any:
        """The environment or game that the agent was trained in."""
        return self.trial.problem.make()

    @cached_property
    def agent(self) -> Any:
        """The trained agent or, in an unfinished run, the last one saved."""
        return load(self.folder)

    @cached_property
    def progress(self) -> Progress:
        """How far the run has got."""
        return Progress.load(self.folder / PROGRESS)

    @property
    def score(self) -> Score | None:
        """The final score. An unfinished run has none, and nor has an agent that only predicts."""
        return self.progress.score

    @property
    def curve(self) -> dict[str, Floats]:
        """The columns of curve.csv."""
        return self.progress.curve

    @property
    def result(self) -> dict[str, Any]:
        """The contents of score.json."""
        last = self.progress.latest
        totals = ("steps", "episodes", "backups", "seconds", "error")
        return {
            "env": self.trial.problem.title,
            "agent": self.trial.method.name,
            "seed": self.trial.seed,
            **(self.score.facts() if self.score else {}),
            **{name: last[name] for name in totals if last[name] is not None},
            **({"stopped": self.progress.stopped} if self.progress.stopped else {}),
        }

    def __repr__(self) -> str:
        outcome = self.score or ("finished" if self.progress.finished else "unfinished")
        return f"Run({str(self.folder)!r}, {outcome})"


def run(
    env: PathLike,
    agent: str | Callable[..., Learns],
    *,
    env_options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    until: float | None = None,
    seed: int = 0,
    opponent: PathLike | None = None,
    player: int | str | None = None,
    preset: str | None = None,
    gamma: float | None = None,
    criterion: str | None = None,
    points: int | None = None,
    out: PathLike | None = None,
    watch: bool = False,
    report: Callable[[float], object] | None = None,
    preview: Callable[[Any, Any], object] | None = None,
) -> Run:
    """Train an agent, score it, and keep everything in a folder: `rlzoo train`.

    The same call after an interruption carries on, and ends as an unbroken one would.

    Args:
        env: An id, or the path of a saved model.
        agent: A name; or your own class, itself or as "homework.py:Mine".
        settings: The agent's, over its presets for this environment.
        steps, episodes: The budget. With none, it stops by the exact gap as `train` does or, if
            there is no such gap, at the preset's budget.
        until: The share of the optimum at which to stop; with no budget, 0.01.
        opponent: In a two-player game, a name such as "random" or "self", or a saved agent.
        player: In a two-player game, the agent's side; by default the first.
        preset: The table of presets to use, in place of the environment's.
        gamma, criterion: How to score, as in `evaluate`. The agent learns with this `gamma` too.
        points: How many the learning curve has; by default 50, or 25 for a large model.
        out: By default a folder under runs/. One that holds a different experiment is refused.
        watch: Show the learning in a window.
        report: Called a few times a second with the share of the budget that is spent.
        preview: Called with the fresh agent and the environment, before any training.
    """
    if not isinstance(env, str | os.PathLike):
        raise TypeError("run takes env by name or path; train and compare take objects")
    agent = imported(agent)
    if is_planner(agent):
        raise ValueError(f"{agent} plans, and needs no training: use solve, or compare")
    problem = on_common_terms(
        Problem.of(env, env_options).seated(opponent, player), [agent], gamma, criterion
    )
    method = Method.of(agent, problem, settings, steps, episodes, preset, points, until)
    try:
        to_json([problem.options, method.settings])
    except TypeError as error:
        raise TypeError(f"a run's options and settings must fit in its folder: {error}") from None
    for earlier in earlier_cells(out)[:1]:
        method = method.continuing(earlier["agent"])
    trial = Trial(problem, method, checks.integer("seed", seed, 0))
    return _carry_out(trial, out, watch, report, preview)


def _carry_out(
    trial: Trial,
    out: PathLike | None,
    watch: bool,
    report: Callable[[float], object] | None,
    preview: Callable[[Any, Any], object] | None,
) -> Run:
    """Start or resume a trial in its folder."""
    env = trial.problem.make()
    agent, evaluator = (
        trial.make_agent(env),
        Evaluator(env, trial.problem.scoring),
    )  # before any folder
    trial = replace(trial, method=trial.method.settled(evaluator.has_gap(agent)))
    if preview:
        preview(agent, env)

    def spent(history: History) -> None:
        if report:
            report(trial.share(history))

    with _claim(trial, out) as folder:
        result, keep = Run(folder, trial), partial(Progress.save, path=folder / PROGRESS)
        result.env, progress = env, result.progress
        spent(progress.history)
        if not progress.finished:
            if progress.agent is not None:
                agent.restore(progress.agent)
            trainer = train
            if watch:
                from rlzoo.lab.showing.watch import watch as trainer
            progress = trial.carry_on(agent, env, evaluator, progress, keep, spent, trainer)
            if kept := agent if isinstance(agent, Agent) else _snapshot(agent, evaluator):
                write_archive(folder / AGENT, kept.to_archive())
            result.agent = agent
            keep(progress)
        elif isinstance(agent, Agent):
            result.agent = load(folder, type(agent) if trial.method.factory else None)
        result.progress = progress
        if report:
            report(1.0)
    write_json(folder / SCORE, result.result)
    columns = COLUMNS[: COLUMNS.index("regret")]  # the rest are a comparison's
    write_csv(
        folder / CURVE, columns, ([row[name] for name in columns] for row in progress.records)
    )
    _draw(result, evaluator)
    return result


def open_run(folder: PathLike) -> Run:
    """The run in a folder, with its `env`, `agent`, `score` and `curve`."""
    folder = Path(folder)
    settings = read_settings(folder, "run")
    with damaged(folder / SETTINGS):
        problem, agent = Problem.restore(settings["env"], folder), settings["agent"]
        unit = "steps" if "steps" in agent else "episodes"
        method = Method(
            agent["name"],
            agent["settings"],
            unit,
            agent[unit] or ENDLESS,
            agent["points"],
            until=agent.get("until"),
        )
        return Run(folder, Trial(problem, method, settings["seed"]))


def _claim(trial: Trial, out: PathLike | None) -> AbstractContextManager[Path]:
    problem, method = trial.problem, trial.method
    description = {
        "kind": "run",
        "env": problem.describe(),
        "agent": method.describe(),
        "seed": trial.seed,
    }
    outputs = (AGENT, PROGRESS, SCORE, CURVE, PICTURE, FILM, ANCESTRY)
    return claim(
        out,
        f"{problem.title}-{method.name}",
        description,
        [problem],
        outputs,
        problem.known and method.known,
    )


def _snapshot(agent: Any, evaluator: Evaluator) -> Snapshot | None:
    """What can be kept of a user's own agent without its code: its policy, if that is a table."""
    mdp, env = evaluator.scorer.mdp, evaluator.env
    with suppress(ValueError, LookupError):  # it varies, or knows only the states that it meets
        if mdp and Role(env).shape:
            policy = resolve(agent, Role(env, mdp=mdp))
            return Snapshot.of(env, tabulate(policy, mdp, everywhere=True, asks=2000))
    return None


def _draw(result: Run, evaluator: Evaluator) -> None:
    from rlzoo.core.drawing.charts import new_figure, save_figure

    from .curves import run_figure

    folder, trial = result.folder, result.trial
    cell = Cell(trial.problem, trial.method, trial.method.name, {}, {})
    outcome = Outcome(cell, [result.progress], evaluator.cost_name, optima(result.score))
    save_figure(run_figure(outcome), folder / PICTURE, replace=True)
    if trial.method.name == "coevolution":
        from rlzoo.lab.showing.coevolution import plot_coevolution

        plot_coevolution(result.env, result.agent, figure := new_figure())
        save_figure(figure, folder / ANCESTRY, replace=True)
    playable = "agent" in vars(result) or (folder / AGENT).exists()
    if playable and "rgb_array" in result.env.metadata.get("render_modes", ()):
        player = trial.problem.player if trial.problem.as_game else None
        film = {"record": folder / FILM, "replace": True, "seed": trial.seed}
        play(result.env, result.agent, player=player, **film)  # type: ignore[arg-type]
