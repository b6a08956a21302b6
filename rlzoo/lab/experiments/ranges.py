"""Where `tune` looks: a range for each setting, by its name."""

import inspect
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from rlzoo.agents.agent import Agent

from .method import Method

DIGITS = 3  # so that a printed setting is the one that was tried

RANGES: dict[str, tuple[float, float] | list[Any]] = {
    "alpha": (0.001, 1.0),
    "tau": (1.0, 100_000.0),
    "beta": (1e-5, 0.3),
    "epsilon": (0.003, 1.0),
    "exploration_tau": (1.0, 1e6),
    "lambda_": (0.0, 0.97),
    "lam": (0.0, 0.9),
    "n": (1, 32),
    "planning_steps": (1, 100),
    "min_tries": (1, 30),
    "c": (0.03, 10.0),
    "prior_std": (0.03, 30.0),
    "tilings": [4, 8, 16, 32],
    "tiles": (3, 16),
    "bandwidth": (0.5, 8.0),
    "probing": (0.01, 1.0),
    "actor_decay": (0.5, 0.98),
    "critic_decay": (0.3, 0.98),
    "prior_weight": (0.03, 30.0),
    "delta": (0.01, 0.9),
    "noise": (0.03, 1.0),
    "neighbours": (1, 8),
    "mutation_rate": (0.01, 0.6),
    "mutation_size": (0.03, 2.0),
    "elite": (0.02, 0.3),
    "tournament": (2, 16),
}

# Tried first, as chance seldom hits on three settings that suit each other: a rate that starts
# high, middling or low and ends as 3/n, with little exploration or much.
OPENINGS = [
    {"alpha": alpha, "tau": 3 / alpha, "epsilon": epsilon}
    for alpha in (0.5, 0.1, 0.01)
    for epsilon in (0.05, 0.5)
]


class Range(NamedTuple):
    """The values that one setting may take.

    Attributes:
        values: A list of them, or an interval (low, high). That is searched in logarithms if it
            is positive and spans a factor of ten.
        optional: Whether the setting may also be left as it is.
    """

    values: tuple[float, float] | list[Any]
    whole: bool = False
    optional: bool = False

    def draw(self, name: str, trial: Any) -> Any:
        """Ask an Optuna trial for a value."""
        if isinstance(self.values, list):
            return self.values[trial.suggest_categorical(name, range(len(self.values)))]
        low, high = self.values
        log = low > 0 and high >= 10 * low
        if self.whole:
            return trial.suggest_int(name, low, high, log=log)
        return min(max(_rounded(trial.suggest_float(name, low, high, log=log)), low), high)


def ranges_of(
    method: Method, agent: object, given: Mapping[str, Any] | None, largest: float | None
) -> dict[str, Range]:
    """The user's ranges or, without them, ours for each setting that the user has not fixed.

    Args:
        agent: One that the method has made.
        largest: The size of the problem's optimum, which scales `initial_value`.
    """
    defaults = _defaults(method, agent)
    if given is not None:
        if fixed := method.given & {*given}:
            raise ValueError(f"{min(fixed)} is both fixed and in ranges")
        found = {name: _checked(name, values, defaults.get(name)) for name, values in given.items()}
    else:
        usual = dict(RANGES)
        if largest and math.isfinite(largest):
            usual["initial_value"] = [_rounded(k * largest) for k in (0, 1, -1, 3, -3, 10)]
        found = {
            name: _checked(name, usual[name], default)._replace(optional=True)
            for name, default in defaults.items()
            if name in usual and name not in method.given
        }
    if not found:
        raise ValueError(f"{method.name} has no setting left to search; give ranges")
    return found


def _defaults(method: Method, agent: object) -> dict[str, Any]:
    if method.factory is None:
        return method.settings
    if isinstance(agent, Agent) and method.factory is type(agent):
        return agent.defaults()
    return {name: p.default for name, p in inspect.signature(method.factory).parameters.items()}


def _checked(name: str, values: Any, default: Any) -> Range:
    if isinstance(values, list) and values:
        return Range(values)
    ends: Any = values if isinstance(values, tuple) and len(values) == 2 else (None, None)
    if not all(isinstance(end, Real) and math.isfinite(end) for end in ends) or ends[0] >= ends[1]:
        raise ValueError(
            f"the range of {name} must be (low, high) or a list of values, not {values!r:.60}"
        )
    counts = isinstance(default, int) or isinstance(RANGES.get(name, [0.0])[0], int)
    return Range(ends, whole=counts and all(isinstance(end, int) for end in ends))


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}") + 0.0
