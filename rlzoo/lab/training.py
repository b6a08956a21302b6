"""`train`: run any agent in any environment for a budget of steps or episodes."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from rlzoo.agents.agent import Agent, Budget, Seeds
from rlzoo.core import checks
from rlzoo.core.types import Floats, Ints

from .history import History
from .routes import Chunk, CompiledRoute, Route, StepRoute, can_compile

Callback = Callable[[History], object]

_ENDLESS = 2**62
_CHUNK_SECONDS = 0.2


def train(
    agent: Any,
    env: Any,
    steps: int | None = None,
    episodes: int | None = None,
    *,
    opponent: Any = None,
    seed: int | None = None,
    compiled: bool = True,
    report: Callback | None = None,
    checkpoint: Callback | None = None,
    every: int | None = None,
    history: History | None = None,
) -> History:
    """Train an agent for a number of `steps` or of `episodes`.

    Any object with `act` and `observe` will do, in any Gymnasium environment. When both are
    rlzoo's own and unchanged, the same functions run in a compiled loop, with the same result.

    Each call starts with a reset. An rlzoo agent's first call seeds it from the agent's seed, and
    later ones carry on the environment's generator from where that agent left it.

    Args:
        opponent: In a two-player game, whom to play; by default the agent itself.
        seed: Seeds this call's first reset instead, as an agent of your own needs.
        compiled: False goes through `reset` and `step` even where it need not.
        report: Called with the history a few times a second.
        checkpoint: Called with the history at the first end of an episode after each multiple of
            `every` steps, or episodes if they are the budget. An agent saved then, loaded and
            trained for the rest of the budget, ends as it would have in one run.
        history: An earlier history to extend.
    """
    if (steps is None) == (episodes is None):
        raise ValueError("give either steps or episodes")
    if (checkpoint is None) != (every is None):
        raise ValueError("checkpoint and every go together")
    if not hasattr(env, "unwrapped") or isinstance(env, gym.vector.VectorEnv):
        raise TypeError(f"env must be one environment, from gym.make or MDPEnv, not {env!r}")
    unit, amount = ("steps", steps) if episodes is None else ("episodes", episodes)
    amount = checks.integer(unit, amount, 0, _ENDLESS)
    every = _ENDLESS if every is None else checks.integer("every", every, 1)
    run = _Run(agent, env, history or History(), unit, amount, every, report, checkpoint)
    if hasattr(agent, "fit") and not hasattr(agent, "observe"):
        if opponent is not None or seed is not None:
            raise ValueError(f"{type(agent).__name__} takes neither opponent nor seed in train")
        run.fit()
    else:
        route = _route(agent, env, opponent, checks.seed("seed", seed), compiled, bool(amount))
        if route is not None:
            run.follow(route)
    return run.history


def check_spaces(agent: Any, env: Any) -> None:
    """Refuse an agent that was made for other observations or actions."""
    spaces = agent.spaces if isinstance(agent, Agent) else None
    if spaces is not None and spaces != (env.observation_space, env.action_space):
        raise ValueError(
            f"the agent was made for {spaces[0]} and {spaces[1]}, but the environment has "
            f"{env.observation_space} and {env.action_space}"
        )


def _route(
    agent: Any, env: Any, opponent: Any, seed: int | None, compiled: bool, needed: bool
) -> Route | None:
    if not (hasattr(agent, "act") and hasattr(agent, "observe")):
        raise TypeError(f"agent must have the methods act and observe, unlike {agent!r}")
    if isinstance(env, gym.Env):
        if opponent is not None:
            raise ValueError("opponent is for a game from make_game; here, give it to gym.make")
        check_spaces(agent, env)
    if not needed:
        return None
    if seed is not None:
        seed = _first_seed(Seeds.of(seed))
    elif isinstance(agent, Agent) and agent.env_state is None:
        seed = _first_seed(agent.seeds)
    elif isinstance(agent, Agent):
        _resume_env(env.unwrapped, agent.env_state)
    if hasattr(agent, "abandon_episode"):
        agent.abandon_episode()
    if not isinstance(env, gym.Env):
        from .games import game_route

        return game_route(agent, env, opponent, seed, compiled)
    return (CompiledRoute if compiled and can_compile(agent, env) else StepRoute)(agent, env, seed)


def _first_seed(seeds: Seeds) -> int:
    return int(seeds.env.generate_state(1, np.uint64)[0])


def _env_state(env: Any) -> dict[str, Any]:
    memory = getattr(env, "memory", None)
    kept = memory.tolist() if isinstance(memory, np.ndarray) and hasattr(env, "simulator") else []
    return {"generator": env.np_random.bit_generator.state, "memory": kept}


def _resume_env(env: Any, state: Any) -> None:
    if state["generator"]["bit_generator"] == "PCG64":  # else the environment made its own
        env.np_random = np.random.default_rng(0)
        env.np_random.bit_generator.state = state["generator"]
    if state["memory"] and np.shape(getattr(env, "memory", None)) == np.shape(state["memory"]):
        env.memory[:] = state["memory"]


class _Run:
    """Keeps count during one call of `train`, and calls back when it is time."""

    def __init__(
        self,
        agent: Any,
        env: Any,
        history: History,
        unit: str,
        amount: int,
        every: int,
        report: Callback | None,
        checkpoint: Callback | None,
    ) -> None:
        self.agent, self.env, self.history, self.unit = agent, env, history, unit
        self.every, self.report, self.checkpoint = every, report, checkpoint
        self.goal, self.mark = self.done + amount, self._next_mark()
        self.clock = self.reported = time.perf_counter()

    @property
    def done(self) -> int:
        return int(getattr(self.history, self.unit))

    def follow(self, route: Route) -> None:
        self.history.compiled, size = route.compiled, 4096 if route.compiled else 16
        self.clock = time.perf_counter()
        while self.done < self.goal:
            overdue = self.done >= self.mark
            left = (self.goal if overdue else min(self.goal, self.mark)) - self.done
            if self.unit == "episodes":
                chunk = route.advance(size, left)
            else:
                chunk = route.advance(min(size, left), 1 if overdue else _ENDLESS)
            seconds = time.perf_counter() - self.clock
            if chunk.steps == size or seconds > _CHUNK_SECONDS:
                size = max(1, int(min(8 * size, chunk.steps * _CHUNK_SECONDS / max(seconds, 1e-6))))
            if isinstance(self.agent, Agent):
                self.agent.env_state = _env_state(self.env.unwrapped)
            self._record(chunk, resumable=not route.mid_episode)

    def fit(self) -> None:
        def report(returns: Floats, lengths: Ints) -> None:
            self._record(Chunk(returns, lengths, int(np.sum(lengths))), resumable=True)

        left = self.goal - self.done
        if left:
            budget = Budget(left, None) if self.unit == "steps" else Budget(None, left)
            self.agent.fit(self.env, budget, report)

    def _record(self, chunk: Chunk, resumable: bool) -> None:
        now = time.perf_counter()
        self.history.add(*chunk, seconds=now - self.clock)
        if isinstance(self.agent, Agent):
            self.agent.steps += chunk.steps
            self.agent.episodes += len(chunk.returns)
        if self.checkpoint and resumable and self.done >= self.mark:
            self.mark = self._next_mark()
            self.checkpoint(self.history)
        if self.report and (now - self.reported > _CHUNK_SECONDS / 2 or self.done >= self.goal):
            self.reported = now
            self.report(self.history)
        self.clock = time.perf_counter()

    def _next_mark(self) -> int:
        return (self.done // self.every + 1) * self.every
