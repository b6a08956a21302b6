"""Start values under a time limit, for scoring: exact, yet rarely at the cost of every step."""

from typing import Any

import numpy as np

from rlzoo.agents.planning.analysis.survey import EndlessGainError
from rlzoo.agents.planning.parts.bellman import backup_error, expected_return, sweep, sweep_in_place
from rlzoo.agents.planning.parts.policies import Rule, changes_with_time, read_rule, schedule
from rlzoo.agents.planning.parts.solution import Solution, mean_over_start
from rlzoo.agents.planning.solver.solve import solve_closely
from rlzoo.core import checks
from rlzoo.core.kernel import kernel
from rlzoo.core.models.mdp import MDP
from rlzoo.core.models.outcomes import Outcomes
from rlzoo.core.types import Bools, Floats

from .flow import value_in_turn, value_within
from .repetition import repeat

_TOLERANCE = 1e-9
_FEW = 20  # sweeps, which cost about as much as `solve`
_CHEAP = 1e8  # outcomes visited: a tenth of a second, and less than compiling `solve`
_TINY, _SMALL = 50_000, 500_000  # outcomes, in models that are not worth compiling `solve` for


def policy_value(mdp: MDP, policy: Any, horizon: int | None) -> float:
    """A policy's expected return from the start, in episodes cut at `horizon` steps.

    A masked action raises only if the policy can get to it.
    """
    mdp = mdp.ordinary
    if horizon is None:
        from rlzoo.agents.planning.analysis.chains import Chain

        return mean_over_start(mdp, Chain(mdp, read_rule(mdp, policy), True).total()[0])
    horizon = checks.integer("horizon", horizon, 0)
    if changes_with_time(policy):
        return value_in_turn(mdp, map(Rule.of, schedule(mdp, policy, horizon)), horizon)
    return value_within(mdp, read_rule(mdp, policy), horizon)


def optimal_value(mdp: MDP, horizon: int | None) -> float:
    """The best expected return from the start, over policies that may watch the clock."""
    mdp = mdp.ordinary
    if horizon is None:
        return solve_closely(mdp, _tolerance(mdp)).start_value
    horizon = checks.integer("horizon", horizon, 0)

    def induction(budget: float) -> tuple[Floats, float, int]:
        return repeat(
            lambda values: sweep(mdp, values)[0], mdp.n_states, mdp.gamma, horizon, budget
        )

    found = horizon >= _FEW and _TINY < mdp.size < _SMALL and _shortest_paths(mdp, horizon)
    if found and (value := _while_costs_last(mdp, *found, horizon)) is not None:
        return value
    budget = _CHEAP / (mdp.size + 10_000) if mdp.size < _SMALL else 0
    values, error, _ = induction(np.inf if horizon < _FEW else budget)
    if error == np.inf:
        if (value := _from_the_unlimited(mdp, horizon)) is not None:
            return value
        values, _, _ = induction(np.inf)
    return mean_over_start(mdp, values)


def _tolerance(mdp: MDP) -> float:
    """Looser where large rewards and long rows leave more rounding than that in every sweep."""
    steps = 1 / (1 - mdp.gamma) if mdp.gamma < 1 else 0.0
    rounded = 4 * steps * backup_error(mdp, np.array([steps * mdp.largest_reward]))
    return max(_TOLERANCE, min(rounded, _TOLERANCE * mdp.largest_reward))


def _shortest_paths(mdp: MDP, horizon: int) -> tuple[Floats, float] | None:
    """The values with no limit and their error, if every step costs and a few sweeps find them.

    The sweeps go from the last state to the first, since models mostly number them from the start.
    If steps cost at least c, values that a sweep moves by δ are within a share δ/(c − δ) of V*.
    """
    live = ~mdp.terminal
    cost = -sweep(mdp, np.zeros(mdp.n_states))[0].max(where=live, initial=-np.inf)
    if mdp.gamma < 1 or not 0 < cost < np.inf:
        return None
    values, order = -horizon * cost * live, np.flatnonzero(live)[::-1].copy()
    for _ in range(3 * _FEW):
        old = values.copy()
        sweep_in_place(mdp, values, order)
        change = np.abs(values - old).max() + backup_error(mdp, values)
        if change < cost and (bound := -values.min() * change / (cost - change)) <= _TOLERANCE:
            return values, bound
    return None


