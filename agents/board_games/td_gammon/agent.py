"""TD-Gammon: a network that learns backgammon by playing itself (Tesauro, 1992).

It plays the move whose afterstate it values most, and the dice do all the exploring. The rule
is in `learning.py`, the network in `network.py`, its hand-made inputs in `features.py` and the
choice of move in `search.py`.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from rlzoo.agents.agent import Budget, Report
from rlzoo.agents.board_games.player import BoardGamePlayer
from rlzoo.core import checks
from rlzoo.core.files import Archive
from rlzoo.core.kernel import specialised
from rlzoo.core.stream import new_stream
from rlzoo.envs.backgammon.board import START, checked_dice, to_id, unfinished
from rlzoo.envs.backgammon.inputs import N_INPUTS, WHITE, Singles
from rlzoo.envs.backgammon.match import read_observation

from . import search
from .features import N_FEATURES
from .learning import BATCH_GAMES, Table, learn_from_batch, new_batch, new_workspace, self_play
from .network import OUTPUTS, aligned, new_activity, predict

_GAMES_BETWEEN_REPORTS = 100


class TDGammon(BoardGamePlayer):
    """A backgammon player, trained by `rlzoo.train(agent, game, episodes=…)`.

    Args:
        hidden: The number of sigmoid hidden units.
        features: Whether the network also sees hand-made features, such as the shots at blots,
            blockades and pip counts.
        gammons: Whether to predict gammons and backgammons too, or only the chance of winning.
        alpha, final_alpha, decay_games: The step size falls in a straight line from `alpha` to
            `final_alpha` (by default a fiftieth of it) over the first `decay_games` games. Set
            that to the length of the run.
        lam: λ, the decay of the eligibility traces.
        online: Whether to learn after each move, by traces, or after each game, by the λ-return.
        optimiser: "sgd" makes each change to the weights as it comes. "soap" sums those of 50
            games and takes one preconditioned step, which gets further in a long run.
        fixed_colours: Whether the network sees White and Black as they are, with the turn units.
            Otherwise it sees the player on roll as White, and so learns both sides at once.
        plies: How deep `act` looks, from 1 to 3. Training always looks one ply deep.
    """

    table: Table
    derived = ("_room", "_best_play")
    reads_matches = True

    def __init__(
        self,
        hidden: int = 80,
        *,
        features: bool = False,
        gammons: bool = True,
        alpha: float = 0.25,
        final_alpha: float | None = None,
        decay_games: int = 300_000,
        lam: float = 0.3,
        online: bool = False,
        optimiser: str = "sgd",
        fixed_colours: bool = False,
        plies: int = 1,
        seed: int | None = None,
    ) -> None:
        super().__init__(seed=seed)
        outputs = len(OUTPUTS) if checks.flag("gammons", gammons) else 1
        inputs = N_INPUTS + 2 * N_FEATURES * checks.flag("features", features)
        shape = (inputs + outputs, checks.integer("hidden", hidden, 1, 4096))
        alpha = checks.positive("alpha", alpha, 1)
        final_alpha = alpha / 50 if final_alpha is None else final_alpha
        self.plies = checks.integer("plies", plies, 1, search.MAX_PLIES)
        for_weights, for_dice = self.seeds.agent.spawn(2)
        self.table = Table(
            weights=_placed(np.random.default_rng(for_weights).uniform(-0.1, 0.1, shape)),
            games=np.zeros(1, np.int64),
            stream=new_stream(for_dice),
            alpha=alpha,
            final_alpha=checks.probability("final_alpha", final_alpha),
            decay_games=checks.integer("decay_games", decay_games, 1, 2**62),
            lam=checks.probability("lam", lam),
            online=checks.flag("online", online),
            fixed_colours=checks.flag("fixed_colours", fixed_colours),
        )
        if checks.choice("optimiser", optimiser, ("sgd", "soap")) == "soap":
            if online:
                raise ValueError('online=True learns after each move, so it needs optimiser="sgd"')
            self.table = self.table._replace(batch=new_batch(self.table.weights))

    @classmethod
    def pretrained(cls, plies: int = 1) -> Self:
        """The network that comes with rlzoo: 160 hidden units, with features."""
        return cls._shipped(__package__, plies=plies)

    def choose(self, position_id: str, dice: tuple[int, int], plies: int = 1) -> str:
        """The Position ID after the best play of a roll, with the opponent now on roll.

        Two plies value each promising play by the opponent's best reply to each of the 21 rolls,
        and three go on to the player's own next roll.
        If no checker can move, only the turn changes.
        """
        board, plies = unfinished(position_id), checks.integer("plies", plies, 1, search.MAX_PLIES)
        room = self.new_search()
        search.choose(room, board, WHITE, checked_dice(dice), plies)
        return to_id(room.after)

    def chances(self, position_id: str) -> dict[str, float]:
        """What the network predicts for the player on roll. Gammons include backgammons."""
        net = new_activity(self.table.weights)
        predict(self.table.weights, unfinished(position_id), WHITE, net)
        return dict(zip(OUTPUTS, net.outputs.tolist(), strict=False))

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> int:
        """The best action in `Backgammon-v0`, for either colour. It never explores."""
        board, turn, dice = read_observation(observation)
        if self.plies > 1:
            return search.choose(self._room, board, turn, dice, self.plies)
        best, first, _ = self._best_play(board, turn, *dice)
        return best - first

    def fit(self, env: Any, budget: Budget, report: Report) -> None:
        """Learn by self-play. A budget of steps counts turns, and the last game is finished."""
        from rlzoo.envs.backgammon.game import BackgammonGame

        # Compiled self-play would skip a wrapper, an opponent or an override.
        if not (isinstance(env, BackgammonGame) and env.follows_its_rules()):
            raise ValueError(
                f'TDGammon plays itself in an unwrapped make_game("Backgammon-v0"), not in {env}'
            )
        games, steps = budget.episodes or 2**62, budget.steps or 2**62
        work, batch = new_workspace(self.table), self.table.batch
        table = self.table._replace(batch=None)  # so that one compiled loop serves both optimisers
        stretch = BATCH_GAMES if batch else _GAMES_BETWEEN_REPORTS
        play = specialised(self_play, table, work, 0, np.empty(0), np.empty(0, np.int64))
        while games > 0 and steps > 0:
            room = min(games, stretch - table.games[0] % stretch)
            returns, lengths = np.zeros(room), np.zeros(room, np.int64)
            played = play(table, work, steps, returns, lengths)
            if batch and table.games[0] % stretch == 0:
                learn_from_batch(table, batch)
            games, steps = games - played, steps - int(lengths.sum())
            report(returns[:played], lengths[:played])

    def restore(self, archive: Archive) -> None:
        """Take on what a saved agent with the same settings had learned."""
        super().restore(archive)
        self.table = self.table._replace(weights=_placed(self.table.weights))

    def new_search(self) -> search.Search:
        """Room for `search.choose`, for one thread."""
        return search.new_search(self.table.weights, self.table.fixed_colours)

    @cached_property
    def _room(self) -> search.Search:
        return self.new_search()

    @cached_property
    def _best_play(self) -> Callable[..., tuple[int, int, int]]:
        return partial(specialised(search.best_play, self._room, START.copy(), 0, 1, 1), self._room)


def _placed(weights: np.ndarray) -> Singles:
    copy = aligned(*weights.shape)
    copy[:] = weights
    return copy
