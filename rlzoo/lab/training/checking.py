"""`check_agent`: an autograder, which holds a student's updates to those of one of our learners."""

import copy
import inspect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from rlzoo.agents.tabular import QLearner
from rlzoo.core import checks
from rlzoo.core.env_models import default_gamma
from rlzoo.core.models.mdp import MDP
from rlzoo.core.single.mdp_env import MDPEnv
from rlzoo.core.single.rollout import global_generators_kept
from rlzoo.core.single.wrappers import scratch_copy
from rlzoo.core.types import Floats
from rlzoo.lab.catalogue import make_agent
from rlzoo.lab.own_code import imported
from rlzoo.lab.players.forms import Learns, Values, q_table

# Their updates follow from the transitions alone. Those of the last two, from the next action too.
LIKES = (
    "q-learning",
    "expected-sarsa",
    "episodic-q-learning",
    "monte-carlo",
    "q-lambda",
    "r-learning",
    "action-values",
    "sarsa",
    "sarsa-lambda",
)


@dataclass(frozen=True)
class Check:
    """It is true if the agent passed, and prints as the report.

    Attributes:
        update: The first at which the two parted, counted from 1; or None.
    """

    update: int | None
    report: str

    @property
    def passed(self) -> bool:
        """Whether they never parted."""
        return self.update is None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.report


def check_agent(
    mine: Any,
    like: str = "q-learning",
    *,
    env: gym.Env[Any, Any] | None = None,
    steps: int = 2000,
    seed: int = 0,
    **settings: Any,
) -> Check:
    """Feed your agent and ours the same transitions, and find where their `q_values` first part.

    Args:
        mine: A class, made from `(env, **settings)`; "homework.py:Mine"; or an agent, which is
            copied. It has `act`, `observe` and `q_values`.
        like: The learner that it is meant to be.
        env: By default a small problem with ends, a time limit and masks, of the agent's size.
        settings: For ours, and for yours if it takes them. Those left out are read from your
            agent's attributes, or else `alpha` and `gamma` from how it learns.
    """
    checks.choice("like", like, LIKES)
    mine, rng = imported(mine), np.random.default_rng(checks.integer("seed", seed, 0))
    made = not isinstance(mine, type) and isinstance(mine, Learns)
    if env is None:
        shape: Any = np.shape(mine.q_values) if made and isinstance(mine, Values) else ()
        n_states, n_actions = shape if len(shape) == 2 else (6, 3)
        env = _test_problem(n_states, n_actions, rng)
    if not all(
        isinstance(s, gym.spaces.Discrete) for s in (env.observation_space, env.action_space)
    ):
        raise TypeError("env must have Discrete observations and actions")
    with global_generators_kept():
        if made:
            mine = copy.deepcopy(mine)
        else:
            takes = inspect.signature(mine).parameters
            mine = mine(env, **{k: v for k, v in (settings | {"seed": seed}).items() if k in takes})
        if not (isinstance(mine, Learns) and isinstance(mine, Values)):
            raise TypeError(f"{type(mine).__name__} must have act, observe and q_values")
        ours = _twin(mine, like, env, settings)
        return _compare(mine, ours, like, scratch_copy(env), checks.integer("steps", steps, 1), rng)


def _test_problem(n: int, n_actions: int, rng: np.random.Generator) -> gym.Env[Any, Any]:
    """Episodes end in states that have values of their own, and a masked action looks good."""
    table = [
        {
            a: [
                (0.25, rng.integers(n), rng.integers(-8, 3) / 4, rng.random() < 0.15)
                for _ in range(4)
            ]
            for a in range(n_actions)
            if n_actions == 1 or s % 2 or a != s // 2 % n_actions
        }
        for s in range(n)
    ]
    return gym.wrappers.TimeLimit(MDPEnv(MDP.from_table(table, gamma=0.9)), 6)


def _twin(mine: Any, like: str, env: Any, settings: dict[str, Any]) -> QLearner:
    """Our learner with the same settings, and the same values to begin with."""
    shape = int(env.observation_space.n), int(env.action_space.n)
    found = {
        name: getattr(mine, name, None) for name in ("alpha", "gamma", "epsilon", "lambda_", "beta")
    }
    found = {
        name: value for name, value in found.items() if isinstance(value, int | float)
    } | settings
    if not {"alpha", "gamma"} <= found.keys():
        found = _inferred(mine, shape, default_gamma(env)) | found
    known = type(make_agent(like, env)).defaults()
    exact = {"tau": None, "exploration_tau": None, "cutoff": 0.0}
    given = {
        name: value for name, value in (exact | found).items() if name in known or name in settings
    }
    ours: QLearner = make_agent(like, env, **given)
    ours.q_values[:] = q_table(mine, shape)
    return ours


