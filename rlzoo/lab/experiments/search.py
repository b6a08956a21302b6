"""The search itself: Optuna proposes settings, and successive halving drops the bad ones early."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .attempts import Attempt, Attempts, with_settings
from .method import Method
from .ranges import OPENINGS, Range

BATCH = 12  # proposed together. Fixed, so that the result does not depend on the workers
RUNGS = ((3, 1), (1, 1), (1, 3))  # what the budget is divided by, and how many seeds
KEPT = 3  # one in this many goes on from each rung
_WORST = 1e300


class Candidate(NamedTuple):
    """Settings, how many rungs they climbed, and their attempts on the last."""

    settings: dict[str, Any]
    rungs: int
    attempts: list[Attempt]
    loss: float


def search(
    method: Method,
    ranges: Mapping[str, Range],
    trials: int,
    seeds: Sequence[int],
    attempts: Attempts,
    report: Callable[[float], object],
) -> list[Candidate]:
    """Try `trials` settings, of which the first are the method's own.

    It is the same at every call, so an interrupted search resumes by replaying its attempts.
    """
    candidates: list[Candidate] = []
    with _study(seeds[0]) as (study, pruned):
        usual = {name for name, values in ranges.items() if values.optional}
        for opening in [{}, *(settings for settings in OPENINGS if usual >= {*settings})]:
            study.enqueue_trial({f"change {name}": name in opening for name in ranges} | opening)
        while len(candidates) < trials:
            first = len(candidates)
            asked = {n: study.ask() for n in range(first, min(first + BATCH, trials))}
            candidates += [Candidate(_propose(t, ranges), 0, [], math.inf) for t in asked.values()]
            for rung, (divisor, count) in enumerate(RUNGS):
                early = replace(method, amount=-(-method.amount // divisor), points=1)
                short = method if divisor == 1 else early
                methods = [with_settings(short, candidates[n].settings) for n in asked]
                for n, made in zip(asked, attempts(methods, seeds[:count]), strict=True):
                    by_steps = divisor == 1 and method.until is not None
                    loss = float(
                        np.mean([_loss(a, method) if by_steps else a.shortfall for a in made])
                    )
                    candidates[n] = Candidate(candidates[n].settings, rung + 1, made, loss)
                    asked[n].report(min(loss, _WORST), KEPT**rung)
                best_first = sorted(asked, key=lambda n: candidates[n].loss)
                for n in best_first if rung + 1 < len(RUNGS) else ():
                    if asked[n].should_prune() and n:
                        study.tell(asked.pop(n), state=pruned)
            for n, trial in asked.items():
                study.tell(trial, min(candidates[n].loss, _WORST))
            report(len(candidates) / trials)
    return candidates


def _propose(trial: Any, ranges: Mapping[str, Range]) -> dict[str, Any]:
    return {
        name: values.draw(name, trial)
        for name, values in ranges.items()
        if (
            trial.suggest_categorical(f"change {name}", [False, True])
            if values.optional
            else trial.number > 0
        )
    }


def _loss(attempt: Attempt, method: Method) -> float:
    """The logarithm of the steps, which for a miss grows with its gap."""
    missed_by = 1 if attempt.reached else 1 + attempt.share / max(method.until or 0, 1e-9)
    return math.log(max(attempt.steps, 1) * missed_by)


@contextmanager
def _study(seed: int) -> Iterator[tuple[Any, Any]]:
    """A quiet Optuna study, and the state that marks a pruned trial."""
    optuna = require_optuna()
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            sampler = optuna.samplers.TPESampler(
                seed=seed % 2**32, n_startup_trials=2 * BATCH, multivariate=True, group=True
            )
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=KEPT)
        yield optuna.create_study(sampler=sampler, pruner=pruner), optuna.trial.TrialState.PRUNED
    finally:
        optuna.logging.set_verbosity(verbosity)


def require_optuna() -> Any:
    """The library, which is an extra."""
    try:
        import optuna
    except ImportError:
        raise ValueError(
            'tune needs Optuna: run pip install ".[tune]" in rlzoo\'s folder'
        ) from None
    return optuna
