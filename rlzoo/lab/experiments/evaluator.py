"""`Evaluator`: what an experiment measures of an agent."""

import math
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from rlzoo import agents
from rlzoo.core.drawing.drawn import Drawn
from rlzoo.core.spaces import Spaces
from rlzoo.core.types import Floats
from rlzoo.lab.players.forms import Learns
from rlzoo.lab.players.resolve import is_predictor
from rlzoo.lab.problem import Problem
from rlzoo.lab.scoring.evaluate import Scorer
from rlzoo.lab.scoring.prediction import prediction_error
from rlzoo.lab.scoring.score import Score
from rlzoo.lab.training import goal
from rlzoo.lab.training.regret import best_rate


class Evaluator:
    """Scores agents on one problem, which is solved once.

    Attributes:
        model: The `MDP` or `MarkovGame` under the discount that is scored, or None.
        warm: The planners that have run on it.
    """

    def __init__(self, env: Any, scoring: dict[str, Any]) -> None:
        self.env, self.scoring, self.scorer = env, scoring, Scorer(env, **scoring)
        self.cost_name = env.unwrapped.cost_name if isinstance(env.unwrapped, Drawn) else None
        self.warm: set[str] = set()
        game = self.scorer.game
        self.model: Any = game.markov_game if game else self.scorer.mdp

    @property
    def points(self) -> int:
        """How many a learning curve has by default. Each costs a walk over the states, or games."""
        if self.model is None:
            return 10 if self.scorer.game else 50
        return 50 if self.model.n_states <= 2000 else 25

    @property
    def patience(self) -> int:
        """The least steps between a curve's scores: for a large model, about what one costs."""
        large = self.model is not None and self.model.n_states > goal.LARGE
        return 200 * self.model.n_states if large else 0

    def has_gap(self, agent: object) -> bool:
        """Whether an agent's training can stop by its exact gap."""
        learns = isinstance(agent, Learns) and not is_predictor(agent, Spaces.of(self.env))
        return learns and self.model is not None

    @cached_property
    def best_rate(self) -> tuple[float, str] | None:
        """What regret is counted against, for each episode or step, if that is known."""
        with suppress(ValueError):  # no finite optimum, or steps that differ in length
            return best_rate(self.env) if self.scorer.mdp else None
        return None

    @property
    def scores_along_the_way(self) -> bool:
        """Sampled scores are slow, so only a game gets them: self-play's returns say nothing."""
        return bool(self.model or self.scorer.game)

    @cached_property
    def optimal_values(self) -> Floats:
        """Each state's, with no time limit: what a planner's sweeps are held against."""
        return agents.solve(self.model).values

    def measure(
        self, agent: Any, problem: Problem, quick: bool = False
    ) -> tuple[Score | None, dict[str, float]]:
        """The score, and its columns. An agent that only predicts has an error instead."""
        scorer, sides = self.scorer, {}
        if scorer.game:
            fixed = self.model is None and not problem.learning_opponent
            sides = {"opponent": problem.opponent if fixed else None, "player": problem.player}
            scorer = (
                Scorer(self.env, episodes=200, **self.scoring)
                if quick and not self.model
                else scorer
            )
        elif is_predictor(agent, Spaces.of(self.env)):
            return None, {} if self.model is None else {"error": prediction_error(self.env, agent)}
        score = scorer(agent, **sides, **({"asks": 2000} if quick else {}))  # type: ignore[arg-type]
        return score, {"value": score.value} | ({} if score.gap is None else {"gap": score.gap})

    @cached_property
    def optimal_episode(self) -> dict[str, float]:
        """The expected return, undiscounted, and length of an optimal policy's episodes."""
        if self.scorer.mdp is None or self.scorer.average:
            return {}
        if self.scorer.never_ends and self.scorer.horizon is None:
            return {}
        rewards = self.scorer.mdp.stored_rewards
        if not math.isfinite(length := self.scorer.total_of(np.ones_like(rewards), 1)):
            return {}
        return {"return": self.scorer.total_of(rewards.copy(), 1), "length": length}
