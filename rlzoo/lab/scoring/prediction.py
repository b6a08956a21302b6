"""How far a predictor is from the exact values of the policy that it follows."""

from typing import Any

import numpy as np

from rlzoo import agents
from rlzoo.agents.planning.parts.policies import read_rule
from rlzoo.core.env_models import model, observed_as
from rlzoo.core.spaces import Spaces
from rlzoo.lab.players.resolve import is_predictor, opened, resolve
from rlzoo.lab.players.role import Role
from rlzoo.lab.players.tabulate import VaryingPolicyError, tabulate


def prediction_error(env: Any, agent: Any) -> float:
    """The root mean square error, over the non-terminal states that the policy can reach.

    The exact values assume the agent's discount and, as its predictions do, no time limit. Your own
    predictor has `predict(observation)`; and if it acts at random, `policy`, such as "random".
    """
    from rlzoo.agents.planning.analysis.chains import Chain  # SciPy is slow to load

    if not is_predictor(agent := opened(agent), Spaces.of(env)):
        raise TypeError(f"agent must be a predictor, such as TDLambda, not {type(agent).__name__}")
    mdp = model(env, getattr(agent, "gamma", None))
    policy = resolve(agent, Role(env, mdp=mdp))
    try:
        table = tabulate(policy, mdp, asks=3000)
    except VaryingPolicyError:
        raise ValueError(
            f"{type(agent).__name__} acts at random, so it needs the attribute policy: "
            '"random", or (S, A) probabilities'
        ) from None
    chain = Chain(mdp.with_gamma(1), read_rule(mdp, table), only_from_start=True)
    reached = np.flatnonzero(chain.reached[: mdp.n_states])
    seen = observed_as(mdp)  # states that look alike have no one value to predict
    reached = reached[np.bincount(seen[reached], minlength=mdp.n_states)[seen[reached]] == 1]
    assert policy.estimates is not None
    predictions = policy.estimates().values[seen[reached]]
    exact = agents.evaluate_policy(mdp, table).values[reached]
    return float(np.sqrt(np.mean((predictions - exact) ** 2)))
