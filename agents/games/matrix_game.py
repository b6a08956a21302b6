"""Zero-sum matrix games, by a pair of linear programs (von Neumann, 1928; Dantzig, 1951).

row player:     maximise v  subject to  Σᵢ xᵢ Aᵢⱼ ≥ v for every column j,  Σx = 1,  x ≥ 0
column player:  minimise v  subject to  Σⱼ Aᵢⱼ yⱼ ≤ v for every row i,     Σy = 1,  y ≥ 0

Each is the other's dual, so they have one value, and the gap between what the two strategies
guarantee checks the answer. Where rounding has spoiled it, a slower method takes over.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats

from .exact_simplex import exact_equilibrium
from .simplex import Tableau, equilibrium, guarantees

_SMALL = 1000  # payoffs: up to here exact arithmetic is quick, so the check is strict


class Equilibrium(NamedTuple):
    """What the row player wins, and each player's optimal probabilities."""

    value: float
    row: Floats
    column: Floats


def solve_matrix_game(payoffs: ArrayLike) -> Equilibrium:
    """Solve the game in which the column player pays the row player `payoffs[row, column]`."""
    matrix = checks.floats("payoffs", payoffs, (None, None))
    row, column = np.empty(matrix.shape[0]), np.empty(matrix.shape[1])
    value, sound = _solve(matrix, row, column)
    if sound:
        return Equilibrium(value, row, column)
    return Equilibrium(*exact_equilibrium(matrix)) if matrix.size <= _SMALL else _by_highs(matrix)


def _by_highs(payoffs: Floats) -> Equilibrium:
    """For a large game. The column player's strategy is the dual of the row player's program."""
    from scipy.optimize import linprog

    scaled, (m, n) = payoffs / np.abs(payoffs).max(), payoffs.shape
    result = linprog(
        np.append(np.zeros(m), -1),
        A_ub=np.column_stack([-scaled.T, np.ones(n)]),
        b_ub=np.zeros(n),
        A_eq=[np.append(np.ones(m), 0)],
        b_eq=[1],
        bounds=[(0, None)] * m + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not result.success:
        return Equilibrium(*exact_equilibrium(payoffs))
    row, column = np.maximum(result.x[:m], 0), np.maximum(-result.ineqlin.marginals, 0)
    row, column = row / row.sum(), column / column.sum()
    return Equilibrium(float(row @ payoffs @ column), row, column)


@kernel(allocates=True)
def _solve(payoffs: Floats, row: Floats, column: Floats) -> tuple[float, bool]:
    m, n = payoffs.shape
    work = Tableau(np.empty((m + 1, n + 1)), np.empty(m, np.int64), np.empty(n, np.int64), False)
    value = equilibrium(payoffs, row, column, work)
    floor, ceiling = guarantees(payoffs, row, column)
    stake = largest = 0.0  # the mean size of a payoff in play, and the size of any
    for i in range(m):
        for j in range(n):
            stake += row[i] * column[j] * abs(payoffs[i, j])
            largest = max(largest, abs(payoffs[i, j]))
    slack = 1e-12 * stake if m * n <= _SMALL else 1e-10 * largest
    return value, abs(ceiling - floor) <= slack
