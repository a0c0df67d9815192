"""A picture of how a map was read."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from subgoal.envs.colours import FLOOR, GOAL, KEEPOUT, ROBOT, TRAIL, WALL, WAYPOINT
from subgoal.maps.survey import Survey

UNKNOWN = "#a7adb5"


def preview(survey: Survey, at: np.ndarray | None) -> Figure:
    shown = survey.cropped
    (width, height), (x, y, yaw) = shown.size, shown.origin
    corners = shown.outward(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * shown.size)
    left, bottom = corners.min(0)
    right, top = corners.max(0)
    figure = Figure((9, float(np.clip(8.4 * (top - bottom) / (right - left), 2, 11)) + 1.2), layout="constrained")
    axes = figure.subplots()
    placed: Any = {"origin": "lower", "transform": Affine2D().rotate(yaw).translate(x, y) + axes.transData, "vmin": 0}
    kinds = ListedColormap([FLOOR, WALL, UNKNOWN, UNKNOWN, KEEPOUT])
    axes.imshow(shown.cells, kinds, extent=(0, width, 0, height), vmax=4, **placed)
    half = survey.field.pitch / 2
    regions = ListedColormap(["none", TRAIL, WAYPOINT])
    axes.imshow(
        survey.regions.clip(0, 2), regions, extent=(-half, width + half, -half, height + half), vmax=2, **placed
    )
    axes.plot(*shown.outward(survey.doors[:, :2]).T, "x", color=GOAL)
    colours = {
        "wall": WALL,
        "unknown": UNKNOWN,
        "largest region": TRAIL,
        "other regions": WAYPOINT,
        "keep-out": KEEPOUT,
    }
    keys = [*(Patch(color=colour, label=name) for name, colour in colours.items())]
    marks = [Line2D([], [], marker="x", ls="", color=GOAL, label="too narrow")]
    marks += [] if at is None else axes.plot(*at, "o", color=ROBOT, label="--at")
    unit = "cells" if shown.resolution == 1 and not shown.metric else "m"
    axes.set(xlim=(left, right), ylim=(bottom, top) if shown.metric else (top, bottom))
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    axes.set_title(f"Where the centre of a robot of radius {survey.radius:g} can go", fontsize=11)
    figure.legend(handles=[*keys, *marks], loc="outside lower center", ncols=7, frameon=False, fontsize=9)
    return figure
