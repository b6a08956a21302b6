"""Q-learning by residual gradient, the foil to advantage updating (Harmon, Baird and Klopf).

Descend E², with the gradient taken through both of its Q terms:

    E = r + γ minimax Q(x′,·) − Q(x,u)

It has the same solution, but the actions' share of Q shrinks with Δt, and learning slows with it.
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
    q, gamma = forms.w, 0.0 if step.terminated else discount(forms)
    drop, future = forms.moments[0], forms.moments[1]
    moments_at(forms, step.state, step.action, drop)
    moments_at_saddle(forms, step.next_state, future)
    add(drop, -gamma, future)  # Q(x,u) − γ minimax Q(x′,·)

    error = step.reward - dot(q, drop)
    add(q, forms.alpha * error / (1e-30 + dot(drop, drop)), drop)
    finish_update(forms)


class ResidualQLearning(QuadraticLearner):
    """Residual-gradient Q-learning with a quadratic Q. `QuadraticLearner` lists the settings."""

    learn_kernel = _learn
    per_unit_time = False
