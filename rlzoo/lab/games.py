"""Two-player games: making, training, scoring, playing and plotting them."""

import weakref
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator
from pettingzoo import AECEnv

from rlzoo import agents
from rlzoo.agents.games.shapley import GameSolution, solve_to_scale, value_within
from rlzoo.core import checks
from rlzoo.core.game import MarkovGame
from rlzoo.core.markov_game_env import GameView, MarkovGameEnv
from rlzoo.core.models import NoModelError, name_of
from rlzoo.core.types import Floats
from rlzoo.core.wrappers import unchanged
from rlzoo.envs.continuous_game import PlayerView
from rlzoo.envs.registry import ENTRIES

from .evaluation import Score, evaluate
from .game_routes import CompiledGameRoute, StepGameRoute, can_compile
from .history import History
from .opponents import mixed_policy, players
from .routes import Route

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_optima: weakref.WeakKeyDictionary[MarkovGame, dict[Any, float]] = weakref.WeakKeyDictionary()


def make_game(id: str, *, max_episode_steps: int | None = None, **options: Any) -> Any:
    """The PettingZoo environment of a two-player game: parallel, or AEC if players take turns."""
    games = [name for name, entry in ENTRIES.items() if entry.game]
    name = checks.choice("the game", str(id).removeprefix("rlzoo:"), games)
    entry = ENTRIES[name]
    kind: Any = load_env_creator(str(entry.game))
    for option in {"opponent", "player"} & options.keys():
        raise TypeError(f"a whole game has no {option}: give it to train, evaluate or gym.make")
    game = kind(**(entry.options or {}) | options)
    game.spec = gym.spec(name)
    limit = entry.limit if max_episode_steps is None else max_episode_steps
    if limit is not None:
        game.max_cycles = checks.integer("max_episode_steps", limit, 1)
    return game


def make_view(
    game: MarkovGameEnv,
    opponent: Any = "random",
    player: int | str = 0,
    render_mode: str | None = None,
) -> GameView:
    """One player's side of a game, as a Gymnasium environment with an exact model."""
    side = _side(game, player)
    return GameView(game, mixed_policy(game, opponent, 1 - side, "opponent"), side, render_mode)


def soccer_view(**options: Any) -> GameView:
    """What `gym.make("Soccer-v0")` makes."""
    return _view_by_id("Soccer-v0", **options)


def pursuit_view(**options: Any) -> GameView:
    """What `gym.make("Pursuit-v0")` makes."""
    return _view_by_id("Pursuit-v0", **options)


def matrix_view(**options: Any) -> GameView:
    """What `gym.make("MatrixGame-v0")` makes."""
    return _view_by_id("MatrixGame-v0", **options)


def for_view(env: Any, policy: Any) -> Any:
    """A policy for both sides of a game, or for the other, as one for the side that `env` is."""
    view = getattr(env, "unwrapped", None)
    if isinstance(view, GameView):
        other_side = getattr(policy, "player", None) == 1 - view.player
        if other_side or hasattr(policy, "policies"):
            return mixed_policy(view.game, policy, view.player)
    elif isinstance(view, PlayerView) and not (isinstance(policy, str) and policy == "human"):
        from .differential import for_seat

        return for_seat(view.game, policy, view.player)
    return policy


def game_route(agent: Any, game: Any, opponent: Any, seed: int | None, compiled: bool) -> Route:
    """Training under way, with the agent as the first player."""
    if isinstance(game, AECEnv):
        raise ValueError(
            f"{name_of(game)} is played in turns; train a learner in one player's view of it, "
            "from gym.make(id, opponent=...)"
        )
    if len(getattr(game, "possible_agents", ())) != 2:
        raise TypeError(f"env must be an environment or a game of two players, not {game}")
    first, second = players(agent, game, opponent, seed)
    fast = compiled and can_compile(first, second, game)
    return (CompiledGameRoute if fast else StepGameRoute)(first, second, game, seed)


def evaluate_game(game: Any, policy: Any, **options: Any) -> Score:
    """`rlzoo.evaluate` for a game. `exact_score` has the options of one with a model."""
    if (finite := _finite(game)) is not None:
        options = {name: v for name, v in options.items() if name not in ("seed", "episodes")}
        return exact_score(finite, policy, **options)
    if isinstance(game, AECEnv):
        from .backgammon import evaluate_backgammon

        return evaluate_backgammon(game, policy, **options)
    from .differential import evaluate_differential

    return evaluate_differential(game, policy, **options)


