"""Learning curves, as pictures."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, NullLocator

from rlzoo.core.drawing.charts import literal, new_figure
from rlzoo.core.types import Floats

from .statistics import estimate
from .summary import Outcome, headline

XS = ("steps", "episodes", "backups", "iterations", "seconds")
YS = {
    "return": "return, while exploring",
    "length": "episode length, while exploring",
    "value": "{}, greedy",
    "gap": "exact gap to the optimum",
    "error": "RMS error of the predictions",
    "regret": "cumulative regret",
}
_DASHES = ("-", "-.", ":")


def run_figure(outcome: Outcome) -> Figure:
    """One run: its episodes while it explores, beside the exact worth of its greedy policy."""
    ys = [y for y in ("return", "value", "error") if has_curve([outcome], "steps", y)] or ["return"]
    figure = new_figure((1.0 + 4.5 * len(ys), 4.0))
    figure.set_layout_engine(None)  # which would draw it all twice
    inch = 1 / figure.get_figwidth()
    figure.subplots_adjust(left=inch, right=1 - inch / 4, bottom=0.14, top=0.89, wspace=0.27)
    figure.suptitle(literal(f"{outcome.cell.agent} on {outcome.cell.problem.title}"))
    for ax, y in zip(figure.subplots(1, len(ys), squeeze=False)[0], ys, strict=True):
        draw_panel(ax, [outcome], "steps", y)
        if y in outcome.optima:
            ax.legend(ax.lines[-1:], ["optimum"])
    return figure


def draw_comparison(figure: Figure, outcomes: Sequence[Outcome], x: str, y: str) -> None:
    """A panel for each environment, with a curve for each agent."""
    panels: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        panels.setdefault(outcome.cell.env_label, []).append(outcome)
    last_option = {str([*o.cell.options.values()][-1:]) for o in outcomes}
    columns = len(last_option) if len(last_option) <= 4 else 3
    rows = math.ceil(len(panels) / columns)
    figure.set_size_inches(2.5 + 4.5 * columns, 1.0 + 3.2 * rows)
    legend: dict[str, Line2D] = {}
    for number, (title, group) in enumerate(panels.items(), 1):
        ax = figure.add_subplot(rows, columns, number)
        legend |= draw_panel(ax, group, x, y)
        ax.set_title(literal(title))
    figure.legend(legend.values(), map(literal, legend), loc="outside right upper")


def add_legend(ax: Axes, lines: dict[str, Line2D]) -> None:
    """Name some lines."""
    ax.legend(lines.values(), map(literal, lines))


def has_curve(outcomes: Sequence[Outcome], x: str, y: str) -> bool:
    """Whether there is anything to draw."""
    return any(np.isfinite(_aligned(outcome, x, y)[1]).any() for outcome in outcomes)


def draw_panel(ax: Axes, outcomes: Sequence[Outcome], x: str, y: str) -> dict[str, Line2D]:
    """Means over seeds with their 95% bands, and the optimum. A planner is one point."""
    first, lines, spans, heights = outcomes[0], {}, [], []
    score = first.trials[0].score
    name, sign = headline(first.cell.problem, score, first.cost_name)
    label = YS[y].format(f"{'exact' if score and score.exact else 'sampled'} {name}")
    if y == "error" and all(o.cell.method.plans for o in outcomes if has_curve([o], x, y)):
        label = "largest error in the values"
    if y == "return" and first.cost_name:
        label, sign = f"{first.cost_name}, while exploring", -1
    elif y != "value":
        sign = 1
    for number, outcome in enumerate(outcomes):
        along, samples = _aligned(outcome, x, y)
        if (drawn := np.isfinite(samples[:, 0])).any():
            style = {"color": f"C{number % 10}", "linestyle": _DASHES[number // 10 % 3]}
            lines[outcome.cell.agent_label] = _draw_mean(ax, along, sign * samples, style)
            spans.append(along[drawn][-1])
            heights.extend(sign * samples[drawn].mean(axis=1))
    if y in first.optima and math.isfinite(first.optima[y]):
        heights.append(sign * first.optima[y])
        lines["optimum"] = ax.axhline(heights[-1], color="black", linestyle="--", linewidth=1)
    ax.set(xlabel=x, ylabel=literal(label))
    _scale(ax, spans, np.array(heights), from_zero=y == "gap")
    if x != "seconds":
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.grid(alpha=0.3)
    return lines


def _aligned(outcome: Outcome, x: str, y: str) -> tuple[Floats, Floats]:
    """The mean x at each point of the budget, and every seed's y there, (points, seeds).

    A point that some seed did not measure is NaN, so that the others do not speak for it.
    """
    curves = [trial.curve for trial in outcome.trials]
    unit = "backups" if outcome.cell.method.plans else outcome.cell.method.unit
    marks = max((curve[unit] for curve in curves), key=lambda column: (len(column), column[-1]))

    def column(name: str) -> Floats:
        columns = np.full((len(marks), len(curves)), np.nan)
        for seed, curve in enumerate(curves):
            measured = np.where(np.isfinite(curve[name]), curve[name], np.nan)
            if np.array_equal(curve[unit], marks) or len(marks) == 1:
                columns[:, seed] = measured
            else:  # its reports fell off the others', or it stopped early and stays as it was
                later = np.nan if name == "regret" else None
                found = np.interp(marks, curve[unit], measured, np.nan, later)
                columns[:, seed] = marks if name == unit else found
        return columns

    along, samples = column(x).mean(axis=1), column(y)
    drawn = np.isfinite(along) & np.isfinite(samples).all(axis=1)
    return along, np.where(drawn[:, None], samples, np.nan)


def _draw_mean(ax: Axes, along: Floats, samples: Floats, style: dict[str, Any]) -> Line2D:
    if samples.shape[1] > 1:
        _, low, high = estimate(samples, resamples=1000)
        ax.fill_between(along, low, high, color=style["color"], alpha=0.2, linewidth=0)
    if np.isfinite(samples[:, 0]).sum() == 1:
        style = style | {"marker": "o", "linestyle": "", "clip_on": False, "zorder": 3}
    elif np.isnan(samples).any():  # a point between two gaps makes no line
        style = style | {"marker": "."}
    return ax.plot(along, samples.mean(axis=1), **style)[0]


def _scale(ax: Axes, spans: list[float], heights: Floats, from_zero: bool) -> None:
    """Use a logarithmic axis where a linear one would hide all but the largest numbers."""
    if spans and max(spans) > 30 * min(spans) > 0:
        ax.set_xscale("log")
    size = np.abs(heights)
    real = size[size > 1e-6 * size.max(initial=0)]  # the rest is rounding
    if len(real) and real.max() > 10 * real.min():
        if (heights > 0).all():
            ax.set_yscale("log")
        elif from_zero or (heights < 0).all():
            linear = 10 ** math.floor(math.log10(real.min()))
            ax.set_yscale("symlog", linthresh=linear, linscale=0.5)
        if ax.get_yscale() != "linear":
            steps = (1, 2, 5) if np.ptp(np.log10(real)) < 3 else (1,)
            powers = np.arange(math.floor(math.log10(real.min())), math.log10(real.max()) + 1)
            ticks = np.outer(10.0**powers, steps).ravel()
            ticks = np.sort([0, *ticks * np.sign(heights.sum())])  # each one is slow to make
            ax.yaxis.set_major_locator(FixedLocator(ticks.tolist()))
            ax.autoscale()
            ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            ax.yaxis.set_minor_locator(NullLocator())
