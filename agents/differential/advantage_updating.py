"""Advantage updating for differential games (Harmon, Baird and Klopf, NIPS 7).

As Δt shrinks, one step's action matters less and less to Q. So learn the value V(x), and apart
from it the advantage A(x,u), the rate at which a pair of actions gains on V. Descend E₁² + E₂²,
with the gradient taken through V(x′) too (Baird's residual gradient):

    E₁ = (r + γ V(x′) − V(x)) / Δt − A(x,u) + minimax A(x,·)
    E₂ = −minimax A(x,·)
"""

from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition

from .quadratic import (
    Forms,
    QuadraticLearner,
    add,
    discount,
    dot,
    finish_update,
    moments_at,
    moments_at_saddle,
)


@kernel
def _learn(forms: Forms, step: Transition) -> None:
    a, v, gamma = forms.w, forms.v, 0.0 if step.terminated else discount(forms)
    lead, best, drift = forms.moments[0], forms.moments[1], forms.moments[2]
    moments_at(forms, step.state, step.action, lead)
    moments_at(forms, step.next_state, step.action, drift)
    moments_at_saddle(forms, step.state, best)
    size = 1e-30  # the squared length of both errors' gradients
    for i in range(len(v)):
        for j in range(len(v)):
            drift[i, j] = (gamma * drift[i, j] - lead[i, j]) / forms.dt  # (γV(x′) − V(x)) / Δt
            size += drift[i, j] ** 2
    add(lead, -1.0, best)  # A(x,u) − minimax A(x,·)
    size += dot(lead, lead) + dot(best, best)

    e1 = step.reward / forms.dt + dot(v, drift) - dot(a, lead)
    e2 = -dot(a, best)
    rate = forms.alpha / size
    add(v, -rate * e1, drift)
    add(a, rate * e1, lead)
    add(a, rate * e2, best)
    finish_update(forms)


class AdvantageUpdating(QuadraticLearner):
    """Advantage updating with quadratic V and A. `QuadraticLearner` lists the settings."""

    learn_kernel = _learn
    per_unit_time = True
