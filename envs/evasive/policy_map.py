"""A policy and its values, over the missile's bearing and range."""

import numpy as np
from matplotlib.axes import Axes

from rlzoo.core.types import Bools, Floats

from .grid import Grid
from .rules import TURNS


def plot_policy(
    ax: Axes, grid: Grid, values: Floats, actions: Bools, heading: float, speed: float
) -> None:
    """A cell for each node, with an arrow for its turn: the gentlest, where several tie."""
    j, k = np.abs(grid.heading - heading).argmin(), np.abs(grid.speed - speed).argmin()
    around = np.arange(len(grid.bearing)) % grid.shape[0]
    shown = values.reshape(grid.shape)[around, j, k].T
    chosen = actions.reshape(*grid.shape, -1)[around, j, k].swapaxes(0, 1)
    turns = np.radians(TURNS)[np.where(chosen, np.abs(TURNS), np.inf).argmin(axis=-1)]
    rows = np.arange(len(grid.range))
    chances = values.min() >= -1e-6 and values.max() <= 1 + 1e-6
    limits = (0, 1) if chances else None
    mesh = ax.pcolormesh(grid.bearing, rows, shown, cmap="RdYlBu", clim=limits, alpha=0.8, lw=0)
    ax.figure.colorbar(mesh, ax=ax, label="chance of escape" if chances else "value")
    length = 2 * max(shown.shape)
    ax.quiver(grid.bearing, rows, np.sin(turns), np.cos(turns), pivot="middle", scale=length)
    ticks = rows[:: -(-len(rows) // 8)]
    ax.set_yticks(ticks, [f"{distance:,.0f}" for distance in grid.range[ticks]])
    ax.set_xticks(range(-180, 181, 90), ["behind", "left", "ahead", "right", "behind"])
    ax.set_ylabel("missile's range")
    ax.set_xlabel(
        f"missile's bearing, at speed {grid.speed[k]:.0f} and heading {grid.heading[j]:.0f}°\n"
        "(arrows are turns: up is straight on)"
    )
