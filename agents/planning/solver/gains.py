"""The best gain by sweeps, where it is the same everywhere; and a proof for gains of any kind."""

import numpy as np

from rlzoo.agents.planning.analysis.graphs import end_components, surely_ending
from rlzoo.agents.planning.analysis.rewards import Rewards, expected_rewards, shaped_rewards
from rlzoo.agents.planning.analysis.survey import Loops
from rlzoo.agents.planning.parts.bellman import EPSILON, magnitude, pair_values, rounding
from rlzoo.agents.planning.parts.solution import Solution
from rlzoo.core.models.mdp import MDP
from rlzoo.core.types import Bools, Floats, Ints

from .mixing import Mixer
from .ordered import OrderedSolver
from .solve import aim_for


def gain_by_sweeps(mdp: MDP, tolerance: float) -> Solution | None:
    """The best gain and bias of an undiscounted model that never ends, or None if sweeps fail.

    Sweeps give the bias h but for a constant. That constant is the best gain of a second problem,
    which pays −h and allows only the actions that tie for best (Denardo, 1970).
    """
    rewards, pairs, aim = expected_rewards(mdp), mdp.pairs, aim_for(mdp, tolerance / 100)
    mixer = Mixer(mdp, rewards)
    if mixer.narrow(aim) is None:
        return None
    bias, slow = mixer.sweeper.values, mixer.evaluations > 0
    improvements, sweeps = mixer.sweeper.improvements, mixer.sweeper.sweeps
    del mixer  # one at a time, for memory's sake
    rises = pair_values(mdp, bias) - pairs.spread(bias)
    best = pairs.top(rises)
    noise = rounding(rewards.width) * (magnitude(bias) + magnitude(best) + rewards.cancelled)
    slack = min(50 * max(aim, noise), tolerance / 2)
    paid = np.where(rises >= pairs.spread(best - slack), pairs.spread(-bias), -np.inf)
    high, gain, rewards = best.max(), (best.min() + best.max()) / 2, Rewards(paid, rewards.width, 0)
    del best
    mixer = Mixer(mdp, rewards)
    if (shift := mixer.narrow(100 * aim, slow)) is None:
        return None
    low = rises[mixer.sweeper.choices].min()
    bias += (shift.low + shift.high) / 2
    return Solution(
        mdp,
        bias,
        mixer.policy(),
        max(high - gain, gain - low) + 2 * noise,
        iterations=improvements + mixer.sweeper.improvements,
        backups=(sweeps + mixer.sweeper.sweeps) * mdp.n_states,
        gains=np.full(mdp.n_states, gain),
    )


def gain_error(mdp: MDP, policy: Ints, gains: Floats, bias: Floats, tolerance: float) -> float:
    """A proven bound on how far some gains are from the best, and from those of a policy.

    Paying r + h(s′) − h(s) in the place of r changes no gain, whatever h is. So play that stays
    among some actions gains no more than the most that one of them then pays.
    """
    rises = shaped_rewards(mdp, expected_rewards(mdp), bias)
    legal, taken = mdp.pairs.legal, mdp.pairs.taken(policy)
    noise = (
        4 * EPSILON * (rises.cancelled + magnitude(gains))
        + rises.width * EPSILON**2 * mdp.largest_reward
    )
    high, low = rises.means.max(), rises.means[taken].min()
    high, low = (max(high, 0), min(low, 0)) if mdp.ends else (high, low)
    if (bound := max(high - gains.min(), gains.max() - low) + noise) <= tolerance:
        return float(bound)
    above = (_ceilings(mdp, rises.means, legal, tolerance / 4) - gains).max()
    below = (_ceilings(mdp, -rises.means, taken & legal, tolerance / 4) + gains).max()
    return float(min(bound, max(above, below, 0) + noise))


def _ceilings(mdp: MDP, rises: Floats, allowed: Bools, tolerance: float) -> Floats:
    """Gains that no policy exceeds. Play ends or settles in an end component, so steer for the
    best of those, as a problem of total reward (Ashok and others, 2017)."""
    pairs = mdp.pairs
    labels, inside = end_components(pairs, allowed)
    if not inside.any():
        return np.zeros(mdp.n_states)
    tops, members = np.full(mdp.n_states, -np.inf), np.flatnonzero(labels >= 0)
    np.maximum.at(tops, pairs.spread(labels)[inside], rises[inside])
    free = expected_rewards(mdp)._replace(means=np.where(allowed, 0.0, -np.inf), cancelled=0.0)
    order = surely_ending(pairs, allowed.copy(), members)
    loops = Loops(labels, inside, labels, np.where(labels >= 0, tops[labels], 0))
    values, _, bound = OrderedSolver(mdp, free, order, loops).solve(tolerance)
    return values + bound
