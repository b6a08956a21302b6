"""`solve`: the optimal values and policy, by the method that suits the model, with a proof."""

from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from rlzoo.agents.planning.analysis.graphs import components_in_turn
from rlzoo.agents.planning.analysis.rewards import expected_rewards, shaped_rewards
from rlzoo.agents.planning.analysis.survey import Survey, survey
from rlzoo.agents.planning.parts.bellman import (
    EPSILON,
    best_legal,
    check_mdp,
    magnitude,
    pair_values,
    read_values,
    rooting_error,
    transition_matrix,
    unshared_values,
)
from rlzoo.agents.planning.parts.greedy import ending_policy
from rlzoo.agents.planning.parts.solution import Solution, warn_unconverged
from rlzoo.core import checks
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Floats

from .mixing import solve_mixing
from .ordered import OrderedSolver

_SMALL = 20_000  # outcomes
_FEW = 500  # states; among more, where steps are free, each digit takes many sweeps


@overload
def solve(
    mdp: MDP, tolerance: float = ..., *, initial_values: ArrayLike | Solution | None = ...
) -> Solution: ...
@overload
def solve(mdp: Any, tolerance: float = ..., *, initial_values: None = ...) -> Any: ...
def solve(
    mdp: Any, tolerance: float = 1e-6, *, initial_values: ArrayLike | Solution | None = None
) -> Any:
    """Solve a model, or a two-player game, to within `tolerance` in every state.

    The result's `error_bound` is proven, rounding included. If float64 cannot prove `tolerance`,
    the result has the bound that it can prove and `converged=False`, with a warning.

    At γ = 1, states that cannot avoid endless cost are worth −inf, and a model that offers
    endless gain raises `ValueError`.

    Args:
        tolerance: The largest error allowed in any value.
        initial_values: A guess, such as the `Solution` of a similar model. A good one saves time.
    """
    tolerance = checks.positive("tolerance", tolerance)
    if not isinstance(mdp, MDP):
        from rlzoo.core.env_models import model
        from rlzoo.core.models.markov_game import MarkovGame

        mdp = model(mdp) if hasattr(mdp, "possible_agents") else mdp  # a PettingZoo game
        if isinstance(mdp, MarkovGame):
            from rlzoo.agents.games.shapley import solve_game

            if initial_values is not None:
                raise TypeError("initial_values is for an MDP, and not for a game")
            return solve_game(mdp, tolerance)
    check_mdp(mdp)
    guess = initial_values.values if isinstance(initial_values, Solution) else initial_values
    if guess is not None:
        guess = np.nan_to_num(read_values(mdp, "initial_values", guess), posinf=0, neginf=0)
    best = solve_closely(mdp, tolerance, initial=guess)
    if guess is not None and best.error_bound > tolerance:  # a wild guess leaves much rounding
        best = solve_closely(mdp, tolerance)
    if best.error_bound > tolerance:
        why = f"to {tolerance:g}: the closest that it can prove is {best.error_bound:.2g}"
        warn_unconverged("solve", why)
    return replace(best, converged=best.error_bound <= tolerance)


def aim_for(mdp: MDP, tolerance: float) -> float:
    """More digits cost a small model nothing, and tell its ties from its near misses."""
    return min(tolerance, 1e-11) if mdp.size < _SMALL else tolerance


def solve_closely(
    mdp: MDP, tolerance: float, found: Survey | None = None, initial: Floats | None = None
) -> Solution:
    """As close to `tolerance` as can be proven, with no warning. `found` is of `mdp.unshared`."""
    model, aim, best = mdp.ordinary, aim_for(mdp, tolerance), None
    rewards = found.rewards if found and not mdp.pairs.shared else expected_rewards(model)
    if model.gamma < 1 and (model.pairs.shared or not model.ends):
        best = solve_mixing(model, rewards, aim, initial)
        if best is not None and best.error_bound <= tolerance:
            return best if model is mdp else replace(best, mdp=mdp)
    plain, n = mdp.unshared, mdp.n_states
    found = found or survey(plain, None if mdp.pairs.shared else rewards)
    if best is not None and plain.n_states == n:
        closer = replace(best, mdp=plain)
    else:
        initial = initial if best is None else best.values
        guess = None if initial is None else unshared_values(mdp, initial) - found.potential
        dear = n > _FEW and _has_free_steps(plain, found)
        closer = _solve_ordered(plain, found, tolerance if dear else aim, guess)
    if closer.error_bound > tolerance:
        closer = _refine(closer, found, tolerance)
    bound = closer.error_bound + (
        rooting_error(mdp.gamma, closer.values) if plain.n_states > n else 0
    )
    if best is not None and best.error_bound <= bound:
        return replace(best, mdp=mdp)
    return replace(
        closer, mdp=mdp, values=closer.values[:n], policy=closer.policy[:n], error_bound=bound
    )


def _has_free_steps(mdp: MDP, found: Survey) -> bool:
    means = found.rewards.means
    return mdp.gamma == 1 and int(np.count_nonzero(means >= 0)) > len(means) / 20


def _solve_ordered(
    mdp: MDP, found: Survey, tolerance: float, initial: Floats | None, shaped: bool = False
) -> Solution:
    finite = np.zeros(mdp.n_states, np.bool_)
    finite[found.order] = True
    if not len(found.order):
        endless = np.full(mdp.n_states, -np.inf)
        return Solution(mdp, endless, best_legal(mdp, found.rewards.means), 0.0)
    order = found.order
    if mdp.size > _SMALL / 10 and _has_free_steps(mdp, found):
        order = components_in_turn(mdp.pairs, order)  # where steps are free, nearness says little
    solver = OrderedSolver(mdp, found.rewards, order, found.loops, initial)
    values, lower, bound = solver.solve(tolerance)
    values[~finite] = -np.inf
    policy, sweeper = solver.policy(), solver.sweeper
    work = sweeper.improvements, sweeper.sweeps * len(sweeper.values)
    del solver, sweeper
    if found.loops is not None:
        values += found.potential
        bound += 1e-12 * magnitude(found.potential)  # loops that break even do so only to rounding
        if shaped:
            q = found.rewards.means + transition_matrix(mdp) @ lower
        else:
            q = pair_values(mdp, lower + found.potential)
        policy, _ = ending_policy(mdp, found, q)
    elif not finite.all():
        policy = np.where(finite, policy, best_legal(mdp, found.rewards.means))
    return Solution(mdp, values, policy, bound, True, *work)


def _refine(rough: Solution, found: Survey, tolerance: float) -> Solution:
    """Solve for a solution's error. It is small, so it is rounded far less than the values are."""
    mdp, values = rough.mdp, np.nan_to_num(rough.values, neginf=0)
    floor = EPSILON * magnitude(values)
    if found.potential.any() or rough.error_bound < 100 * floor or floor > 1e200:
        return rough
    loops = found.loops and found.loops._replace(rest=-values)
    shaped = found._replace(rewards=shaped_rewards(mdp, found.rewards, values), loops=loops)
    if loops:
        shaped.rewards.means[loops.inside] = 0
    error = _solve_ordered(
        mdp, shaped, max(tolerance - floor, floor) / 2, np.zeros(len(values)), shaped=True
    )
    if error.error_bound + floor >= rough.error_bound:
        return rough
    work = rough.iterations + error.iterations, rough.backups + error.backups
    return Solution(
        mdp, values + error.values, error.policy, error.error_bound + floor, True, *work
    )
