"""Prioritized sweeping: spend backups where values are about to change (Moore and Atkeson, 1993).

After each step, back up the state just left and then the k states of highest priority:

    V(s) ← max_a [R̂(s,a) + γ Σ T̂(s,a,s′) V(s′)]
    priority(p) ← max(priority(p), |ΔV(s)| T̂(p,a,s)), for each predecessor p of s
"""

from typing import Any, NamedTuple

import numpy as np

from rlzoo.agents.parts.learned_model import END, record
from rlzoo.agents.parts.model_learner import ModelLearner, ModelTable, look_ahead, take_best
from rlzoo.agents.parts.places import are_places
from rlzoo.agents.parts.priority_queue import PriorityQueue, pop, promote
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.loop import Transition


class Sweeping(NamedTuple):
    """The states that wait for a backup, and the settings that govern them."""

    queue: PriorityQueue
    planning_steps: int
    threshold: float
    relative: bool  # whether the threshold is a share of the value that changed


@kernel
def _learn(table: ModelTable, step: Transition) -> None:
    record(table.model, step, table.gamma)
    queue, planning_steps, _, _ = table.extra
    promote(queue, step.state, np.inf)
    for _ in range(1 + planning_steps):
        if queue.size[0] == 0:
            break
        state = pop(queue)
        look_ahead(table, state)
        _tell_predecessors(table, state, take_best(table, state))


@kernel
def _tell_predecessors(table: ModelTable, state: int, change: float) -> None:
    model, (queue, _, threshold, relative) = table.model, table.extra
    rise = 0.0
    if relative:  # and it rises on the way, or a state that thousands enter would take all the time
        threshold *= abs(table.values[np.uint64(state)])
        rise = threshold / 16
    index = model.first_entrance[np.uint64(state)]
    while index != END and change > threshold:
        link = model.links[index]
        promote(queue, link["state"], change * link["probability"], threshold)
        index, threshold = link["neighbour"], threshold + rise


class PrioritizedSweeping(ModelLearner):
    """Prioritized sweeping over a learned stochastic model. `ModelLearner` has more settings.

    Args:
        planning_steps: k, the most backups that the queue gets after each real step.
        threshold: A priority this small or smaller does not put a state in the queue. By default
            it is a thousandth of the value that changed, and more for each further predecessor.
    """

    learn_kernel = _learn

    def __init__(
        self, env: Any, *, planning_steps: int = 10, threshold: float | None = None, **options: Any
    ) -> None:
        super().__init__(env, **options)
        sweeping = Sweeping(
            PriorityQueue.empty(self.shape[0]),
            checks.integer("planning_steps", planning_steps, 0, 10**6),
            1e-3 if threshold is None else checks.number("threshold", threshold, 0),
            relative=threshold is None,
        )
        self.table = self.table._replace(extra=sweeping)

    def is_sound(self) -> bool:
        """Whether the model's lists and the queue hold together."""
        states, _, places, size = self.table.extra.queue
        return super().is_sound() and are_places(places, states[1:], size[0])
