"""The exact solution. The two axes are alike and apart, so one with x = (d, ḋ) will do.

x′ = Ax + Bu, and a step costs xᵀQx + uᵀRu, where u = (u_m, u_p) and R is indefinite. The cost
to go is xᵀPx, where P solves the Riccati equation of (√γA, √γB, Q, R), and both players' best
play is u = −Kx, with K = (R + γBᵀPB)⁻¹ γBᵀPA.
"""

import math
from typing import NamedTuple

import numpy as np

from rlzoo.core.types import Floats

from .rules import MISSILE_EFFORT, PLANE_EFFORT, SPREAD


class Saddle(NamedTuple):
    """Best play, and what it is worth."""

    gains: Floats  # K: the missile's (k₁, k₂), then the plane's
    cost: Floats  # P

    def value(self, state: Floats) -> float:
        """What a state, as observed, is worth to the missile."""
        x = np.reshape(state, (2, 2))
        return -float(np.trace(x.T @ self.cost @ x))


def solve(dt: float, gamma: float) -> Saddle:
    """The saddle point for a time step and a discount per step."""
    from scipy.linalg import solve_discrete_are

    a, b, q, r = _discounted_system(dt, gamma)
    refusal = ValueError(
        f"at dt={dt:g} the game has no solution, for the plane gains without limit by pushing "
        "harder; any dt up to 0.5 has one"
    )
    try:
        cost = solve_discrete_are(a, b, q, r)
    except np.linalg.LinAlgError:
        raise refusal from None
    curvature = r + b.T @ cost @ b
    if not curvature[1, 1] < 0 < curvature[0, 0]:
        raise refusal
    return Saddle(np.linalg.solve(curvature, b.T @ cost @ a), cost)


def mean_value(gains: Floats, dt: float, gamma: float) -> float:
    """What both players' gains, (2, 2), are worth to the missile over the starts, for ever.

    That is the saddle's value, less the discounted sum of what their departures from it cost. If
    the distance outgrows the discount, it is infinite, against the player who is more to blame.
    """
    from scipy.linalg import solve_discrete_lyapunov

    (a, b, _, r), best = _discounted_system(dt, gamma), solve(dt, gamma)
    loop, departure = a - b @ gains, gains - best.gains
    regret = departure.T @ (r + b.T @ best.cost @ b) @ departure
    rates, modes = np.linalg.eig(loop)
    if np.abs(rates).max() >= 1:
        mode = modes[:, np.abs(rates).argmax()]
        return math.copysign(math.inf, -(mode.conj() @ regret @ mode).real)
    cost = best.cost + solve_discrete_lyapunov(loop.T, regret)
    return -float(np.trace(cost)) * 2 * SPREAD**2 / 12  # two axes, times a start's variance


def _discounted_system(dt: float, gamma: float) -> tuple[Floats, Floats, Floats, Floats]:
    root = math.sqrt(gamma)
    a, b = np.array([[1, dt], [0, 1]]), np.outer([dt * dt / 2, dt], [1, -1])
    return root * a, root * b, np.diag([dt, 0]), np.diag([MISSILE_EFFORT, -PLANE_EFFORT]) * dt
