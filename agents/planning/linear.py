"""Solve x = b + P x, where P is a chain that is sure to end: row s falls short of 1 by leak(s)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from rlzoo.core.types import Floats

from .bellman import magnitude, rounding

_DIRECT = 2_000  # states; above this, LU factors may fill in, so a Krylov method goes first
_DENSE = 1_500  # states


class Equations:
    """One chain's equations, to be solved for any b.

    A Krylov method suits chains that mix fast, and LU factors those that do not. Both lose a digit
    for each tenfold in the length of an episode, and a bad policy can take 10³⁰ steps; then states
    are eliminated without subtracting (Grassmann, Taksar and Heyman, 1985), which loses none.
    """

    def __init__(self, matrix: Any, leak: Floats) -> None:
        self._moves, self._leak = _without_diagonal(matrix), leak
        self._outflow = self._moves.sum(axis=1) + leak  # 1 − P(s,s), without the cancellation
        self._jumps = sparse.diags_array(1 / self._outflow) @ self._moves
        self._system = sparse.eye_array(len(leak), format="csr") - self._jumps
        self._rounding = rounding(int(np.diff(matrix.indptr).max(initial=0)))
        self._mixes = len(leak) > _DIRECT

    def solve(self, b: Floats) -> Floats:
        """The x for which x = b + P x."""
        if not b.any():
            return np.zeros(len(b))
        if self._longest < 1e7:
            return self._solve_jumps(b / self._outflow)
        return _eliminate(self._moves, self._leak, b)

    def error(self, x: Floats, b: Floats) -> float:
        """A proven bound on the error of a solution."""
        if not b.any() and not x.any():
            return 0.0
        residual = magnitude(b / self._outflow - self._system @ x)
        return (residual + self._rounding * magnitude(x)) * self._longest

    @cached_property
    def _longest(self) -> float:
        """A proven bound on the expected number of jumps before the end."""
        try:
            jumps = self._solve_jumps(np.ones(len(self._leak)))
        except RuntimeError:  # the factors are singular
            return np.inf
        if not (np.isfinite(jumps).all() and jumps.min() > 0):
            return np.inf
        progress = (self._system @ jumps).min() - self._rounding * jumps.max()
        return float(jumps.max() / progress) if progress > 0 else np.inf

    @cached_property
    def _factors(self) -> Any:
        return linalg.splu(self._system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)

    def _solve_jumps(self, b: Floats) -> Floats:
        if self._mixes:
            x, residual = np.zeros(len(b)), b
            for _ in range(4):
                size = magnitude(residual)
                with np.errstate(all="ignore"):
                    step, _ = linalg.bicgstab(self._system, residual / size, rtol=1e-8, maxiter=80)
                    x += size * step
                    residual = b - self._system @ x
                if not np.abs(residual).max() < size / 10:
                    break
                if magnitude(residual) <= self._rounding * magnitude(x):
                    return x
            self._mixes = False
        return self._factors.solve(b)


def _without_diagonal(matrix: Any) -> Any:
    return sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))


def _eliminate(moves: Any, leak: Floats, b: Floats) -> Floats:
    """Remove sets of states that are not neighbours, passing their moves on to the others."""
    stages, shuffle = [], np.random.default_rng(0)
    while len(b) > _DENSE or len(b) ** 2 > 20 * moves.nnz:
        links = sparse.csr_array(moves + moves.T)
        rank = np.diff(links.indptr) + shuffle.random(len(b))  # few neighbours, little fill
        here, there = links.nonzero()
        stays = np.zeros(len(b), np.bool_)
        stays[here[rank[here] > rank[there]]] = True
        onward, kept = moves[~stays][:, stays], moves[stays]
        share = 1 / np.maximum(onward.sum(axis=1) + leak[~stays], 1e-300)
        onward, inward = sparse.diags_array(share) @ onward, kept[:, ~stays]
        stages.append((stays, onward, share * b[~stays]))
        leak, b = (v[stays] + inward @ (share * v[~stays]) for v in (leak, b))
        moves = _without_diagonal(kept[:, stays] + inward @ onward)
    x = _eliminate_dense(np.column_stack([leak, b, moves.toarray()]))
    for stays, onward, own in reversed(stages):
        rest, x = x, np.empty(len(stays))
        x[stays], x[~stays] = rest, own + onward @ rest
    return x


def _eliminate_dense(table: Floats) -> Floats:
    """The same one state at a time, on the columns leak, b and P."""
    x = np.empty(len(table))
    for state in reversed(range(len(x))):
        row = table[state, : state + 2]
        row /= max(row[0] + row[2:].sum(), 1e-300)
        table[:state, : state + 2] += np.outer(table[:state, state + 2], row)
    for state in range(len(x)):
        x[state] = table[state, 1] + table[state, 2 : state + 2] @ x[:state]
    return x
