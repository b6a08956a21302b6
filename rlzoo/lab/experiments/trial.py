"""`Trial`: one method on one problem with one seed, measured as it learns."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlzoo.agents.agent import Agent
from rlzoo.agents.planning.parts.bellman import distance
from rlzoo.core.games.game import Side
from rlzoo.lab import catalogue
from rlzoo.lab.players.forms import Learns, Plans
from rlzoo.lab.problem import Problem
from rlzoo.lab.showing.sweep_trace import SweepTrace
from rlzoo.lab.training.goal import Goal
from rlzoo.lab.training.history import History
from rlzoo.lab.training.routes import ENDLESS
from rlzoo.lab.training.stopping import Stopper
from rlzoo.lab.training.train import runs_compiled, train

from .evaluator import Evaluator
from .method import Method, accepts
from .progress import Progress


@dataclass(frozen=True)
class Trial:
    """Its result depends on these three alone: not on pauses, threads or machines."""

    problem: Problem
    method: Method
    seed: int

    def make_agent(self, env: Any, progress: Progress | None = None) -> Any:
        """The agent: fresh, or as it was when `progress` was kept."""
        if self.problem.as_game and not self.method.two_sided:
            env = Side(env, env.seat(self.problem.player)) if self.problem.player else env
        agent = self.method.make(env, self.seed)
        if progress and progress.agent:
            agent.restore(progress.agent)
        return agent

    def share(self, history: History) -> float:
        """How much of the budget is spent."""
        if self.method.amount == ENDLESS:  # no one knows; most problems take some millions
            return history.steps / (history.steps + 10**7)
        return min(getattr(history, self.method.unit) / max(self.method.amount, 1), 1.0)

    def carry_on(
        self,
        agent: Any,
        env: Any,
        evaluator: Evaluator,
        progress: Progress,
        keep: Callable[[Progress], object],
        report: Callable[[History], object],
        train: Callable[..., History] = train,
    ) -> Progress:
        """Train to the end of the budget. `keep` is handed points that it could resume from."""
        unit, amount, own = self.method.unit, self.method.amount, self.method.factory is not None
        stepwise = isinstance(agent, Learns)
        patience = 0 if self.method.points else evaluator.patience
        rows, history = list(progress.rows), copy.deepcopy(progress.history)
        every: Any = -(-amount // (self.method.points or evaluator.points))

        def measure(quick: bool) -> Any:
            score, measures = evaluator.measure(agent, problem, quick)
            rows[-1] |= measures
            return score

        stopper = None
        if self.method.until is not None:
            goal = Goal(evaluator.scorer, self.method.until, runs_compiled(agent, env))
            earlier = [(np.fmax(r["steps"], r["backups"]), r["gap"]) for r in rows if _is_scored(r)]
            stopper = Stopper(goal, agent, partial(measure, True), history, earlier)
            if unit == "steps" and (amount == ENDLESS or not self.method.points):
                every, patience = stopper.next_score, 0

        def probe(history: History) -> None:
            rows.append(_training_row(agent, history, rows))
            history.forget()
            scored = (row["steps"] for row in reversed(rows) if _is_scored(row))
            due = not patience or history.steps - next(scored, 0) >= patience
            if due and getattr(history, unit) < amount:
                if stopper:
                    stopper(history)
                elif evaluator.scores_along_the_way:
                    measure(True)

        def checkpoint(history: History) -> None:
            if getattr(history, unit) < amount:
                keep(Progress(rows, history, agent.to_archive()))

        with self.problem.unpacked() as problem:
            train(
                agent,
                env,
                **{unit: amount - getattr(history, unit)},
                restart=stopper is not None,
                opponent=problem.opponent if problem.as_game and stepwise else None,
                player=problem.player if problem.as_game else None,
                seed=self.seed if own and stepwise else None,
                report=report,
                checkpoint=checkpoint if problem.known and not own else None,
                probe=probe,
                probe_every=every,
                history=history,
            )
            if not rows or rows[-1][unit] < getattr(history, unit):  # it converged early
                rows.append(_training_row(agent, history, rows))
            history.forget()
            if stopper:
                stopper.conclude()
            # A user's agent is asked more often at the end, in case its choices vary.
            score = history.score if stopper and not own else measure(False)
        return Progress(rows, history, score=score, finished=True, stopped=history.stopped)

    def solve(self, evaluator: Evaluator) -> Progress:
        """Run a planner. Its first run in a process may compile, so that one is not timed."""
        name = self.method.name
        seed = {"seed": self.seed} if accepts(name)("seed") else {}
        for _ in range(1 if name in evaluator.warm else 2):
            began = time.perf_counter()
            solution = catalogue.planner(name)(evaluator.model, **seed, **self.method.settings)
            row = {"backups": solution.backups, "seconds": time.perf_counter() - began}
            if row["seconds"] > 60:
                break
        evaluator.warm.add(name)
        score, measures = evaluator.measure(solution, self.problem)
        rows = self._sweeps(evaluator, solution, seed) if accepts(name)("report") else []
        last = row | {"iterations": solution.iterations} | measures
        return Progress([*rows[:-1], (rows[-1] if rows else {}) | last], score=score, finished=True)

    def _sweeps(self, evaluator: Evaluator, solution: Any, seed: Any) -> list[dict[str, float]]:
        """The planner again, untimed, with the largest error in its values after its sweeps."""
        trace, mdp = SweepTrace(evaluator.model), evaluator.model
        if solution.gains is not None:
            return []
        catalogue.planner(self.method.name)(mdp, report=trace, **seed, **self.method.settings)
        best, each = evaluator.optimal_values, solution.backups / max(solution.iterations, 1)
        return [
            {"iterations": k, "backups": round(k * each), "error": distance(values, best)}
            for k, values, *_ in trace.sweeps[1:]
        ]


def _is_scored(row: dict[str, float]) -> bool:
    return any(not math.isnan(row.get(name, math.nan)) for name in ("value", "error"))


def _training_row(agent: Any, history: History, rows: list[dict[str, float]]) -> dict[str, float]:
    one_a_step = isinstance(agent, Agent) and isinstance(agent, Learns)
    row = {
        "steps": history.steps,
        "episodes": history.episodes,
        "backups": agent.backups
        if isinstance(agent, Plans)
        else history.steps
        if one_a_step
        else math.nan,
        "seconds": history.seconds,
    }
    steps = np.diff([0, *(earlier["steps"] for earlier in rows), history.steps])
    earned = sum(
        n * earlier.get("reward", math.nan) for n, earlier in zip(steps, rows, strict=False)
    )
    row["reward"] = (history.reward - earned) / max(steps[-1], 1)
    count, total, length = history.recent
    return row | ({"return": total / count, "length": length / count} if count else {})
