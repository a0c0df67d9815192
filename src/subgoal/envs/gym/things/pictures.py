"""Pictures of things: the plans of some tasks, and an episode beside its moves."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from subgoal.core.things import Things
from subgoal.envs.drawing import saved
from subgoal.policy.rearranging import MovePolicy

MOST_LINES = 12


def draw_things(
    policy: MovePolicy, tasks: list[tuple[np.ndarray, np.ndarray]], logged: np.ndarray, folder: Path
) -> list[Path]:
    """Each task is an observation and its goal. `logged` observations show where the things have been."""
    things = policy.planner.things
    figure = Figure((11, 3.3 * len(tasks)), layout="constrained")
    for (axes, text), (start, goal) in zip(figure.subplots(len(tasks), 2, squeeze=False), tasks, strict=True):
        plan = policy.plan(start, goal)
        _table(axes, things, logged, start, _whole(policy, start, goal))
        states = _flat(
            things, np.array([_whole(policy, start, each) for each in plan.waypoints]).reshape(-1, len(start))
        )
        for number, (before, after) in enumerate(pairwise(states), 1):
            for thing in np.flatnonzero((before != after).any(1)).tolist():
                arrow = {"arrowstyle": "->", "color": _colour(thing), "connectionstyle": "arc3,rad=0.15"}
                axes.annotate("", after[thing], before[thing], arrowprops=arrow)
                axes.text(*(0.6 * before[thing] + 0.4 * after[thing]), str(number), weight="bold")
        _moves(text, f"No route. In the way is {plan.obstacle}" if plan.obstacle else "The plan", (), plan.moves)
    return saved({"things.png": figure}, folder)


def _frame(
    policy: MovePolicy, logged: np.ndarray, seen: dict[str, np.ndarray], done: list[str], picture: np.ndarray | None
) -> Image.Image:
    """The environment's own `picture`, or else ours, beside the moves that are done and those that are left."""
    figure = Figure((8.4, 3), dpi=80)
    axes, text = figure.add_axes((0.01, 0.02, 0.35, 0.96)), figure.add_axes((0.38, 0.02, 0.61, 0.96))
    if picture is None:
        now = seen["observation"]
        _table(axes, policy.planner.things, logged, now, _whole(policy, now, seen["desired_goal"]))
    else:
        axes.imshow(picture)
        axes.set_axis_off()
    _moves(text, policy.status.replace("_", " "), tuple(done), policy.moves)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _whole(policy: MovePolicy, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
    whole = np.array(start, float)
    whole[slice(None) if len(goal) == len(start) else policy.adapter.measures.goal_columns] = goal
    return whole


def _flat(things: Things, observations: np.ndarray) -> np.ndarray:
    """Each thing's place on two axes. A third is drawn slantwise, so that a stack can be seen."""
    places = np.pad(things.arrangement(observations).places, ((0, 0), (0, 0), (0, 3)))
    return places[..., :2] + 0.5 * places[..., 2:3]


def _colour(thing: int) -> str:
    return f"C{thing % 10}"


def _table(axes: Axes, things: Things, logged: np.ndarray, now: np.ndarray, goal: np.ndarray) -> None:
    """Things are squares and their goals are outlines. Flags are a row of lamps, ringed where the goal differs."""
    been, (own, wanted) = _flat(things, logged), _flat(things, np.stack([now, goal]))
    keys = []
    for thing in range(things.size):
        axes.plot(*been[:, thing].T, ".", color=_colour(thing), markersize=2, alpha=0.15)
        axes.plot(*wanted[thing], "s", color=_colour(thing), markerfacecolor="none", markersize=17)
        keys.append(Line2D([], [], marker="s", ls="", color=_colour(thing), label=f"thing {thing + 1}"))
        axes.plot(*own[thing], "s", color=_colour(thing), markersize=11)
    if keys:
        hand = np.pad(things.scaled(now, things.robot) @ things.hand, (0, 3))
        axes.plot(*(hand[:2] + 0.5 * hand[2]), "k+", markersize=12, scalex=False, scaley=False)
        axes.legend(
            handles=[*keys, Line2D([], [], marker="+", ls="", color="k", label="hand")], fontsize=7, loc="lower right"
        )
    lit, asked = things.arrangement(np.stack([now, goal])).flags
    row, column = np.divmod(np.arange(len(lit)), 12)
    lamps = 0.05 + column / 13, 0.95 - row / 10
    shades = colormaps["cividis"](lit / (things.levels.shape[1] - 1))
    axes.scatter(
        *lamps,
        90,
        shades,
        edgecolors=np.where(lit == asked, "none", "red").tolist(),
        linewidths=2,
        transform=axes.transAxes,
    )
    axes.margins(0.12)
    axes.set(xticks=[], yticks=[])


def _moves(axes: Axes, title: str, done: tuple[str, ...], left: tuple[str, ...]) -> None:
    axes.set_axis_off()
    axes.text(0, 0.98, title, va="top", weight="bold", parse_math=False)
    lines = list(enumerate([*done, *left]))
    first = max(min(len(done) - 3, len(lines) - MOST_LINES), 0)
    for row, (number, line) in enumerate(lines[first : first + MOST_LINES]):
        colour = "#999999" if number < len(done) else "#c2410c" if number == len(done) else "black"
        axes.text(
            0, 0.88 - 0.07 * row, f"{number + 1}. {line[:80]}", va="top", color=colour, fontsize=9, parse_math=False
        )


class Storyboard:
    """Makes the frames of one episode, and keeps track of the moves that are done."""

    def __init__(self, policy: MovePolicy, logged: np.ndarray) -> None:
        self._policy, self._logged = policy, logged
        self._done: list[str] = []
        self._moves: tuple[str, ...] = ()

    def __call__(self, seen: dict[str, np.ndarray], picture: np.ndarray | None) -> Image.Image:
        moves = self._policy.moves
        self._done += self._moves[: max(len(self._moves) - len(moves), 0)]
        self._moves = moves
        return _frame(self._policy, self._logged, seen, self._done, picture)
