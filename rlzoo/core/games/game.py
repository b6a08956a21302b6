"""`Game`: what scoring, showing and training need of any game for two."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import gymnasium as gym

from rlzoo.core import checks
from rlzoo.core.drawing.drawn import Drawn
from rlzoo.core.models.markov_game import MarkovGame
from rlzoo.core.policy import Policy, Strategy
from rlzoo.core.single.rollout import Moment
from rlzoo.core.single.wrappers import scratch_copy, unchanged
from rlzoo.core.spaces import Spaces
from rlzoo.core.types import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Game(Drawn):
    """Two seats, a view from each, and whatever is known of best play.

    A subclass gives the players' spaces and `view`. All the rest is optional.

    Attributes:
        zero_sum: Whether the second player's reward is always minus the first's.
        markov_game: The exact model, if there is one.
        max_cycles: The number of steps at which episodes are cut, or None.
        in_turns: Whether the players take turns, rather than move at once.
        strategies: The names that `strategy` takes.
        standard: The opponent that a player meets unless another is asked for.
        solved: Whether `standard` plays as well as can be, in a game with no model.
    """

    fixed: tuple[str, ...] = ("markov_game", "zero_sum")
    possible_agents: list[str]
    observation_spaces: dict[str, gym.Space[Any]]
    action_spaces: dict[str, gym.Space[Any]]
    spec: Any = None
    zero_sum: bool = True
    markov_game: MarkovGame | None = None
    max_cycles: int | None = None
    in_turns = False
    strategies: tuple[str, ...] = ()
    standard = "random"
    solved = False

    def observation_space(self, agent: str) -> gym.Space[Any]:
        """What a player sees."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space[Any]:
        """What a player may do."""
        return self.action_spaces[agent]

    def seat(self, player: int | str) -> int:
        """0 or 1, from that number or from the player's name."""
        names = self.possible_agents
        if isinstance(player, str) and player in names:
            return names.index(player)
        return int(checks.choice("player", player, [*names, 0, 1]))

    def view(self, opponent: Policy, player: int, render_mode: str | None = None) -> "View":
        """One player's side of a copy of the game, as `gym.make` gives it, with no time limit."""
        raise NotImplementedError

    def scoring_view(self, opponent: Policy, player: int) -> "View":
        """The same with just the game's own observations and rules, if `view` eases them."""
        return self.view(opponent, player)

    def strategy(self, name: str, player: int | str) -> Any:
        """One of `strategies` for one player: a `Strategy`, an agent or a function."""
        raise NotImplementedError

    def follows_its_rules(self) -> bool:
        """Whether `reset` and `step` are still ours, so that its model and kernels speak for it."""
        return unchanged(self, "rlzoo", "reset", "step")

    @property
    def rules(self) -> "Game":
        """The game that names the strategies and labels: under a wrapper, the one inside."""
        return self

    def with_gamma(self, gamma: float) -> Self:
        """A copy under another discount, with the model and the best play that go with it."""
        twin = scratch_copy(self)
        model = self.markov_game and self.markov_game.with_gamma(gamma)
        vars(twin).update(gamma=gamma, markov_game=model)
        return twin

    def mirror(self) -> tuple[Ints, Ints] | None:
        """If the two sides are alike, what each state and each action is to the other side."""
        return None

    def as_first_sees(self, observation: Any) -> Any:
        """The first player's observation, from the second's."""
        return observation

    def compile(self, agent: object, player: int) -> Strategy | None:
        """An agent's greedy policy as one of the game's own kernels, if it has that form."""
        return None

    def closed_form(self, first: Policy, second: Policy, gamma: float) -> float | None:
        """What two policies are worth to the first player, with no time limit, if that is known."""
        return None

    def value_at_best(self, observation: Any, player: int) -> float:
        """What best play wins after an episode is cut, where the cut is no part of the game."""
        return 0.0

    def measures(self, policy: Policy, player: int, returns: Floats) -> dict[str, float]:
        """More fields for the score of a policy that has won these returns."""
        return {}

    def plot_episode(self, ax: "Axes", episode: Iterable[Moment]) -> None:
        """Draw an episode of a view of this very game, as it is played."""
        raise ValueError(f"{type(self).__name__} has no table of values to plot; play it instead")


class Side:
    """A seat of a game, for making a learner that is to sit there."""

    def __init__(self, game: Any, player: int) -> None:
        self.game, self.player = game, player
        self.observation_space, self.action_space = Spaces.of(game, player)

    def __repr__(self) -> str:
        return "the opponent's side of a game, which has no model"


class View(Drawn, gym.Env[Any, Any]):
    """One player's side of a game, against a fixed opponent, as a Gymnasium environment.

    Attributes:
        player: 0 for the first player, 1 for the second.
    """

    fixed: tuple[str, ...] = ("game", "player", "opponent")
    game: Game
    player: int

    def _sit(self, game: Game, player: int) -> None:
        self.game, self.player = game, player
        self.gamma, self.keys, self.spec = game.gamma, game.keys, game.spec
        shown = {key: game.metadata[key] for key in ("render_modes", "render_fps")}
        self.metadata = self.metadata | shown
        self.observation_space, self.action_space = Spaces.of(game, player)

    @property
    def portable_options(self) -> dict[str, Any]:
        """The game's."""
        return self.game.portable_options

    def picture(self) -> Any:
        """The game's."""
        return self.game.picture()

    def text(self) -> str:
        """The game's."""
        return self.game.text()
