"""`train`: run any agent in any environment, for a budget or until it has learned."""

import math
from contextlib import suppress
from typing import Any

import gymnasium as gym

from rlzoo.agents.agent import Agent
from rlzoo.agents.learner import Learner
from rlzoo.core import checks
from rlzoo.core.env_models import default_gamma, name_of
from rlzoo.core.games.foreign import as_game
from rlzoo.core.games.game import View
from rlzoo.core.games.simultaneous import is_plain_game
from rlzoo.core.models.markov_game import MarkovGame
from rlzoo.core.models.mdp import MDP
from rlzoo.core.single import toy_text
from rlzoo.core.single.mdp_env import MDPEnv
from rlzoo.core.single.wrappers import is_plain, time_limit
from rlzoo.lab.names import AGENTS
from rlzoo.lab.players.forms import Fits, Learns, PolicyLike
from rlzoo.lab.players.resolve import is_name
from rlzoo.lab.players.seats import compiles, seat_players
from rlzoo.lab.players.views import make_view

from .goal import Enough
from .history import History
from .pacing import Alarm, Callback, Every, Pacer
from .routes import ENDLESS, env_route, game_route
from .seeding import prepare
from .stopping import Stopper


def train(
    agent: Agent | Learns | Fits,
    env: Any,
    steps: int | None = None,
    episodes: int | None = None,
    *,
    until: float | None = None,
    restart: bool | None = None,
    opponent: PolicyLike | None = None,
    player: int | str | None = None,
    seed: int | None = None,
    compiled: bool = True,
    report: Callback | None = None,
    checkpoint: Callback | None = None,
    every: int | None = None,
    probe: Callback | None = None,
    probe_every: Every | None = None,
    history: History | None = None,
) -> History:
    """Train an agent for a number of `steps` or of `episodes`, or until it is near the optimum.

    Where there is an exact score, it needs no budget. It then stops once the greedy policy's gap is
    within `until`, or has stopped falling, or a cap is reached, and warns unless it is the first.

    Any object with `act` and `observe` will do, in any Gymnasium environment. When both are
    rlzoo's own and unchanged, the same functions run in a compiled loop, with the same result.

    Each call starts with a reset. An rlzoo agent's first call seeds it from the agent's seed, and
    later ones carry on the environment's generator from where that agent left it.

    Args:
        until: A share of the optimum; with no budget, 0.01. A budget beside it is the cap.
        restart: With no time limit, cut an episode once the discount has left a thousandth of it,
            so that the start is met again. By default, only when stopping by the gap.
        opponent: In a two-player game, whom to play; by default the agent itself.
        player: In a two-player game, the agent's side; by default the first.
        seed: Seeds this call's first reset instead, as an agent of your own needs.
        compiled: False goes through `reset` and `step` even where it need not.
        report: Called with the history a few times a second.
        checkpoint: Called with the history at the first end of an episode after each multiple of
            `every` steps, or episodes if they are the budget; without `every`, about once a second.
            An agent saved then, loaded and trained for the rest of the budget, ends as it would
            have in one run.
        probe: Called with the history at exactly each multiple of `probe_every`, mid-episode too,
            and at the end. An agent with `fit` is probed at its first report after each.
        probe_every: A count, or a function from the count so far to the next one to probe at.
        history: An earlier history to extend.
    """
    if steps is not None and episodes is not None:
        raise ValueError("give either steps or episodes")
    if every is not None and checkpoint is None:
        raise ValueError("every says when to call checkpoint, which is missing")
    if (probe is None) != (probe_every is None):
        raise ValueError("probe and probe_every go together")
    env, opponent, seat = _arena(agent, env, opponent, player)
    fast = toy_text.compiled_form(env) if isinstance(env, gym.Env) and compiles(agent) else env
    history, seed, stopper = history or History(), checks.seed("seed", seed), None
    if until is not None or (steps is None and episodes is None):
        stopper = Stopper.of(agent, env, runs_compiled(agent, fast), seat, until, history)
    unit, amount = ("steps", steps) if episodes is None else ("episodes", episodes)
    amount = checks.integer(unit, ENDLESS // 2 if amount is None else amount, 0, ENDLESS)
    saving = Alarm(checkpoint, "every", every, unit, history)
    probes = [Alarm(probe, "probe_every", probe_every, unit, history)]
    if stopper:
        probes.append(Alarm(stopper, "until", stopper.next_score, "steps", history))
    run = Pacer(agent, env, history, unit, amount, report, saving, probes)
    with suppress(Enough):
        if not isinstance(agent, Learns):
            if opponent is not None or seed is not None:
                raise ValueError(f"{type(agent).__name__} takes neither opponent nor seed in train")
            run.fit(compiled)
        elif amount and isinstance(env, gym.Env):
            if unit == "episodes":
                _require_ends(env)
            restart = stopper is not None if restart is None else checks.flag("restart", restart)
            seed, cut = prepare(agent, env, seed), _cut(agent, env, restart)
            route = env_route(agent, fast if compiled else env, seed, compiled, cut)
            run.follow(route, min(cut, time_limit(env) or ENDLESS))
        elif amount:
            seed = prepare(agent, env, seed)
            players = seat_players(agent, env, opponent, seat, seed)
            run.rival = None if (rival := players[1 - seat].agent) is agent else rival
            run.follow(game_route(players, env, seat, seed, compiled))
    if stopper:
        stopper.conclude()
        stopper.warn_if_short()
        if probes[0].rung != history.steps:
            with suppress(Enough):
                probes[0].ring()
    return history


def runs_compiled(agent: object, env: Any) -> bool:
    """Whether `train` would run an agent in the compiled loop."""
    if not compiles(agent):
        return False
    return is_plain(toy_text.compiled_form(env)) if isinstance(env, gym.Env) else is_plain_game(env)


def _arena(agent: Any, env: Any, opponent: Any, player: int | str | None) -> tuple[Any, Any, int]:
    """What the agent is to be trained in, whom it meets there, and in which seat."""
    if isinstance(agent, type):
        raise TypeError(f"agent must be an instance, such as {agent.__name__}(env), not the class")
    if not isinstance(agent, Learns | Fits):
        raise TypeError(f"agent must have the methods act and observe, unlike {agent!r}")
    if isinstance(env, MDP | MarkovGame):
        env = MDPEnv(env) if isinstance(env, MDP) else as_game(env)
    if not isinstance(env, gym.Env):
        game = as_game(env)
        seat = game.seat(0 if player is None else player)
        one_sided = (
            isinstance(agent, Agent) and not agent.two_sided and not isinstance(agent, Learns)
        )
        if not (one_sided or (game.in_turns and isinstance(agent, Learns))):
            return env, opponent, seat
        if is_name(opponent, "self", *AGENTS.keys() - {*game.rules.strategies}):
            raise ValueError(
                f"in {name_of(env)}, a {type(agent).__name__} learns against a fixed opponent; "
                'give one such as "random", or a saved agent'
            )
        env, opponent, player = make_view(env, opponent, seat), None, None
    if opponent is not None or player is not None:
        raise ValueError("opponent and player are for a game from make_game; give them to gym.make")
    if isinstance(agent, Agent):
        if agent.two_sided and isinstance(agent, Learns):
            name = type(agent).__name__
            raise TypeError(f"{name} needs both sides: train it in a game from make_game")
        agent.adapt(env)
        agent.player = view.player if isinstance(view := env.unwrapped, View) else None
    return env, None, 0


def _require_ends(env: Any) -> None:
    mdp = env.unwrapped.mdp if is_plain(env) and time_limit(env) is None else None
    if mdp is not None and not mdp.ends:
        raise ValueError(
            f"{name_of(env)}'s episodes never end, so give a budget of steps, or a time limit"
        )


def _cut(agent: Any, env: Any, restart: bool) -> int:
    """With no time limit, the length at which to cut episodes, if they need ends."""
    ours = isinstance(agent, Learner)
    gamma = agent.gamma if ours else default_gamma(env) if restart else 1.0
    restart = restart and gamma < 1 and not (ours and agent.criterion == "average")
    if not (restart or (ours and agent.needs_episodes)) or time_limit(env) is not None:
        return ENDLESS
    # Long enough for the discount to leave a thousandth, and to go through every state.
    fading = math.ceil(7 / max(1 - gamma, 7e-4))
    return max(fading, min(10 * (agent.states.size or 0), 100_000)) if ours else fading