def exact_score(
    game: MarkovGameEnv,
    policy: Any,
    *,
    opponent: Any = None,
    player: int | str | None = None,
    gamma: float | None = None,
    horizon: int | None = None,
) -> Score:
    """What a player's policy guarantees, however the other plays. `gap` is its exploitability.

    Against a given `opponent` it is what the policy wins, and `optimal` is the best response's.
    """
    side = _side(game, player, policy)
    model = game.markov_game if gamma is None else game.markov_game.with_gamma(gamma)
    horizon = min(filter(None, (horizon, game.max_cycles)), default=None)
    named = isinstance(policy, str) and policy == "optimal"
    if opponent is not None:
        view = model.view(mixed_policy(game, opponent, 1 - side, "opponent"), side)
        return evaluate(view, policy if named else mixed_policy(game, policy, side), None, horizon)
    model = _hostile(model, side)
    known, key = _optima.setdefault(game.markov_game, {}), (side, model.gamma, horizon)
    if key not in known:
        value = value_within(model, horizon)
        known[key] = 0.0 - value if side else value
    value = optimal = known[key]
    if not named:
        response = model.view(mixed_policy(game, policy, side), 1 - side)
        value = 0.0 - evaluate(response, "optimal", None, horizon).value
    return Score(value, optimal, max(optimal - value, 0.0), model.gamma, horizon)


def play_game(game: Any, policy: Any, **options: Any) -> History:
    """`rlzoo.play` for a game. With a model it takes `player`, and an `opponent`.

    By default that is the agent's own other side if it has one, or else the optimal player.
    """
    finite = _finite(game)
    if finite is None and isinstance(game, AECEnv):
        from .backgammon import play_backgammon

        return play_backgammon(game, policy, **options)
    if finite is None:
        from .differential import play_differential

        return play_differential(game, policy, **options)
    from .playing import play

    side, opponent = (
        _side(finite, options.pop("player", None), policy),
        options.pop("opponent", None),
    )
    if opponent is None or (isinstance(opponent, str) and opponent == "self"):
        opponent = policy if hasattr(policy, "policies") else getattr(policy, "rival", None)
    if opponent is None:
        opponent = "optimal" if finite.zero_sum else "random"
    view: Any = make_view(finite, opponent, side)
    view.spec = getattr(finite, "spec", None)
    if not (isinstance(policy, str) and policy == "human"):
        policy = mixed_policy(finite, policy, side)
    limit = finite.max_cycles
    return play(view if limit is None else gym.wrappers.TimeLimit(view, limit), policy, **options)


def plot_game(
    game: Any,
    policy: Any = None,
    ax: "Axes | None" = None,
    **options: Any,
) -> "Axes":
    """`rlzoo.plot` for a game."""
    if (finite := _finite(game)) is not None:
        return plot_finite(finite, policy, ax, **options)
    if isinstance(game, AECEnv):
        raise NoModelError(f"{name_of(game)} has no table of values to plot")
    from .differential import plot_differential

    return plot_differential(game, policy, ax=ax, **options)


def plot_finite(
    finite: MarkovGameEnv,
    policy: Any = None,
    ax: "Axes | None" = None,
    *,
    player: int | str | None = None,
    state: Any = None,
) -> "Axes":
    """A player's values and mixed moves, around a state or its label.

    A solution or a minimax learner shows its own values, and any other policy what it guarantees.
    """
    from rlzoo.core.charts import axes

    model, side = finite.markov_game, _side(finite, player, policy)
    policy = solve_to_scale(_hostile(model, side)) if policy is None else policy
    mixed = mixed_policy(finite, policy, side)
    if isinstance(policy, GameSolution | agents.MinimaxQ):
        values: Floats = 0.0 - policy.values if side else policy.values
    else:
        values = 0.0 - agents.solve(_hostile(model, side).view(mixed, 1 - side)).values
    if isinstance(state, tuple | list):
        state = finite.encode(state)
    state = model.start.argmax() if state is None else state
    ax = axes(ax)
    finite.plot(ax, values, mixed, side, checks.integer("state", state, 0, model.n_states - 1))
    return ax


def _view_by_id(
    id: str,
    opponent: Any = "random",
    player: int | str = 0,
    render_mode: str | None = None,
    **options: Any,
) -> GameView:
    return make_view(make_game(id, **options), opponent, player, render_mode)


def _finite(game: Any) -> MarkovGameEnv | None:
    """A game that obeys its model; None for one of ours that has no model."""
    if isinstance(game, MarkovGame):
        return MarkovGameEnv(game)
    if not hasattr(game, "possible_agents"):
        raise TypeError(f"env must be an environment, a model or a game, not {game!r:.60}")
    if not unchanged(game, "rlzoo", "reset", "step"):
        raise NoModelError(
            f"{type(game).__name__} has rules of its own, and rlzoo has no model of them; "
            "under a wrapper, pass game.unwrapped"
        )
    return game if isinstance(game, MarkovGameEnv) else None


def _side(game: MarkovGameEnv, player: int | str | None, policy: Any = None) -> int:
    """A player's number, from that or a name; by default the side that a policy has learned."""
    if player is None:
        return getattr(policy, "player", None) or 0
    checks.choice("player", player, (0, 1, *game.possible_agents))
    return game.possible_agents.index(player) if isinstance(player, str) else int(player)


def _hostile(game: MarkovGame, side: int) -> MarkovGame:
    """The zero-sum game in which the other player wants only to lower this one's reward."""
    if game.zero_sum:
        return game
    own = game.rewards[side]
    return game.with_rewards(-own, own) if side else game.with_rewards(own, -own)
