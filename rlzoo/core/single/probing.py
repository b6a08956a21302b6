"""What can be learned of someone else's environment by resetting and stepping a copy of it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rlzoo.core.models.mdp import MDP
from rlzoo.core.spaces import codec, first_member
from rlzoo.core.types import Bools

from .env import SimulatedEnv
from .mdp_env import MDPEnv
from .rollout import Moment, rollout
from .wrappers import scratch_copy

LONGEST = 20_000  # steps: a time limit is looked for up to here
_RESETS = 2000
_FALSE_ALARM = 1e-9  # the most that the chance of failing a right model can be


def fixed_start(env: Any) -> int | None:
    """The state that every reset gives, if it draws no random number on the way."""
    twin = scratch_copy(env)
    first = twin.reset(seed=0)[0]
    generator = twin.unwrapped.np_random.bit_generator
    if generator.state != np.random.default_rng(0).bit_generator.state:
        return None
    same = all(twin.reset()[0] == first for _ in range(_RESETS))
    return int(first) - first_member(env.observation_space) if same else None


class Probe:
    """Episodes in a copy of an environment, set against its model.

    Attributes:
        cuts: The lengths at which episodes were truncated.
        longest: The most steps after which an episode still went on.
        counts_steps: Whether the environment has a number that moves by one with each step.
        lingers: Whether an episode went on in a state from which nothing more can happen.
    """

    def __init__(self, env: Any, mdp: MDP, seed: int) -> None:
        self.env, self.mdp, self.rng = scratch_copy(env), mdp, np.random.default_rng(seed)
        self.cuts: set[int] = set()
        self.longest, self.counts_steps, self.lingers = 0, False, False
        self._starts: Counter[Any] = Counter()
        self._seen: dict[tuple[int, int], list[Any]] = defaultdict(list)
        self._states = codec(env.observation_space, "observation", finite=True)
        self._actions = codec(env.action_space, "action", finite=True)
        self.env.reset(seed=int(self.rng.integers(2**31)))

    def wander(self, steps: int, limit: int) -> None:
        """Act at random. Where it can, every other episode starts anywhere."""
        mdp, anywhere = self.mdp, isinstance(self.env.unwrapped, MDPEnv)
        act = self._among(mdp.pairs.table(mdp.pairs.sizes() > 0, mdp.n_actions, False))
        while steps > 0:
            steps -= self._note(rollout(self.env, act, min(limit, 20 if anywhere else 1000)), True)
            if anywhere:
                place = {"state": int(self.rng.integers(mdp.n_states))}
                steps -= self._note(rollout(self.env, act, min(limit, 5), options=place), False)

    def stall(self, limit: int) -> float:
        """Put off the end, up to `limit` steps. Gives the best chance of outlasting `longest`."""
        mdp, steps = self.mdp, 0
        _, p, next_states, _, terminated = mdp.outcomes
        rows, onward, lasting = mdp.outcomes.rows(), p * ~terminated, np.ones(mdp.n_states)
        chances = [1.0]
        for _ in range(1000):
            q = np.bincount(rows, onward * lasting[next_states], mdp.mask.size)
            q = np.where(mdp.mask, q.reshape(mdp.mask.shape), -1)
            before, lasting = lasting, q.max(axis=1)
            chances.append(float(mdp.start @ lasting))
            if np.array_equal(before, lasting) or chances[-1] < 1e-100:
                break
        act = self._among(q >= lasting[:, None] * (1 - 1e-9))
        while steps < LONGEST and self.longest < limit:
            steps += self._note(rollout(self.env, act, limit), True)
        return chances[min(self.longest + 1, len(chances) - 1)]

    def fault(self, starts: bool) -> str | None:
        """A place where the environment and its model disagree by more than chance."""
        mdp, inner = self.mdp, self.env.unwrapped
        surprise = math.log(2 * (int(mdp.pairs.sizes().sum()) + mdp.n_states) / _FALSE_ALARM)
        noisy = isinstance(inner, SimulatedEnv) and inner.noisy_rewards
        for (state, action), results in self._seen.items():
            if fault := _row_fault(mdp.transitions(state, action), results, noisy, surprise):
                return f"{mdp.describe(state, action)}: {fault}"
        expected = {int(state): float(mdp.start[state]) for state in np.flatnonzero(mdp.start)}
        fault = _frequency_fault(expected, self._starts, surprise) if starts else None
        return fault and f"at reset: the state {fault}"

    def _among(self, allowed: Bools) -> Callable[[Any, Any], int]:
        def act(observation: Any, mask: Any) -> int:
            actions = allowed[self._states.encode(observation)].nonzero()[0]
            return self._actions.decode(int(actions[int(self.rng.random() * len(actions))]))

        return act

    def _note(self, episode: Iterable[Moment], from_start: bool) -> int:
        state = -1
        for moment in episode:
            before, state = state, self._states.encode(moment.observation)
            if moment.steps:
                over = bool(self.mdp.terminal[state])
                self.lingers |= over and not moment.terminated
                result = (state, moment.reward, bool(moment.terminated) or over)
                self._seen[before, self._actions.encode(moment.action)].append(result)
            else:
                self._starts[state] += from_start
                numbers = self._numbers()
        ended = bool(moment.terminated or moment.truncated)
        if moment.truncated and not moment.terminated:
            self.cuts.add(moment.steps)
        if moment.steps - ended > self.longest:
            self.longest, now = moment.steps - ended, self._numbers()
            self.counts_steps = any(
                abs(now.get(k, n) - n) == moment.steps for k, n in numbers.items()
            )
        return max(moment.steps, 1)

    def _numbers(self) -> dict[str, Any]:
        return {
            k: v for k, v in vars(self.env.unwrapped).items() if isinstance(v, int | np.integer)
        }


def _row_fault(row: list[Any], results: list[Any], noisy: bool, surprise: float) -> str | None:
    def key(state: int, reward: float, terminated: bool) -> tuple[Any, ...]:
        return (state, terminated) if noisy else (state, float(np.float32(reward)), terminated)

    expected: dict[Any, float] = defaultdict(float)
    for probability, *outcome in row:
        expected[key(*outcome)] += probability
    counts: Counter[Any] = Counter()
    for result, count in Counter(results).items():
        counts[key(*result)] += count
    if fault := _frequency_fault(expected, counts, surprise):
        return f"(next state, {'' if noisy else 'reward, '}terminated) = {fault}"
    if noisy and len(results) >= 100:
        rewards = np.array([reward for _, reward, _ in results])
        mean = sum(probability * reward for probability, _, reward, _ in row)
        spread = rewards.std() * math.sqrt(2 * surprise / len(rewards))
        if abs(rewards.mean() - mean) > spread + 1e-9 * (1 + abs(mean)):
            return f"the mean reward was {rewards.mean():.4g}, but the model says {mean:.4g}"
    return None


def _frequency_fault(expected: dict[Any, float], seen: Counter[Any], surprise: float) -> str | None:
    """An outcome whose frequency Chernoff's bound, exp(−n·KL), rules out."""
    n = seen.total()
    for outcome in [*seen, *expected] if n else []:
        p, share = expected.get(outcome, 0.0), seen[outcome] / n
        sides = ((share, p), (1 - share, 1 - p))
        divergence = sum(a * math.log(a / b) if b > 0 else math.inf for a, b in sides if a > 0)
        if n * divergence > surprise:
            return f"{outcome} came {seen[outcome]} times in {n}, but the model gives it {p:.4g}"
    return None
