"""What the families' pictures share. They use no pyplot, so they need no display and disturb no notebook."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from subgoal.core.values import Metrics, Results
from subgoal.envs.colours import BLOCKED, FLOOR, GOAL, ROBOT, START, WAYPOINT
from subgoal.envs.episodes import Episode

Backdrop = Callable[[Axes], None]
LAYERS = (2, 3, 4, None)
"""The layers drawn; None is the leaves."""


def curve(task: str, unit: str, metrics: list[Metrics]) -> Figure:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    tests = np.array([(row[unit], row["success_rate"]) for row in metrics if "success_rate" in row])
    axes.plot(*tests.reshape(-1, 2).T, "o-", color=ROBOT, clip_on=False)
    axes.set_title(task, parse_math=False, pad=12)
    axes.set(
        xlabel=unit.replace("env", "environment").replace("_", " "),
        ylabel="success in the tests during training",
        xlim=(0, None),
        ylim=(0, 1),
    )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure


def trees(backdrop: Backdrop, shape: float, history: list[Results]) -> Figure:
    """The network's own tree for one task: a row for each moment of training, a column for each layer."""
    moments = [history[number] for number in sorted({0, len(history) // 2, len(history) - 1})] if history else []
    rows = max(len(moments), 1)
    height = 2.5 * shape
    figure = Figure((10.4, rows * (height + 0.9) + 0.8))
    margins = {
        "left": 0.06,
        "right": 0.99,
        "top": 1 - 0.35 / figure.get_figheight(),
        "bottom": 0.8 / figure.get_figheight(),
    }
    cells = figure.subplots(
        2 * rows, len(LAYERS), height_ratios=[height, 0.4] * rows, gridspec_kw=margins | {"hspace": 0.2, "wspace": 0.14}
    )
    for column, layer in enumerate(LAYERS):
        costs = [_layer(cells[2 * row, column], backdrop, tree, layer) for row, tree in enumerate(moments)]
        bins = np.linspace(0, max((cost.max() for cost in costs), default=0) * 1.05 + 1, 21)
        for axes, cost in zip(cells[1::2, column], costs, strict=False):
            axes.stairs(np.histogram(cost, bins)[0], bins, fill=True, color=WAYPOINT)
            axes.spines[["top", "right"]].set_visible(False)
            axes.yaxis.set_major_locator(MaxNLocator(1, integer=True))
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.tick_params(labelsize=7, length=2, pad=1)
        cells[0, column].set_title("leaves" if layer is None else f"layer {layer}")
        cells[-1, column].set_xlabel("sub-task cost, in predicted steps", fontsize=8)
    for axes, tree in zip(cells[::2, 0], moments, strict=False):
        axes.set_ylabel(f"after {tree['env_steps']:,} steps")
    legend(figure, Line2D([], [], color=BLOCKED, label="sub-task with a leaf through a wall"))
    return figure


def _layer(axes: Axes, backdrop: Backdrop, tree: Results, layer: int | None) -> np.ndarray:
    """Draws a layer, and returns the cost of each of its sub-tasks: the sum over the leaves below it."""
    waypoints = np.array(tree["waypoints"])
    depths = np.array(tree["depths"])
    kept = np.flatnonzero(depths <= (layer or depths.max()))
    points = waypoints[kept, :2]
    free = np.logical_and.reduceat(tree["free"], kept[:-1])
    backdrop(axes)
    mark_ends(axes, waypoints[0], waypoints[-1])
    segments = list(np.stack([points[:-1], points[1:]], 1))
    axes.add_collection(LineCollection(segments, colors=np.where(free, "#3f83bd", BLOCKED).tolist(), linewidths=1.3))
    axes.scatter(points[1:-1, 0], points[1:-1, 1], s=22 if layer else 7, color=WAYPOINT, linewidths=0, zorder=3)
    return np.add.reduceat(tree["steps"], kept[:-1])


def outcome(episode: Episode) -> str:
    return f"{episode.outcome.replace('_', ' ')} after {len(episode.states) - 1} steps"


def mark_ends(axes: Axes, start: np.ndarray, goal: np.ndarray) -> None:
    axes.scatter([start[0], goal[0]], [start[1], goal[1]], s=60, c=[START, GOAL], edgecolors=FLOOR, zorder=4)


def legend(figure: Figure, *more: Artist) -> None:
    ends = [
        Line2D([], [], marker="o", ls="", color=colour, label=name)
        for name, colour in (("start", START), ("goal", GOAL))
    ]
    place: Any = "outside lower center" if figure.get_constrained_layout() else "lower center"
    figure.legend(handles=[*ends, *more], loc=place, ncols=6, frameon=False)


def saved(figures: dict[str, Figure], folder: Path) -> list[Path]:
    for name, figure in figures.items():
        figure.savefig(folder / name, dpi=110)
    return [folder / name for name in figures]