def _from_the_unlimited(mdp: MDP, horizon: int) -> float | None:
    """The value of the policy that is best with no limit, if nothing can do better with one."""
    try:
        best = solve_closely(mdp, _tolerance(mdp))
    except EndlessGainError:
        return None
    if (value := _while_costs_last(mdp, best.values, best.error_bound, horizon)) is not None:
        return value
    cut_off = mdp.gamma**horizon * np.abs(best.values).max()  # the most that the limit can change
    if cut_off + best.error_bound <= _TOLERANCE * max(1, abs(best.start_value)) < np.inf:
        return best.start_value
    earned = value_within(mdp, Rule.of(best.policy), horizon)
    margin = _TOLERANCE * max(1, abs(earned))
    proven = best.error_bound <= 10 * margin and best.start_value > -np.inf
    return (
        earned
        if proven and _none_exceeds(best, horizon, earned + 2 * best.error_bound + margin)
        else None
    )


def _while_costs_last(mdp: MDP, best: Floats, error: float, horizon: int) -> float | None:
    """The best value where nothing pays, by induction for only as long as the limit may matter.

    The limit then saves Vₜ − V* ≥ 0, which is at first −V*. Backups are convex, so if k of them
    shrink that saving by a factor ρ everywhere, then so do each further k.
    """
    costs, costly = -best, ~mdp.terminal
    if mdp.gamma < 1 or error > _TOLERANCE or costs.max() == np.inf:
        return None
    if costs.min(where=costly, initial=np.inf) <= 1000 * error:
        return None
    per_cost = np.divide(1, costs, out=np.zeros_like(costs), where=costly)
    values, slack = np.zeros(mdp.n_states), 2 * error * per_cost.max()
    for k in range(1, horizon + 1):
        values = sweep(mdp, values)[0]
        if values.max() > 0:  # something pays
            return None
        shrink = 1 + (values * per_cost).max(where=costly, initial=-1) + slack
        if abs(shrink) ** (horizon // k) <= _TOLERANCE:
            return mean_over_start(mdp, best)
    return mean_over_start(mdp, values)


def _none_exceeds(best: Solution, horizon: int, level: float) -> bool:
    """Whether it can be proven that no policy earns more than `level` within the horizon.

    A limit helps only by sparing costs still to come. And if staying in the game costs μ a step,
    in the sense that E exp θ(Q*(s,a) − V*(s′)) ≤ exp(−θμ) for every action, then by induction the
    best t-step value is at most log(exp θV*(s) + exp(−θμt)) / θ.
    """
    mdp, values = best.mdp, best.values
    lowest = float(values.min())
    if lowest > -np.inf and best.start_value + mdp.gamma**horizon * max(0, -lowest) <= level:
        return True
    if (plain := mdp.unshared).n_states > mdp.n_states:
        return False
    outcomes, unit = plain.pairs.outcomes, mdp.largest_reward
    legal = mdp.pairs.legal & mdp.pairs.spread(values > -np.inf)
    theta = 30 / (horizon * unit)
    while theta * unit < 600:
        cost = -np.log(_worst_moment(outcomes, legal, mdp.gamma, values, theta)) / theta
        if not cost > 0:
            return False
        if (
            mean_over_start(mdp, np.logaddexp(theta * values, -theta * cost * horizon))
            <= theta * level
        ):
            return True
        theta *= 2
    return False


@kernel
def _worst_moment(
    outcomes: Outcomes, legal: Bools, gamma: float, values: Floats, theta: float
) -> float:
    worst = 1e-300
    for row in range(len(legal)):
        if legal[row]:
            q, moment = expected_return(outcomes, gamma, values, row), 0.0
            if q == -np.inf:
                return np.inf
            for k in range(outcomes.offsets[row], outcomes.offsets[row + 1]):
                if not outcomes.terminated[k]:
                    surprise = q - values[outcomes.next_states[k]]
                    moment += gamma * outcomes.probabilities[k] * np.exp(theta * surprise)
            worst = max(worst, moment)
    return worst