def _inferred(mine: Any, shape: tuple[int, int], gamma: float) -> dict[str, float]:
    """α from a step that ends; and γ from one that is cut, into a state whose actions tie."""
    agent, last = copy.deepcopy(mine), shape[0] - 1
    start = q_table(agent, shape)
    for action in range(shape[1]):
        agent.observe(last, action, 8.0, 0, True, False, None)
    then = q_table(agent, shape)
    alpha = (then[last, 0] - start[last, 0]) / (8 - start[last, 0])
    if not 0 < alpha <= 1:
        raise ValueError("give alpha and gamma: they cannot be told from how your agent learns")
    agent.observe(0, 0, 0.0, last, False, False, None)
    target = then[0, 0] + (q_table(agent, shape)[0, 0] - then[0, 0]) / alpha
    learned = target / then[last].max()
    return {"alpha": alpha, "gamma": min(learned, 1) if last and 0 < learned < 1.001 else gamma}


def _transitions(mine: Any, env: Any, own: bool, rng: np.random.Generator) -> Iterator[Any]:
    """Each step, once `mine` has observed it and chosen again; and that choice, if it stands."""
    state, info = env.reset(seed=int(rng.integers(2**31)))
    mask = info.get("action_mask")
    action = mine.act(state, mask)
    while True:
        if mask is not None and not mask[action]:
            yield f"it chose the masked action {action} in state {state}, whose mask is {mask}"
        if not own:
            action = int(rng.choice(env.action_space.n if mask is None else np.flatnonzero(mask)))
        after, reward, terminated, truncated, info = env.step(action)
        step = (state, action, reward, after, terminated, truncated, info.get("action_mask"))
        mine.observe(*step)
        state, info = env.reset() if terminated or truncated else (after, info)
        mask = info.get("action_mask")
        action = mine.act(state, mask)
        yield step, None if terminated or truncated else action


def _compare(mine: Any, ours: QLearner, like: str, env: Any, steps: int, rng: Any) -> Check:
    own, before, seen = like.startswith("sarsa"), ours.q_values.copy(), q_table(mine, ours.shape)
    for count, item in enumerate(itertools.islice(_transitions(mine, env, own, rng), steps), 1):
        if isinstance(item, str):
            return Check(count, f"Before update {count}, {item}.")
        (*step, mask), following = item
        theirs = mine.q_values
        if not (isinstance(theirs, np.ndarray) and theirs.shape == ours.shape):
            theirs = q_table(mine, ours.shape)
        legal = np.ones(ours.shape[1], np.int8) if mask is None else mask
        # A mask of one action makes SARSA take that one next. After a cut, it may be any.
        nexts = np.flatnonzero(legal) if following is None else [following]
        masks = [np.eye(len(legal), dtype=np.int8)[a] for a in nexts] if own else [legal]
        for choice in masks:
            trial: Any = copy.deepcopy(ours) if len(masks) > 1 else ours
            trial.observe(*step, choice)
            moved = np.flatnonzero((theirs != seen) | (trial.q_values != before))
            if _agree(theirs.flat[moved], trial.q_values.flat[moved]).all():
                break
        else:
            theirs = q_table(mine, ours.shape)
            same = _agree(theirs, trial.q_values)
            return Check(count, _report(count, like, step, mask, same, before, theirs, trial))
        ours = trial
        before.flat[moved], seen.flat[moved] = ours.q_values.flat[moved], theirs.flat[moved]
    return Check(None, f"It agrees with {like} on all {steps:,} updates.")


def _agree(theirs: Any, ours: Floats) -> Any:
    return np.abs(np.nan_to_num(theirs.astype(np.float64)) - ours) <= 1e-6 + 1e-5 * np.abs(ours)


def _report(
    count: int,
    like: str,
    step: list[Any],
    mask: Any,
    same: Any,
    before: Floats,
    theirs: Floats,
    ours: QLearner,
) -> str:
    state, action, reward, after, terminated, truncated = step
    s, a = (state, action) if not same[state, action] else np.argwhere(~same)[0].tolist()
    lines = [
        f"It parts from {like} at update {count}: state {state}, action {action}, "
        f"reward {reward:g}, next state {after}.",
        f"Q({s}, {a}) was {before[s, a]:.6g}. Yours is now {theirs[s, a]:.6g}, and should be "
        f"{ours.q_values[s, a]:.6g}, with alpha {ours.settings['alpha']:.6g} "
        f"and gamma {ours.gamma:.6g}.",
        f"The next state's values were {before[after].round(6).tolist()}.",
    ]
    if terminated:
        lines.append("This step ended the episode, so the next state is worth nothing.")
    elif truncated:
        lines.append("A time limit cut the episode here. That is no end: the next state counts.")
    if not terminated and mask is not None and not mask.all():
        lines.append(f"Only its actions {np.flatnonzero(mask).tolist()} are legal.")
    return "\n".join(lines)
