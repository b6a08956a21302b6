"""Solve x = b + P x, where P is a chain that is sure to end: row s falls short of 1 by leak(s)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.sparse import csgraph, linalg

from rlzoo.agents.planning.parts.bellman import magnitude, rounding
from rlzoo.core.types import Floats

_DIRECT = 2_000  # states; above this, LU factors may fill in, so a Krylov method goes first
_DENSE = 3_000  # states
WIDEST = 1 / 30  # of the states: the most bandwidth that is worth factoring
_TINY = 1e-280  # a chance of leaving that has underflowed


class Equations:
    """One chain's equations, to be solved for any b.

    A Krylov method suits chains that mix fast, and LU factors those that do not. Both lose a digit
    for each tenfold in the length of an episode, and a bad policy can take 10³⁰ steps; then states
    are eliminated without subtracting (Grassmann, Taksar and Heyman, 1985), which loses none.
    `slow` says that sweeps have found the chain to mix slowly.
    """

    def __init__(self, matrix: Any, leak: Floats, slow: bool = False) -> None:
        self._moves, self._leak = _without_diagonal(matrix), leak
        self._outflow = self._moves.sum(axis=1) + leak  # 1 − P(s,s), without the cancellation
        jumps, counts = self._moves.copy(), np.diff(self._moves.indptr)
        jumps.data *= np.repeat(1 / self._outflow, counts)
        self._system = sparse.eye_array(len(leak), format="csr") - jumps
        self._rounding = rounding(int(np.diff(matrix.indptr).max(initial=0)))
        self._mixes = len(leak) > _DIRECT and not (slow and factors_stay_sparse(jumps))

    def solve(self, b: Floats) -> Floats:
        """The x for which x = b + P x."""
        if not b.any():
            return np.zeros(len(b))
        if self._longest < 1e7:
            return self._solve_jumps(b / self._outflow)
        return self._elimination.solve(b)

    def steps(self) -> Floats:
        """The expected number of steps before the end."""
        return self.solve(np.ones(len(self._leak)))

    def visits(self, start: Floats) -> Floats:
        """The y for which y = start + y P."""
        if not start.any():
            return np.zeros(len(start))
        if self._longest < 1e7:
            return np.maximum(self._solve_jumps(start, "T"), 0) / self._outflow
        return self._elimination.visits(start)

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
    def _elimination(self) -> "_Elimination":
        return _Elimination(self._moves, self._leak)

    @cached_property
    def _factors(self) -> Any:
        return linalg.splu(
            self._system.tocsc(),
            diag_pivot_thresh=0,
            relax=1,
            panel_size=1 if len(self._leak) < 50_000 else None,
        )

    def _solve_jumps(self, b: Floats, trans: str = "N") -> Floats:
        if self._mixes:
            x, residual, system = (
                np.zeros(len(b)),
                b,
                self._system.T if trans == "T" else self._system,
            )
            for _ in range(4):
                size = magnitude(residual)
                with np.errstate(all="ignore"):
                    step, _ = linalg.bicgstab(system, residual / size, rtol=1e-8, maxiter=80)
                    x += size * step
                    residual = b - system @ x
                if not np.abs(residual).max() < size / 10:
                    break
                if magnitude(residual) <= self._rounding * magnitude(x):
                    return x
            self._mixes = False
        return self._factors.solve(b, trans)


def factors_stay_sparse(matrix: Any) -> bool:
    """Whether the states can be numbered so that moves are short, but for those to a few hubs."""
    return bandwidth(matrix) <= WIDEST * matrix.shape[0]


def bandwidth(matrix: Any) -> float:
    """The mean length of a move in such a numbering. A CSR matrix's factors grow with it."""
    n, targets = matrix.shape[0], matrix.indices
    ordinary = (np.bincount(targets, minlength=n) <= 20 * len(targets) / n)[targets]
    if len(targets) <= n or not ordinary.any():
        return 0.0
    graph = sparse.csr_array((ordinary, targets, matrix.indptr), (n, n), copy=True)
    graph.eliminate_zeros()
    places = np.argsort(csgraph.reverse_cuthill_mckee(graph)).astype(np.int32)
    return float(np.abs(np.repeat(places, np.diff(graph.indptr)) - places[graph.indices]).mean())


def _without_diagonal(matrix: Any) -> Any:
    return sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))


class _Elimination:
    """Removes sets of states that are not neighbours, passing their moves on to the others."""

    def __init__(self, moves: Any, leak: Floats) -> None:
        self._stages, shuffle = [], np.random.default_rng(0)
        while len(leak) > _DENSE or len(leak) ** 2 > 20 * max(moves.nnz, 500):
            links = sparse.csr_array(moves + moves.T)
            rank = np.diff(links.indptr) + shuffle.random(len(leak))  # few neighbours, little fill
            here, there = links.nonzero()
            stays = np.zeros(len(leak), np.bool_)
            stays[here[rank[here] > rank[there]]] = True
            onward, kept = moves[~stays][:, stays], moves[stays]
            share = 1 / np.maximum(onward.sum(axis=1) + leak[~stays], _TINY)
            onward, inward = sparse.diags_array(share) @ onward, kept[:, ~stays]
            self._stages.append((stays, share, inward, onward))
            leak = leak[stays] + inward @ (share * leak[~stays])
            moves = _without_diagonal(kept[:, stays] + inward @ onward)
        # The rest is dense. Taking one state at a time leaves triangular factors in the table.
        table, pivots = np.column_stack([moves.toarray(), leak]), np.empty(len(leak))
        for i in range(len(leak)):
            table[i, i + 1 :] += table[i, :i] @ table[:i, i + 1 :]
            table[i + 1 :, i] += table[i + 1 :, :i] @ table[:i, i]
            pivots[i] = max(table[i, i + 1 :].sum(), _TINY)
            table[i, i + 1 :] /= pivots[i]
        self._factors = -table[:, :-1]
        np.fill_diagonal(self._factors, pivots)

    def solve(self, b: Floats) -> Floats:
        """The x for which x = b + P x."""
        owns = []
        for stays, share, inward, _ in self._stages:
            owns.append(share * b[~stays])
            b = b[stays] + inward @ owns[-1]
        x = solve_triangular(self._factors, b, lower=True, check_finite=False)
        x = solve_triangular(self._factors, x, unit_diagonal=True, check_finite=False)
        for stays, _, _, onward in reversed(self._stages):
            rest, x = x, np.empty(len(stays))
            x[stays], x[~stays] = rest, owns.pop() + onward @ rest
        return x

    def visits(self, start: Floats) -> Floats:
        """The y for which y = start + y P."""
        owns = []
        for stays, _, _, onward in self._stages:
            owns.append(start[~stays])
            start = start[stays] + owns[-1] @ onward
        y = solve_triangular(self._factors, start, "T", unit_diagonal=True, check_finite=False)
        y = solve_triangular(self._factors, y, "T", lower=True, check_finite=False)
        for stays, share, inward, _ in reversed(self._stages):
            rest, y = y, np.empty(len(stays))
            y[stays], y[~stays] = rest, share * (owns.pop() + rest @ inward)
        return y
