"""Bringing what earlier releases saved up to the present format, in place, as it is read.

A release that changes a table's fields, a setting's meaning or a folder's description raises
`FORMAT`, and adds a function to each table at the end of this file.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

FORMAT = 2

Facts = dict[str, Any]
Arrays = dict[str, np.ndarray]


def upgrade_archive(version: int, kind: str, facts: Facts, arrays: Arrays) -> None:
    """Upgrade an `.npz` file's contents, and those of any agents inside it."""
    for name in ("agent", "rival"):
        if facts.get(name):
            keys = [key for key in arrays if key.startswith(f"{name}.")]
            own = {key[len(name) + 1 :]: arrays.pop(key) for key in keys}
            upgrade_archive(version, facts[name]["kind"], facts[name]["facts"], own)
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
    for old in range(version, FORMAT):
        _ARCHIVES[old](kind, facts, arrays)


def upgrade_json(version: int, content: Facts) -> None:
    """Upgrade a folder's `settings.json`."""
    if content.get("kind") in ("run", "comparison"):
        for old in range(version, FORMAT):
            for cell in content.get("cells", [content]):
                _CELLS[old](cell["env"], cell["agent"])


def _archive_from_1(kind: str, facts: Facts, arrays: Arrays) -> None:
    if kind == "Progress":  # it keeps the episodes' totals, and no longer each episode
        returns, lengths = arrays.pop("returns"), arrays.pop("lengths")
        facts["recent"] = [len(returns), float(returns.sum()), int(lengths.sum())]
    # Each step of an episode under way has a discount of its own.
    if "table.extra.sequence.rewards" in arrays:
        steps = len(arrays["table.extra.sequence.rewards"])
        arrays["table.extra.sequence.discounts"] = np.full(steps, arrays["table.gamma"])
    if kind == "Supervised":
        steps = len(arrays["table.extra.notes"])
        arrays["table.extra.discounts"] = np.full(steps, arrays["table.gamma"])
    if "table.exploration.decay" in arrays and "table.q" in arrays:
        added = _tabular_fields_of_2(facts["settings"], arrays)
        arrays |= {f"table.{name}": np.asarray(value) for name, value in added.items()}


def _tabular_fields_of_2(settings: Facts, arrays: Arrays) -> Facts:
    """The fields that a tabular learner's table has gained, each with the value that is idle."""
    shape = arrays["table.q"].shape
    added: Facts = {
        "optimism.ceiling": [float(settings.get("initial_value", 0))],
        "optimism.bounds": [np.inf, np.inf],
        "optimism.leak": 0.0,
        "optimism.echo": 0.0,
    }
    if "table.extra.threshold" in arrays:
        added["extra.relative"] = False
    if "table.min_tries" in arrays:
        return added | {"optimistic": False}
    if "table.updates" not in arrays or len(shape) != 2:
        return {}
    added |= {
        "errors.reversals": np.zeros(shape, np.int64),
        "errors.margins": np.zeros(shape),
        "errors.row": np.zeros(shape[1]),
        "errors.inherited": np.zeros(1),
        "errors.kesten": False,
        "errors.fades": False,
        "errors.optimistic": False,
    }
    if "table.extra.own.seen" in arrays:
        added["extra.own.exploring_starts"] = False
    if "table.extra.imagined" in arrays:
        added |= {
            "extra.memory": np.inf,
            "extra.reach": [1.0],
            "extra.kappa": 0.0,
            "extra.last_tried": np.zeros((0, shape[1]), np.int64),
            "extra.time": np.zeros(1, np.int64),
        }
    return added


def _cell_from_1(env: Facts, agent: Facts) -> None:
    env["player"] = None
    for part, values in ((env, env["options"]), (agent, agent["settings"])):
        part.pop("fingerprint", None)  # a user's code is no longer hashed
        for name, value in values.items():
            if isinstance(value, dict) and [*value] == ["fingerprint"]:
                values[name] = "<object>"


_ARCHIVES: dict[int, Callable[[str, Facts, Arrays], None]] = {1: _archive_from_1}
_CELLS: dict[int, Callable[[Facts, Facts], None]] = {1: _cell_from_1}
