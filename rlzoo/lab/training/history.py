"""`History`: what training returns."""

from typing import TYPE_CHECKING

import numpy as np

from rlzoo.core import checks
from rlzoo.core.types import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rlzoo.lab.scoring.score import Score


class History:
    """The episodes that ended during training, exploration and all.

    It keeps each episode until there are more than `capacity`. From then on `returns` and
    `lengths` hold the means of `stride` episodes at a time, so that it never outgrows that.

    Attributes:
        steps: All steps taken, those of an unfinished last episode included.
        episodes: The number of episodes that ended.
        seconds: Time spent training, without compiling, reports or checkpoints.
        compiled: Whether a learner ran in the compiled loop.
        reward: All the reward earned, that of an unfinished last episode included.
        by_step: Whether `earned` is kept, as it is until the task is seen to end.
        pace: The steps between its entries: 1, until there are more than `capacity`.
        score, stopped: If training stopped by the exact gap, the last score, and why: "reached",
            "stalled" or "cap".
        recent: The number, total return and total length of the episodes since `forget`.
    """

    recent: tuple[int, float, int]
    stride: int
    _kept: int
    _rows: list[np.ndarray]
    _waiting: list[np.ndarray]  # the episodes that do not yet fill a stride

    def __init__(self, capacity: int = 10_000_000) -> None:
        self.steps = self.episodes = 0
        self.seconds, self.compiled = 0.0, False
        self.reward = self._ended_reward = 0.0
        self.score: Score | None = None
        self.stopped: str | None = None
        self.capacity = checks.integer("capacity", capacity, 2)
        self.by_step, self.pace = True, 1
        self._earned: list[Floats] = []
        self._sampled = 0
        self.forget()

    @property
    def earned(self) -> Floats:
        """The reward so far, after every `pace` steps."""
        return np.concatenate([[], *self._earned])

    @property
    def returns(self) -> Floats:
        """Each episode's total reward, undiscounted."""
        return self._rows[0][: self._kept]

    @property
    def lengths(self) -> np.ndarray:
        """Each episode's number of steps."""
        return self._rows[1][: self._kept]

    def add(
        self,
        returns: Floats,
        lengths: Ints,
        steps: int,
        seconds: float = 0.0,
        unfinished: float = 0.0,
    ) -> None:
        """Append some training, after which an episode under way has earned `unfinished`."""
        count, total, length = self.recent
        totals = {start: _add_up(start, returns) for start in {total, self._ended_reward}}
        self._ended_reward, total = totals[self._ended_reward], totals[total]
        self.reward = self._ended_reward + unfinished
        self.recent = (count + len(returns), total, length + int(np.sum(lengths)))
        self.episodes += len(returns)
        self.steps, self.seconds = self.steps + steps, self.seconds + seconds
        new: list[np.ndarray] = [returns, lengths]
        if len(self._waiting[0]):
            new = [np.append(*pair) for pair in zip(self._waiting, new, strict=True)]
        while self._kept + len(new[0]) // self.stride > self.capacity:
            even = self._kept & ~1  # an odd one out waits to be paired
            new = [
                np.append(np.repeat(row[even : self._kept], self.stride), rest)
                for row, rest in zip(self._rows, new, strict=True)
            ]
            self._rows = [_means(row[:even], 2) for row in self._rows]
            self._kept, self.stride = even // 2, 2 * self.stride
        first, whole = self._kept, len(new[0]) // self.stride
        self._kept, self._waiting = (
            first + whole,
            [row[whole * self.stride :].copy() for row in new],
        )
        for i, row in enumerate(new):
            if self._kept > len(self._rows[i]):
                room = np.empty(min(2 * self._kept, self.capacity), self._rows[i].dtype)
                room[:first], self._rows[i] = self._rows[i][:first], room
            self._rows[i][first : self._kept] = _means(row[: whole * self.stride], self.stride)

    def add_rewards(self, rewards: Floats | None) -> None:
        """Note each step's reward, before `add` counts those steps. None ends that for good."""
        if rewards is None or not self.by_step:
            self.by_step, self._earned = False, []
            return
        earned = self.reward + rewards.cumsum()[(-1 - self.steps) % self.pace :: self.pace]
        self._earned += [earned] * bool(len(earned))
        self._sampled += len(earned)
        while self._sampled > self.capacity:
            self._earned = [self.earned[1::2].copy()]
            self._sampled, self.pace = self._sampled // 2, 2 * self.pace

    def resume(self, reward: float) -> None:
        """Carry on from between two episodes, with so much earned."""
        self.reward = self._ended_reward = reward
        self.by_step = False

    def forget(self) -> None:
        """Empty `returns`, `lengths` and `recent`, but keep the counts."""
        self.by_step = self.by_step and not self.steps
        self._kept, self.stride, self.recent = 0, 1, (0, 0.0, 0)
        self._rows = [np.zeros(0), np.zeros(0, np.int64)]
        self._waiting = list(self._rows)

    def binned(self, bins: int = 200) -> dict[str, np.ndarray]:
        """The learning curve: mean return and length over stretches of about equal steps."""
        steps = np.cumsum(self.lengths) * self.stride
        marks = np.linspace(0, steps[-1], bins + 1)[1:] if self._kept else np.zeros(0)
        ends = np.unique(np.searchsorted(steps, marks)) + 1
        counts = np.diff(ends, prepend=0)
        return {
            "steps": steps[ends - 1],
            "episodes": ends * self.stride,
            "return": np.add.reduceat(self.returns, ends - counts) / counts,
            "length": np.add.reduceat(self.lengths, ends - counts) / counts,
        }

    def plot(
        self, ax: "Axes | None" = None, *, x: str = "steps", y: str = "return", **style: object
    ) -> "Axes":
        """Draw the mean "return" or "length" of episodes against "steps" or "episodes"."""
        from rlzoo.core.drawing.charts import axes

        checks.choice("x", x, ("steps", "episodes"))
        checks.choice("y", y, ("return", "length"))
        curve, ax = self.binned(), axes(ax)
        ax.plot(curve[x], curve[y], **style)  # type: ignore[arg-type]
        ax.set(xlabel=x, ylabel=f"{y} of an episode, while exploring")
        ax.grid(alpha=0.3)
        return ax

    def __repr__(self) -> str:
        text = f"{self.steps:,} steps, {self.episodes:,} episodes, {self.seconds:.2f} s"
        if self._kept:
            last = self.returns[-max(1, self._kept // 10) :].mean()
            text += f", mean return {last:.4g} over the last tenth"
        if self.stopped and self.score:
            text += f"; {self.stopped}, with a gap of {self.score.gap:.3g}"
        return f"History({text})"


def _add_up(start: float, numbers: Floats) -> float:
    """A sum taken in order, so that it does not depend on how training was cut into chunks."""
    terms = np.append(start, numbers)
    return float(terms.cumsum(out=terms)[-1])


def _means(row: np.ndarray, stride: int) -> np.ndarray:
    return row if stride == 1 else row.reshape(-1, stride).mean(axis=1)
