"""`evaluate`: a policy's exact value, and its exact distance from the optimum."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import gymnasium as gym

from rlzoo.agents.planning.horizon.flow import value_in_turn
from rlzoo.agents.planning.horizon.time_limit import policy_value
from rlzoo.agents.planning.parts.policies import read_rule
from rlzoo.core import checks
from rlzoo.core.drawing.drawn import Drawn
from rlzoo.core.env_models import NoModelError, default_gamma, dynamics, has_table, name_of
from rlzoo.core.games.foreign import as_game
from rlzoo.core.games.game import Game
from rlzoo.core.games.turns import TurnView
from rlzoo.core.models.mdp import MDP
from rlzoo.core.policy import Policy
from rlzoo.core.single.env import SimulatedEnv
from rlzoo.core.single.mdp_env import MDPEnv
from rlzoo.core.single.wrappers import scratch_copy, time_limit
from rlzoo.core.types import Floats
from rlzoo.lab.players.forms import PolicyLike
from rlzoo.lab.players.greedy import Greedy, Renumbered
from rlzoo.lab.players.resolve import is_name, opened, resolve, resolve_opponent, seat_of
from rlzoo.lab.players.role import Role
from rlzoo.lab.players.tabulate import ASKS, VaryingPolicyError, tabulate

from .exact import Average, Total, guarantee
from .sampling import sample
from .score import Score


def evaluate(
    env: Any,
    policy: PolicyLike,
    gamma: float | None = None,
    horizon: int | None = None,
    *,
    criterion: str = "total",
    opponent: PolicyLike | None = None,
    player: int | str | None = None,
    episodes: int | None = None,
    seed: int = 0,
) -> Score:
    """Score a policy in an environment, a model or a game. Nothing that is passed in changes.

    Args:
        policy: An agent (by its greedy policy) or its path, a solution, an array of actions or of
            probabilities, a function from an observation to either, "optimal" or "random".
        gamma: By default the model's; for sampled episodes, the problem's own or else 1.
        horizon: Cut episodes here, if that is sooner than the environment's own time limit.
        criterion: "total" reward, or "average" reward per step, with no time limit.
        opponent: In a game, a policy in any form, or "self". By default a finite game scores what
            the policy guarantees, and any other plays its standard opponent.
        player: In a game, the policy's side; by default the one that it learned, or the first.
        episodes, seed: How to sample, where there is no model to trust.
    """
    scorer = Scorer(env, gamma, horizon, criterion=criterion, episodes=episodes, seed=seed)
    return scorer(policy, opponent, player)


class Scorer:
    """`evaluate` for many policies in one problem: it finds and checks the model once.

    Attributes:
        game: The game, if the problem is one.
        mdp: Otherwise its model, under the discount that is scored, if there is one to trust.
        horizon: The time limit, with any that the environment's own `step` was found to have.
    """

    def __init__(
        self,
        env: Any,
        gamma: float | None = None,
        horizon: int | None = None,
        *,
        criterion: str = "total",
        episodes: int | None = None,
        seed: int = 0,
    ) -> None:
        self.env, self.seed = env, checks.integer("seed", seed, 0)
        self.average = checks.choice("criterion", criterion, ("total", "average")) == "average"
        self.episodes = None if episodes is None else checks.integer("episodes", episodes, 2)
        self.gamma = None if gamma is None else checks.probability("gamma", gamma)
        self._given = None if horizon is None else checks.integer("horizon", horizon, 1)
        self.game: Game | None = None
        self.mdp: MDP | None = None
        self._observe, self._reason, limit = None, "", time_limit(env)
        if isinstance(env, MDP):
            self.mdp = env
        elif isinstance(env, gym.Env):
            try:
                mdp, limit, self._observe, lingers = dynamics(env)
                if lingers and self.average:
                    raise NoModelError("its episodes do not end where nothing more can happen")
                self.mdp = mdp
            except NoModelError as error:
                self._reason = str(error)
        else:
            game = as_game(env)
            if self.average:
                raise ValueError('a game is scored by criterion="total" only')
            self.game = game if self.gamma in (None, game.gamma) else game.with_gamma(self.gamma)
            self._seat, limit = cache(partial(Role, self.game)), game.max_cycles
        self.horizon = min(filter(None, (self._given, limit)), default=None)
        if self.mdp is not None:
            restarts = not isinstance(env, MDP)
            self._exact = (
                Average(self.mdp, restarts)
                if self.average
                else Total(self.mdp, self.gamma, self.horizon)
            )
            self.mdp = self.mdp if self.average else self._exact.mdp

    def __call__(
        self,
        form: PolicyLike,
        opponent: PolicyLike | None = None,
        player: int | str | None = None,
        asks: int = ASKS,
    ) -> Score:
        """Score a policy. A user's is asked so many times, to catch one that is random."""
        if self.game is not None:
            return self._in_game(self.game, opened(form), opponent, player)
        if opponent is not None or player is not None:
            raise TypeError(
                "opponent and player are for a game from make_game; give them to gym.make"
            )
        role = Role(self.env, 0, self.mdp, self.gamma, self.horizon)
        if self.mdp is None:
            return self._sampled(resolve(form, role), self._reason)
        if isinstance(self._exact, Average) and is_name(form, "optimal"):
            return self._exact.score(self._exact.best)
        policy = resolve(form, role)
        try:
            table = tabulate(policy, self.mdp, self._observe, asks=asks)
        except VaryingPolicyError:
            if not isinstance(policy, Greedy | Renumbered):  # a function can give probabilities
                raise
            score = self._sampled(policy, "the agent's greedy choice varies between calls")
            return score.beside(self.optimum())
        if policy.horizon and table.ndim == 3 and not self.average:
            return self._mixed_by_step(table)
        return self._exact.score(table, policy.horizon)

    @property
    def never_ends(self) -> bool:
        """Whether `mdp` goes on for ever, so that reward per step is what counts."""
        return self.mdp is not None and not self.mdp.ends

    def optimum(self) -> float:
        """The most that any policy earns in `mdp`."""
        return self._exact.optimum(self.horizon)

    def total_of(self, rewards: Floats, gamma: float | None = None) -> float:
        """What the optimal policy earns if `mdp` pays these in the place of its stored rewards."""
        assert self.mdp is not None
        other, best = self.mdp.with_rewards(rewards), self._best
        other = other if gamma is None else other.with_gamma(gamma)
        if self.average:
            return Average(other, not isinstance(self.env, MDP)).score(best).value
        return float(policy_value(other, best, self.horizon))

    @cached_property
    def _best(self) -> Any:
        if isinstance(self._exact, Average):
            return self._exact.best
        return Role(self.env, 0, self.mdp, self.gamma, self.horizon).named("optimal")

    def _mixed_by_step(self, tables: Floats) -> Score:
        assert self.mdp is not None
        mdp, horizon = self.mdp, min(len(tables), self.horizon or len(tables))
        value = value_in_turn(mdp, (read_rule(mdp, table) for table in tables[:horizon]), horizon)
        return Score(float(value), None, None, mdp.gamma, horizon).beside(
            self._exact.optimum(horizon)
        )

    def _sampled(self, policy: Policy, reason: str) -> Score:
        env, gamma = self.env, self.gamma
        env = MDPEnv(env) if isinstance(env, MDP) else scratch_copy(env, policy.by_state)
        if isinstance(env.unwrapped, TurnView):
            env.unwrapped.for_scoring = True
        if gamma is None:
            own = isinstance(env.unwrapped, Drawn) or has_table(env)
            gamma = default_gamma(env) if own else 1.0
        usual = env.unwrapped.scored_episodes if isinstance(env.unwrapped, SimulatedEnv) else None
        count = self.episodes or usual or (200 if self.horizon else 1000)
        terms = (1.0 if self.average else gamma, self.horizon, count, self.seed, self.average)
        return replace(sample(env, policy, *terms)[0], reason=reason)

    def _in_game(self, game: Game, form: Any, opponent: Any, player: int | str | None) -> Score:
        role = self._seat(seat := seat_of(form, game, player))
        mine: Any = resolve(form, role)
        if game.markov_game and opponent is None:
            return guarantee(game.markov_game, mine.probabilities(), seat, self.horizon)
        opponent = game.standard if opponent is None else opponent
        theirs: Any = resolve_opponent(opponent, form, role)
        if game.markov_game:
            view = game.markov_game.view(theirs.probabilities(), seat)
            return Total(view, None, self.horizon).score(mine.rows)
        at_best = game.solved and is_name(opponent, "optimal", game.standard)
        policies = [mine, resolve("optimal", role)] if at_best else [mine]
        pairs = [(theirs, policy) if seat else (policy, theirs) for policy in policies]
        values = [game.closed_form(first, second, game.gamma) for first, second in pairs]
        if self._given is None and values[0] is not None:
            scores = [Score((1 - 2 * seat) * v, None, None, game.gamma, None) for v in values]  # type: ignore[operator]
        else:
            scores = [self._match(game, policy, theirs, seat, at_best) for policy in policies]
        return scores[0].beside(scores[1].value) if at_best else scores[0]

    def _match(self, game: Game, mine: Policy, theirs: Policy, seat: int, at_best: bool) -> Score:
        count = self.episodes or (1000 if game.in_turns else 200)
        if isinstance(view := game.scoring_view(theirs, seat), TurnView):
            view.shows_match = mine.reads_matches
        score, returns = sample(
            view,
            mine,
            game.gamma,
            self.horizon,
            count,
            self.seed,
            after_cut=lambda seen: game.value_at_best(seen, seat) if at_best else 0.0,
        )
        reason = f"{name_of(self.env)} has no exact model"
        return replace(score, reason=reason, measures=game.measures(mine, seat, returns))
