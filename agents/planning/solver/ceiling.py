"""An upper bound at γ = 1, by optimistic value iteration (Hartmanns and Kaminski, 2020).

Guess values a little above the optimum, and sweep. Once a sweep raises nothing, TU ≤ U, so U lies
above V*. A value that must rise is given a margin, so that it need not rise again at once. A policy
that can linger almost for ever would collect margins without limit, so no value rises past the best
that it leads to: where play can linger, the values level off, and are then exactly equal.
"""

from typing import Any

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints

from .packing import Packed, Rows

_POLICY_SWEEPS = 12


def is_made_ceiling(
    packed: Packed, upper: Floats, choices: Ints, margin: float, slack: float, sweeps: int
) -> bool:
    """Move a guess until it is proven to lie above the optimum. False if that takes more sweeps.

    Args:
        choices: Each node's likely best row.
        slack: The relative rounding of a backup.
    """
    terms = packed.rows, packed.leaks, choices.astype(np.uint32), upper, margin, slack
    done = 0
    while done < sweeps:
        if not _back_up_all(packed.first_rows, *terms):
            return True
        more = min(done // 8, _POLICY_SWEEPS)
        _raise_chosen(*terms, more)
        done += 1 + more
    return False


@kernel(fastmath={"contract"})
def _excess(
    rows: Rows, leaks: Floats, row: Any, own: float, upper: Floats, slack: float
) -> tuple[float, float]:
    """At least Q − U, and a value that Q cannot exceed unless U does.

    The first is summed from differences, so that it is exactly 0 among equal values.
    """
    total = rows.rewards[row] - leaks[row] * own
    size = abs(rows.rewards[row]) + leaks[row] * abs(own)
    top = np.inf if total + slack * size > 0 else own
    for k in range(rows.offsets[row], rows.offsets[row + np.uint64(1)]):
        later = upper[rows.targets[k]]
        term = rows.probabilities[k] * (later - own)
        total, size, top = total + term, size + abs(term), max(top, later)
    return total + slack * size, top


@kernel
def _back_up_all(
    first_rows: Ints,
    rows: Rows,
    leaks: Floats,
    choices: Ints,
    upper: Floats,
    margin: float,
    slack: float,
) -> bool:
    """Raise or lower each value to its backup and a margin. Tells if any had to rise."""
    risen = False
    for node in range(np.uint64(len(upper))):
        own, most, cap, choice = upper[node], -np.inf, np.inf, first_rows[node]
        for row in range(first_rows[node], first_rows[node + np.uint64(1)]):
            excess, top = _excess(rows, leaks, row, own, upper, slack)
            if excess > most:
                most, cap, choice = excess, top, row
        upper[node] = min(own + (most + margin + slack * abs(own)), cap if most > 0 else own)
        choices[node] = choice
        risen |= most > 0
    return risen


@kernel
def _raise_chosen(
    rows: Rows,
    leaks: Floats,
    choices: Ints,
    upper: Floats,
    margin: float,
    slack: float,
    sweeps: int,
) -> None:
    for _ in range(sweeps):
        for node in range(np.uint64(len(upper))):
            own = upper[node]
            excess, top = _excess(rows, leaks, np.uint64(choices[node]), own, upper, slack)
            upper[node] = min(own + (excess + margin), top) if excess > 0 else own
