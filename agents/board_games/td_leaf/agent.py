"""TD-Leaf: a checkers player that learns its evaluation by playing itself, after Samuel (1959).

The rule is in `learning.py`, and the search in `rlzoo.core.games.search`.
"""

import math
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from rlzoo.agents.agent import Budget, Report
from rlzoo.agents.board_games.player import BoardGamePlayer
from rlzoo.core import checks
from rlzoo.core.files import Archive
from rlzoo.core.games.search import DEEPEST, Search
from rlzoo.core.games.searchable import SearchableGame, Searcher
from rlzoo.core.kernel import specialised
from rlzoo.core.models.labels import Labels
from rlzoo.core.spaces import Spaces
from rlzoo.core.stream import new_stream
from rlzoo.envs.checkers.game import CheckersGame

from .learning import Record, Table, self_play

_NODES_BETWEEN_REPORTS = 1_000_000


class TDLeaf(BoardGamePlayer):
    """A checkers player, trained by `rlzoo.train(agent, game, episodes=…)`.

    For another `SearchableGame`, make a subclass whose `game` is that class.

    Args:
        depth: How many plies `act` searches. Captures are always followed to their end.
        training_depth: How many plies self-play searches.
        alpha, final_alpha, decay_games: The step size falls in a straight line from `alpha` to
            `final_alpha` (by default a twentieth of it) over the first `decay_games` games. Set
            that to the length of the run.
        lambda_: λ, from 0 to learn from the next search alone, to 1 to learn from the result.
        gamma: A discount for each ply, so that a player who is ahead presses on.
        epsilon: The chance of a random move in self-play.
        opening: How many random plies open each game of self-play.
    """

    game: ClassVar[type[SearchableGame]] = CheckersGame
    table: Table
    derived = ("searcher",)

    def __init__(
        self,
        depth: int = 4,
        *,
        training_depth: int = 2,
        alpha: float = 0.004,
        final_alpha: float | None = None,
        decay_games: int = 50_000,
        lambda_: float = 0.7,
        gamma: float = 0.995,
        epsilon: float = 0.02,
        opening: int = 6,
        seed: int | None = None,
    ) -> None:
        super().__init__(seed=seed)
        self.depth, alpha = depth, checks.positive("alpha", alpha, 1)
        final_alpha = alpha / 20 if final_alpha is None else final_alpha
        self.table = Table(
            weights=np.zeros(self.game.kernels.n_features, np.float32),
            games=np.zeros(1, np.int64),
            stream=new_stream(self.seeds.agent),
            training_depth=checks.integer("training_depth", training_depth, 1, DEEPEST),
            alpha=alpha,
            final_alpha=checks.probability("final_alpha", final_alpha),
            decay_games=checks.integer("decay_games", decay_games, 1, 2**62),
            lambda_=checks.probability("lambda_", lambda_),
            gamma=checks.probability("gamma", gamma),
            epsilon=checks.probability("epsilon", epsilon),
            opening=checks.integer("opening", opening, 0, 100),
        )

    @classmethod
    def pretrained(cls, depth: int = 4) -> Self:
        """The checkers evaluation that comes with rlzoo, searched to this depth."""
        return cls._shipped(__package__, depth=depth)

    @property
    def depth(self) -> int:
        """How many plies `act` searches. It may be changed at any time."""
        return int(self.settings["depth"])

    @depth.setter
    def depth(self, depth: int) -> None:
        self.settings["depth"] = checks.integer("depth", depth, 1, DEEPEST)
        self._drop_derived()

    @cached_property
    def searcher(self) -> Searcher:
        """The search over its weights, which counts its `nodes`."""
        return Searcher(self.game(), self.table.weights, self.depth)  # type: ignore[call-arg]

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> int:
        """The best action, for either colour; of equal ones, the first. It never explores."""
        return int(self.searcher.best(observation)[0])

    def value(self, observation: Any) -> float:
        """What its search expects for the player to move, from −1 for a loss to 1 for a win."""
        return math.tanh(self.searcher.search(observation)[0])

    def fit(self, env: Any, budget: Budget, report: Report) -> None:
        """Learn by self-play. A budget of steps counts plies, and the last game is finished."""
        rules = self.game.kernels
        # Compiled self-play would skip a wrapper, an opponent or an override.
        if not (isinstance(env, self.game) and env.kernels is rules and env.follows_its_rules()):
            name = 'make_game("Checkers-v0")' if self.game is CheckersGame else self.game.__name__
            raise ValueError(f"TDLeaf plays itself in an unwrapped {name}, not in {env}")
        games, steps = budget.episodes or math.inf, budget.steps or math.inf
        table = self.table._replace(opening=max(self.table.opening, env.opening or 0))
        limit, search = min(rules.longest, 2 * (env.max_cycles or rules.longest)), Search.of(rules)
        arguments = (rules, table, search, Record.of(rules), limit)
        play = specialised(self_play, *arguments)
        while games > 0 and steps > 0:
            played, search.nodes[0] = [], 0
            while games > 0 and steps > 0 and search.nodes[0] < _NODES_BETWEEN_REPORTS:
                played.append(play(*arguments))
                games, steps = games - 1, steps - played[-1][1]
            report(*map(np.array, zip(*played, strict=True)))

    def match(self, spaces: Spaces, labels: Labels | None) -> None:
        """Refuse any game but its own."""
        own, seen = self.searcher.spaces, spaces.observation_space
        parts: Any = own.observation_space
        needed = parts.keys() - {"action_mask"}
        if not (isinstance(seen, type(parts)) and needed <= seen.keys()):
            raise ValueError(f"this {type(self).__name__} plays only a {self.game.__name__}")

    def restore(self, archive: Archive) -> None:
        """Take on what a saved agent with the same settings had learned."""
        saved = archive.arrays
        checks.integer("training_depth", int(saved["table.training_depth"]), 1, DEEPEST)
        checks.floats("its weights", saved["table.weights"], (None,))
        super().restore(archive)
