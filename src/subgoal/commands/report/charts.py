"""A report's figures."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from subgoal.commands.report.compare import Interval, Series

AXES = "environment steps", "seconds of training"
RELATIVE = {"path_vs_rrt": "path length ÷ RRT*'s", "checks_vs_rrt": "collision checks for a task ÷ RRT*'s"}


def styles(labels: list[str]) -> dict[str, dict[str, Any]]:
    """A label keeps its look in every figure."""
    colours = [colormaps["tab10"](number) for number in range(10)]
    unique = dict.fromkeys(labels)
    return {label: {"color": colours[n % 10], "marker": "osD^v"[n // 10 % 5]} for n, label in enumerate(unique)}


def band(series: Series, axis: int) -> np.ndarray | None:
    """Rows of x, the mean success, and a 95% bootstrap interval over the seeds. It ends where the shortest run does."""
    curves = [record.curve[:, [axis, 2]] for record in series.done or series.records]
    curves = [curve[np.isfinite(curve[:, 0])] for curve in curves]
    if not (curves := [curve for curve in curves if len(curve)]):
        return None
    if len({len(curve) for curve in curves}) == 1:  # tested at the same points of training, as our seeds are
        x = np.mean(curves, 0)[:, 0]
        rows = np.array(curves)[..., 1]
    else:
        x = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
        x = x[x <= min(curve[-1, 0] for curve in curves)]
        rows = np.array([np.interp(x, *curve.T) for curve in curves])
    shares = np.random.default_rng(0).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), 500) / len(rows)
    return np.stack([x, rows.mean(0), *np.quantile(shares @ rows, [0.025, 0.975], axis=0)], 1)


def curves(peers: list[Series], looks: dict[str, dict[str, Any]]) -> Figure:
    """A method that takes no steps is a level line against steps. A dashed curve is unfinished or not comparable."""
    figure = Figure((11, 3.9 + 0.22 * -(-len(peers) // 3)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    keys = dict[str, Any]()
    for axis, axes in enumerate(panels):
        for series in peers:
            if (points := band(series, axis)) is None:
                continue
            look = looks[series.label] | {
                "markersize": 3,
                "linestyle": "--" if series.marks or not series.done else "-",
            }
            stepless = not series.records[0].budget.endswith("steps")
            untrained = series.untrained
            if untrained or (stepless and axis == 0):
                axes.axhline(points[-1, 1], color=look["color"], linestyle=":")
                keys[series.label] = keys.get(series.label) or axes.plot([], [], ":", color=look["color"])[0]
            else:
                (keys[series.label],) = axes.plot(*points[:, :2].T, clip_on=False, **look)
                axes.fill_between(points[:, 0], points[:, 2], points[:, 3], color=look["color"], alpha=0.15, lw=0)
        axes.set(xlabel=AXES[axis], xlim=(0, None), ylim=(-0.02, 1.02))
        _tidy(axes)
    panels[0].set_ylabel("success on test tasks")
    panels[0].xaxis.set_major_formatter(EngFormatter(sep=""))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    if keys:
        legend = figure.legend(keys.values(), [" "] * len(keys), loc="outside lower center", ncols=3, frameon=False)
        for text, label in zip(legend.get_texts(), keys, strict=True):  # given outright, "_x" would be hidden
            text.set(text=_short(label), parse_math=False)
    return figure


def intervals(table: dict[str, Interval], looks: dict[str, dict[str, Any]]) -> Figure:
    figure = Figure((7.5, 0.9 + 0.3 * len(table)), layout="constrained")
    axes = figure.subplots()
    for row, (label, (middle, low, high)) in enumerate(table.items()):
        axes.plot([low, high], [row, row], color=looks[label]["color"], linewidth=7, alpha=0.4, solid_capstyle="butt")
        axes.plot(middle, row, "|", color=looks[label]["color"], markersize=13, markeredgewidth=2.5, clip_on=False)
    axes.set_yticks(range(len(table)), list(map(_short, table)), parse_math=False)
    axes.set(xlim=(-0.01, 1.01), ylim=(len(table) - 0.5, -0.5), xlabel="interquartile mean of success")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _tidy(axes)
    return figure


def against_rrt(peers: list[Series], looks: dict[str, dict[str, Any]]) -> Figure:
    figure = Figure((11, 1.1 + 0.3 * len(peers)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (key, title) in zip(panels, RELATIVE.items(), strict=True):
        for row, series in enumerate(peers):
            if value := series.figures.get(key):
                axes.plot(value, row, linestyle="", markersize=8, **looks[series.label])
        axes.axvline(1, color="grey", linewidth=1)
        axes.set(xlabel=title, ylim=(len(peers) - 0.5, -0.5))
        _tidy(axes)
    panels[0].set_yticks(range(len(peers)), [_short(series.label) for series in peers], parse_math=False)
    panels[1].set_xscale("log")
    return figure


def depths(ablation: dict[int, Series]) -> Figure:
    """A planner that searches is drawn without its search too."""
    figure = Figure((5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    success, alone = (
        [series.figures.get(key, np.nan) for series in ablation.values()] for key in ("success", "policy")
    )
    axes.plot(list(ablation), success, "o-", label="success", clip_on=False)
    if alone != success:
        axes.plot(list(ablation), alone, "s--", label="without search", clip_on=False)
        axes.legend(frameon=False)
    axes.set(xlabel="depth of the tree", ylabel="success on test tasks", xticks=list(ablation), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _tidy(axes)
    return figure


def _short(label: str) -> str:
    return "\n".join(textwrap.wrap(label, 42, max_lines=2, placeholder="…"))


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
