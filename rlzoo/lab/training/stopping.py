"""`Stopper`: the probe that ends training once its `Goal` says so."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from rlzoo.agents.agent import Agent
from rlzoo.core.env_models import name_of
from rlzoo.core.spaces import Spaces
from rlzoo.lab.players.forms import Plans
from rlzoo.lab.players.resolve import is_predictor
from rlzoo.lab.scoring.evaluate import Scorer
from rlzoo.lab.scoring.score import Score

from .goal import Enough, Goal, can_stop, reason
from .history import History


class Stopper:
    """Scores an agent whenever it is called, and keeps `history.score` and `history.stopped`.

    Args:
        measure: Scores the agent as it now is.
        earlier: The effort and the gap at each score of a run that this one resumes. Without them,
            effort is counted from here.
    """

    def __init__(
        self,
        goal: Goal,
        agent: object,
        measure: Callable[[], Score],
        history: History,
        earlier: Sequence[tuple[float, float]] | None = None,
    ) -> None:
        self._goal, self._agent, self._measure, self._history = goal, agent, measure, history
        self._first, self._spent = (history.steps, self._backups) if earlier is None else (0, 0)
        self._scores = list(earlier or ())
        self._scored_at: int | None = None
        history.score = history.stopped = None

    @classmethod
    def of(
        cls, agent: Any, env: Any, fast: bool, seat: int, until: float | None, history: History
    ) -> "Stopper":
        """By the criterion that the agent learns by."""
        average = isinstance(agent, Agent) and agent.criterion == "average"
        scorer = Scorer(env)
        if average and scorer.mdp and scorer.never_ends:
            scorer = Scorer(env, criterion="average")
        if not can_stop(scorer) or is_predictor(agent, Spaces.of(env)):
            raise ValueError(
                f"a {type(agent).__name__} in {name_of(env)} has no exact gap to stop by, so give "
                "steps or episodes"
            )
        measure = partial(scorer, agent, player=seat if scorer.game else None, asks=2000)
        return cls(Goal(scorer, until, fast), agent, measure, history)

    def next_score(self, steps: int) -> int:
        """The step at which it should next be called."""
        return self._first + self._goal.next_score(steps - self._first)

    def __call__(self, history: History) -> None:
        history.score, self._scored_at = (score := self._measure()), history.steps
        effort = max(history.steps - self._first, self._backups - self._spent)
        self._scores.append((effort, score.gap or 0.0))
        if stopped := self._goal.verdict(score, *zip(*self._scores, strict=True)):
            history.stopped = stopped
            raise Enough

    def conclude(self) -> None:
        """Give the last word, also where the budget or the agent ended the training."""
        history = self._history
        if self._scored_at != history.steps:
            with suppress(Enough):
                self(history)
        history.stopped = history.stopped or "cap"

    def warn_if_short(self) -> None:
        """After `conclude`, tell `train`'s caller of a goal that was not reached."""
        stopped, score = self._history.stopped, self._history.score
        if stopped and stopped != "reached" and score:
            why, share = reason(stopped, self._goal.until), self._goal.share(score)
            warnings.warn(f"training stopped {share:.1%} short of the optimum: {why}", stacklevel=3)

    @property
    def _backups(self) -> int:
        return self._agent.backups if isinstance(self._agent, Plans) else 0
