"""Draws the graph of places, with a panel for each mode."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from subgoal.envs.colours import BLOCKED, GOAL, START, TRAIL
from subgoal.envs.drawing import saved
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.pictures import Scene
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import LEAP, SLOTS
from subgoal.planning.places.travelled import travelled

MOST_PANELS = 9
KEY = {"both ways": TRAIL, "one way": GOAL, "jump": BLOCKED, "changes the mode": START}


def draw_places(scene: Scene, graph: PlaceGraph, measures: Measures, folder: Path) -> list[Path]:
    """The scene's landmarks are the graph's nodes."""
    placing = graph.placing
    numbers = placing.numbers[placing.modes]
    senses = graph.places[:, -SLOTS:][:, placing.modes] / placing.weights[placing.modes]
    values = senses * np.take(measures.sense_scale, numbers) + np.take(measures.sense_centre, numbers)
    modes, mode_of = np.unique(values.round(2) + 0.0, axis=0, return_inverse=True)
    shown = np.sort(np.argsort(-np.bincount(mode_of))[:MOST_PANELS])
    columns = math.ceil(len(shown) ** 0.5)
    rows = math.ceil(len(shown) / columns)
    figure = Figure((9, 9 * rows / columns * 0.8 + 0.5), layout="constrained")
    for panel, mode in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, panel)
        _panel(axes, scene.flat(scene.landmarks), graph, mode_of == mode, measures)
        names = (f"observation[{number}] = {value:g}" for number, value in zip(numbers, modes[mode], strict=True))
        axes.set_title(", ".join(names), fontsize=9, wrap=True)
    handles = [Line2D([], [], color=colour, label=name) for name, colour in KEY.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(KEY), frameon=False)
    return saved({"places.png": figure}, folder)


def _panel(axes: Axes, points: np.ndarray, graph: PlaceGraph, own: np.ndarray, measures: Measures) -> None:
    """Only the edges between neighbours. One is drawn as one-way if no three edges lead back."""
    edges = np.flatnonzero((graph.odds > 0) & own[graph.tails])
    tails, heads = graph.tails[edges], graph.heads[edges]
    lengths = np.linalg.norm((graph.places[heads] - graph.places[tails])[:, :-SLOTS] / measures.step, axis=1)
    gated = tails >= len(graph.keys)
    short = lengths <= 1.3 * graph.cells.sides[:-SLOTS].max()
    near = ~gated & short & (heads < len(graph.keys))
    forward = travelled(graph)
    back = (forward[heads] @ forward).multiply(forward.T.tocsr()[tails]).sum(1) > 0
    axes.plot(*points.T, ".", color="#dddddd", markersize=2)
    axes.add_collection(LineCollection(list(points[np.stack([tails, heads], 1)[near & back]]), color=TRAIL, lw=0.8))
    for chosen, colour in ((near & ~back, GOAL), (gated & (lengths > LEAP), BLOCKED)):
        starts = points[tails[chosen]]
        moves = points[heads[chosen]] - starts
        if len(starts):
            axes.quiver(*starts.T, *moves.T, color=colour, angles="xy", scale_units="xy", scale=1, width=0.004)
    axes.plot(*points[np.unique(heads[~own[heads]])].T, "o", color=START)
    axes.set(xticks=[], yticks=[], aspect="equal" if len(measures.kept) > 1 else "auto")
