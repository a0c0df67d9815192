"""The still pictures. They use no pyplot, so they need no display and disturb no notebook."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from subgoal.config import Config
from subgoal.envs.maze import Maze
from subgoal.envs.render import FLOOR, GOAL, ROBOT, START, TRAIL, WAYPOINT
from subgoal.envs.render import backdrop as map_image
from subgoal.evaluation import Episode
from subgoal.types import Metrics

Backdrop = Callable[[Axes], None]
FADING = LinearSegmentedColormap.from_list("fading", [ROBOT, "#3f83bd", TRAIL])
BLOCKED = "#cc3377"
LAYERS = (2, 3, 4, None)
"""The layers drawn; None is the leaves."""


def curve(config: Config, metrics: list[Metrics]) -> Figure:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    tests = np.array([(row[config.counted], row["success_rate"]) for row in metrics if "success_rate" in row])
    axes.plot(*tests.reshape(-1, 2).T, "o-", color=ROBOT, clip_on=False)
    axes.set_title(config.task, parse_math=False, pad=12)
    axes.set(
        xlabel=config.counted.replace("env", "environment").replace("_", " "),
        ylabel="success on unseen tasks",
        xlim=(0, None),
        ylim=(0, 1),
    )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure


def paths(maze: Maze, episodes: list[Episode]) -> Figure:
    """The body along each path, dark at the start and light at the end."""
    figure, columns = Figure((8.4, 8.4 * aspect(maze) + 0.9), layout="constrained"), min(len(episodes), 2)
    for number, episode in enumerate(episodes, 1):
        axes, states = figure.add_subplot(-(-len(episodes) // columns), columns, number), episode.states
        walls(maze, axes)
        mark_ends(axes, episode.start, episode.goal)
        shown = np.unique(np.r_[0 : len(states) : 4 if maze.body.length else 2, len(states) - 1])
        colours = FADING(shown / len(states))
        if maze.body.length:
            links = maze.body.outlines(states[shown])
            colours = np.repeat(colours, links.shape[1], 0)
            bodies = PolyCollection(list(links.reshape(-1, 4, 2)), facecolors=colours, edgecolors=FLOOR, linewidths=0.3)
            axes.add_collection(bodies)
        else:
            axes.scatter(states[shown, 0], states[shown, 1], s=7, c=colours, linewidths=0)
        axes.set_title(outcome(episode), fontsize=10)
    legend(figure)
    return figure


def trees(backdrop: Backdrop, shape: float, history: list[dict[str, Any]]) -> Figure:
    """The network's own tree for one task: a row for each moment of training, a column for each layer."""
    moments = [history[number] for number in sorted({0, len(history) // 4, len(history) - 1})] if history else []
    rows, height = max(len(moments), 1), 2.5 * shape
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


def _layer(axes: Axes, backdrop: Backdrop, tree: dict[str, Any], layer: int | None) -> np.ndarray:
    """Draws a layer, and returns the cost of each of its sub-tasks: the sum over the leaves below it."""
    waypoints, depths = np.array(tree["waypoints"]), np.array(tree["depths"])
    kept = np.flatnonzero(depths <= (layer or depths.max()))
    points, free = waypoints[kept, :2], np.logical_and.reduceat(tree["free"], kept[:-1])
    backdrop(axes)
    mark_ends(axes, waypoints[0], waypoints[-1])
    segments = list(np.stack([points[:-1], points[1:]], 1))
    axes.add_collection(LineCollection(segments, colors=np.where(free, "#3f83bd", BLOCKED).tolist(), linewidths=1.3))
    axes.scatter(points[1:-1, 0], points[1:-1, 1], s=22 if layer else 7, color=WAYPOINT, linewidths=0, zorder=3)
    return np.add.reduceat(tree["steps"], kept[:-1])


def aspect(maze: Maze) -> float:
    return float(np.clip(maze.map.size[1] / maze.map.size[0], 0.3, 1.5))


def outcome(episode: Episode) -> str:
    return f"{episode.outcome.replace('_', ' ')} after {len(episode.states) - 1} steps"


def mark_ends(axes: Axes, start: np.ndarray, goal: np.ndarray) -> None:
    axes.scatter([start[0], goal[0]], [start[1], goal[1]], s=60, c=[START, GOAL], edgecolors=FLOOR, zorder=4)


def walls(maze: Maze, axes: Axes) -> None:
    width, height = maze.map.size
    axes.imshow(map_image(maze.map, 1024), extent=(0, width, height, 0))
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(0, height) if maze.map.metric else (height, 0))


def legend(figure: Figure, *more: Artist) -> None:
    ends = [
        Line2D([], [], marker="o", ls="", color=colour, label=name)
        for name, colour in (("start", START), ("goal", GOAL))
    ]
    place: Any = "outside lower center" if figure.get_constrained_layout() else "lower center"
    figure.legend(handles=[*ends, *more], loc=place, ncols=6, frameon=False)
