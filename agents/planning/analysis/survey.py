"""What can happen for ever in a model: free loops, endless cost and endless gain.

With a discount, Bellman's equation has one solution. At γ = 1 it has one only after the states
that cannot avoid endless cost are set aside, and each free loop is taken as a single state with
the extra choice of resting in it (de Alfaro, 1997).
"""

from typing import NamedTuple

import numpy as np

from rlzoo.agents.planning.parts.bellman import first_flagged, magnitude, pair_values, sweep
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Bools, Floats, Ints

from .graphs import end_components, moves, nearest_first, surely_ending
from .rewards import Rewards, expected_rewards, shaped_rewards


class EndlessGainError(ValueError):
    """Some policy's total reward grows without end."""


class Loops(NamedTuple):
    """The sets of states within which the agent can move at no cost, for ever."""

    labels: Ints  # for each state; −1 outside them all
    inside: Bools  # the rows that do so
    resting: Ints  # for each state, an action of the best policy that never leaves
    rest: Floats  # what that policy earns from each state, in the survey's rewards


class Survey(NamedTuple):
    """A model's structure.

    Attributes:
        rewards: Shaped by `potential`, and −inf for rows that risk endless cost.
        order: The states of finite value, those nearest the end first.
        potential: What resting in a loop earns. It is 0 unless the loop has rewards that cancel.
    """

    rewards: Rewards
    order: Ints
    loops: Loops | None
    potential: Floats


def survey(mdp: MDP, rewards: Rewards | None = None) -> Survey:
    """Find an `unshared` model's structure. Raises `EndlessGainError` if it offers endless gain."""
    rewards = rewards or expected_rewards(mdp)
    potential, allowed = np.broadcast_to(0.0, mdp.n_states), mdp.pairs.legal.copy()
    if mdp.gamma < 1:
        return Survey(rewards, _complete_order(mdp, rewards.means), None, potential)

    labels, inside = end_components(mdp.pairs, rewards.means >= 0)
    if (gaining := inside & (rewards.means > 0)).any():
        raise _endless_gain(mdp, int(mdp.pairs.states_of(gaining.argmax())))
    resting = first_flagged(mdp, inside) if inside.any() else np.zeros(mdp.n_states, np.int64)
    if (mixed := _mixed_loops(mdp, rewards.means)).any():
        from rlzoo.agents.planning.average_reward import best_long_run

        best = best_long_run(mdp, mixed)
        if best.gains.max() > 0:
            raise _endless_gain(mdp, int(best.gains.argmax()))
        if (even := mdp.pairs.some(mixed) & (best.gains == 0)).any():
            potential, resting[even] = np.where(even, best.bias, 0), best.policy[even]
            rewards = shaped_rewards(mdp, rewards, potential)
            free = rewards.means >= -1e-10 * magnitude(potential)
            rewards.means[(free & mixed & mdp.pairs.spread(even)) | inside] = 0
            labels, inside = end_components(mdp.pairs, rewards.means == 0)

    order = surely_ending(mdp.pairs, allowed, np.flatnonzero(labels >= 0))
    if len(order) < mdp.n_states:
        rewards.means[~allowed] = -np.inf
    loops = Loops(labels, inside, resting, np.zeros(mdp.n_states)) if inside.any() else None
    return Survey(rewards, order, loops, potential)


def _mixed_loops(mdp: MDP, means: Floats) -> Bools:
    """The pairs of the end components in which gains might make up for losses."""
    if means.min(where=means > -np.inf, initial=0) == 0:
        return np.zeros(len(means), np.bool_)
    if (paying := means > 0).any():
        edges = moves(mdp.pairs, paying)
        paying[edges.rows[edges.targets == mdp.n_states]] = False
    if not paying.any():
        return paying

    def components_that_pay(allowed: Bools) -> Bools:
        labels, inside = end_components(mdp.pairs, allowed)
        members = np.isin(labels, labels[mdp.pairs.some(paying & inside)])
        return inside & mdp.pairs.spread(members)

    # Play inside them, free to stop at any time. If the values settle, no loop gains, and only
    # the actions that keep those values up can be part of a loop that breaks even.
    mixed, values = components_that_pay(mdp.pairs.legal), np.zeros(mdp.n_states)
    for _ in range(100 + 10 * int(mdp.pairs.some(mixed).sum() ** 0.5)):
        old, values = values, np.maximum(values, sweep(mdp, values, mixed)[0])
        if (values - old).max() <= 1e-14 * values.max():
            even = pair_values(mdp, values) >= mdp.pairs.spread(values) - 1e-9 * values.max()
            return components_that_pay(mixed & even)
    return mixed


def _complete_order(mdp: MDP, means: Floats) -> Ints:
    """Every state. In a model with no end, values spread from the best rewards."""
    seeds = (
        np.empty(0, np.int32) if mdp.ends else np.flatnonzero(mdp.pairs.some(means == means.max()))
    )
    order = nearest_first(mdp.pairs, mdp.pairs.legal, seeds)
    missing = np.ones(mdp.n_states, np.bool_)
    missing[order] = False
    return np.concatenate([order, np.flatnonzero(missing)], dtype=np.int32)


def _endless_gain(mdp: MDP, state: int) -> EndlessGainError:
    return EndlessGainError(
        f"at gamma=1 the total reward from {mdp.describe(state)} grows without end; "
        "use a discount (gamma below 1), a horizon, or average_reward"
    )
