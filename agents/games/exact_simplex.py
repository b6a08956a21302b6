"""The programs of `simplex` in whole numbers of any length: slower, and free of rounding."""

from fractions import Fraction
from typing import Any

import numpy as np

from rlzoo.core.types import Floats


def exact_equilibrium(payoffs: Floats) -> tuple[float, Floats, Floats]:
    """The value and both strategies, each rounded once, at the end."""
    m, n = payoffs.shape
    fractions = [Fraction(payoff) for payoff in payoffs.ravel().tolist()]
    scale = max(fraction.denominator for fraction in fractions)  # all are powers of 2
    whole = np.array([int(fraction * scale) for fraction in fractions], object).reshape(m, n)
    shift = 1 - whole.min()
    cells: Any = np.zeros((m + 1, n + 1), object)  # over the common denominator `divisor`
    cells[:m, :n], cells[:m, n], cells[m, :n], divisor = whole + shift, 1, -1, 1
    basic, nonbasic, stalled = list(range(n, n + m)), list(range(n)), False
    while improving := [j for j in range(n) if cells[m, j] < 0]:
        # Dantzig's rule while it gains, or else Bland's, which cannot cycle.
        j = min(improving, key=lambda j: nonbasic[j] if stalled else cells[m, j])
        binding = (i for i in range(m) if cells[i, j] > 0)
        i = min(binding, key=lambda i: (Fraction(cells[i, n], cells[i, j]), basic[i]))
        row, column, stalled = cells[i].copy(), cells[:, j].copy(), cells[i, n] == 0
        cells[:] = (cells * row[j] - np.outer(column, row)) // divisor  # leaves no remainder
        cells[i], cells[:, j], cells[i, j] = row, -column, divisor
        divisor, basic[i], nonbasic[j] = row[j], nonbasic[j], basic[i]
    weights, total = np.zeros(n + m), cells[m, n]
    for i in range(m):
        weights[basic[i]] = cells[i, n] / total if basic[i] < n else 0.0
    for j in range(n):
        weights[nonbasic[j]] = cells[m, j] / total if nonbasic[j] >= n else 0.0
    return float((Fraction(divisor, total) - shift) / scale), weights[n:], weights[:n]
