"""The kernel that solves a zero-sum matrix game, for inner loops: it allocates nothing.

Payoffs A are moved into [1, 2]. Then  max Σy  subject to  Ay ≤ 1, y ≥ 0  is feasible at 0, its
optimum is 1 / value, y is the column player's strategy up to scale, and the dual's x is the row
player's. So one run of the simplex method solves both players' linear programs.
"""

from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats, Ints

_NOISE = 1e-14  # of a tableau's entries, which start between 1 and 2
_SMALLEST_PIVOT = 1e-8  # passing over a smaller one does less harm than dividing by it


class Tableau(NamedTuple):
    """Working space for games of up to a given size. Nothing in it outlasts a call."""

    cells: Floats
    basic: Ints  # each row's variable: column j's y is j, and row i's slack is n_columns + i
    nonbasic: Ints
    share_ties: bool  # whether tied saddle points are equally likely, or the first is taken

    @classmethod
    def of(cls, rows: int, columns: int, share_ties: bool = False) -> "Tableau":
        """Room for this many rows and columns of payoffs."""
        cells = np.zeros((rows + 1, columns + 1))
        return cls(cells, np.zeros(rows, np.int64), np.zeros(columns, np.int64), share_ties)


@kernel(inline=False)
def equilibrium(payoffs: Floats, row: Floats, column: Floats, work: Tableau) -> float:
    """The value of finite `payoffs` to the row player, who maximises. Fills in both strategies."""
    m, n = payoffs.shape
    maximin, minimax, least, most, best_row, best_column = -np.inf, np.inf, np.inf, -np.inf, 0, 0
    for i in range(m):
        worst = np.inf
        for j in range(n):
            worst = min(worst, payoffs[i, j])
        row[i], least = worst, min(least, worst)
        if worst > maximin:
            maximin, best_row = worst, i
    for j in range(n):
        worst = -np.inf
        for i in range(m):
            worst = max(worst, payoffs[i, j])
        column[j], most = worst, max(most, worst)
        if worst < minimax:
            minimax, best_column = worst, j
    if maximin == minimax:  # a saddle point
        _choose(row, m, best_row, work.share_ties)
        _choose(column, n, best_column, work.share_ties)
        return maximin

    cells, basic, nonbasic, _ = work
    for i in range(m):
        for j in range(n):
            cells[i, j] = 1.0 + (payoffs[i, j] - least) / (most - least)
        cells[i, n], basic[i], row[i] = 1.0, n + i, 0.0
    for j in range(n):
        cells[m, j], nonbasic[j], column[j] = -1.0, j, 0.0
    cells[m, n] = 0.0
    _optimise(work, m, n)
    for i in range(m):
        if basic[i] < n:
            column[basic[i]] = max(cells[i, n], 0.0)
    for j in range(n):
        if nonbasic[j] >= n:
            row[nonbasic[j] - n] = max(cells[m, j], 0.0)
    _normalise(row, m, best_row)
    _normalise(column, n, best_column)
    floor, ceiling = guarantees(payoffs, row, column)
    return 0.5 * floor + 0.5 * ceiling


@kernel
def guarantees(payoffs: Floats, row: Floats, column: Floats) -> tuple[float, float]:
    """The least that `row` wins and the most that `column` loses. The value lies between."""
    m, n = payoffs.shape
    floor, ceiling = np.inf, -np.inf
    for j in range(n):
        total = 0.0
        for i in range(m):
            total += row[i] * payoffs[i, j]
        floor = min(floor, total)
    for i in range(m):
        total = 0.0
        for j in range(n):
            total += payoffs[i, j] * column[j]
        ceiling = max(ceiling, total)
    return floor, ceiling


@kernel
def _choose(scores: Floats, n: int, best: int, share_ties: bool) -> None:
    """Turn the actions' scores into a strategy."""
    top, count = scores[best], 0
    for k in range(n):
        count += scores[k] == top
    chance = 1.0 / count if share_ties and count > 1 else 0.0
    for k in range(n):
        scores[k] = chance if scores[k] == top else 0.0
    scores[best] = chance if chance > 0.0 else 1.0


@kernel
def _optimise(work: Tableau, m: int, n: int) -> None:
    """Pivot by Dantzig's rule. The count is capped, so that rounding cannot make it cycle."""
    cells = work.cells
    for _ in range(50 * (m + n)):
        entering, steepest = -1, -_NOISE
        for j in range(n):
            if cells[m, j] < steepest:
                entering, steepest = j, cells[m, j]
        if entering < 0:
            return
        # Harris's ratio test: of the rows that bind within rounding, the one with the best pivot.
        reach = np.inf
        for i in range(m):
            if cells[i, entering] > _SMALLEST_PIVOT:
                reach = min(reach, (max(cells[i, n], 0.0) + _NOISE) / cells[i, entering])
        leaving, pivot = -1, _SMALLEST_PIVOT
        for i in range(m):
            if cells[i, entering] > pivot and cells[i, n] <= reach * cells[i, entering]:
                leaving, pivot = i, cells[i, entering]
        if leaving < 0:
            return
        _pivot(cells, m, n, leaving, entering)
        work.basic[leaving], work.nonbasic[entering] = work.nonbasic[entering], work.basic[leaving]


@kernel
def _pivot(cells: Floats, m: int, n: int, leaving: int, entering: int) -> None:
    inverse = 1.0 / cells[leaving, entering]
    cells[leaving, entering], cells[leaving, n] = 1.0, max(cells[leaving, n], 0.0)
    for j in range(n + 1):
        cells[leaving, j] *= inverse
    for i in range(m + 1):
        factor = cells[i, entering]
        if i != leaving and factor != 0.0:
            cells[i, entering] = 0.0
            for j in range(n + 1):
                cells[i, j] -= factor * cells[leaving, j]


@kernel
def _normalise(weights: Floats, n: int, otherwise: int) -> None:
    total = 0.0
    for k in range(n):
        total += weights[k]
    for k in range(n):
        weights[k] = weights[k] / total if total > 0.0 else 1.0 * (k == otherwise)
