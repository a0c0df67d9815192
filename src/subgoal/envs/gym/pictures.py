"""Pictures in the space of goals, for an environment of which nothing else is known."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import AutoLocator
from numpy.typing import ArrayLike

from subgoal.core.plans import Plan
from subgoal.core.values import Results
from subgoal.envs.colours import ROBOT, WAYPOINT
from subgoal.envs.drawing import legend, mark_ends, outcome, saved, trees
from subgoal.envs.episodes import Episode
from subgoal.policy.policy import Policy


@dataclass(frozen=True, eq=False)
class Scene:
    axes: list[int]
    """The one or two of the goal's numbers that are drawn."""
    visited: np.ndarray
    landmarks: np.ndarray

    def flat(self, goals: ArrayLike) -> np.ndarray:
        points = np.asarray(goals)[..., self.axes]
        return points if len(self.axes) == 2 else np.concatenate([points, 0 * points], -1)

    def flattened(self, tree: Results) -> Results:
        return tree | {"waypoints": self.flat(tree["waypoints"])}

    def backdrop(self, axes: Axes) -> None:
        counts, x, y = self._visits
        axes.pcolormesh(x, y, np.log1p(counts.T), cmap="Greys", vmin=0, vmax=2.5 * np.log1p(counts.max() + 1))
        axes.set(xticks=[], yticks=[])

    @cached_property
    def _visits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        points = self.flat(self.visited)
        return np.histogram2d(points[:, 0], points[:, 1], 70)


def plans(scene: Scene, episodes: list[Episode], planned: list[Plan]) -> Figure:
    """The first plan of each episode and the path taken, over the landmarks and the goals visited in training."""
    figure = Figure((8.8, 8.8), layout="constrained")
    columns = min(len(episodes), 2)
    for number, (episode, plan) in enumerate(zip(episodes, planned, strict=True), 1):
        axes = figure.add_subplot(-(-len(episodes) // columns), columns, number)
        scene.backdrop(axes)
        axes.plot(*scene.flat(scene.landmarks).T, ".", color="#555555", markersize=2.5)
        axes.plot(*scene.flat(episode.states).T, color=ROBOT)
        axes.plot(*scene.flat(plan.waypoints).T, "o--", color=WAYPOINT, markersize=4, linewidth=1)
        mark_ends(axes, scene.flat(episode.start), scene.flat(episode.goal))
        for axis, goal_number in zip((axes.xaxis, axes.yaxis), scene.axes, strict=False):
            axis.set_major_locator(AutoLocator())
            axis.set_label_text(f"goal[{goal_number}]")
        axes.set_title(outcome(episode), fontsize=10)
    keys = Line2D([], [], color=ROBOT, label="path"), Line2D([], [], color=WAYPOINT, ls="--", marker="o", label="plan")
    marks = (
        Line2D([], [], color="#555555", ls="", marker=".", label="landmarks"),
        Patch(color="#cccccc", label="visited"),
    )
    legend(figure, *keys, *marks)
    return figure


def draw_goals(
    scene: Scene, policy: Policy, episodes: list[Episode], history: list[Results], folder: Path
) -> list[Path]:
    figures = {"paths.png": plans(scene, episodes, [policy.plan(each.whole_start, each.goal) for each in episodes])}
    if history:
        figures["tree.png"] = trees(scene.backdrop, 1.0, list(map(scene.flattened, history)))
    return saved(figures, folder)
