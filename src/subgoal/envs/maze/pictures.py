"""Pictures of a robot on its map."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image

from subgoal.core.plans import Plan
from subgoal.core.values import Results
from subgoal.envs.colours import FLOOR, ROBOT, TRAIL
from subgoal.envs.drawing import legend, mark_ends, outcome, saved, trees
from subgoal.envs.episodes import Episode
from subgoal.envs.maze.render import backdrop, frame
from subgoal.maps.maze import Maze

MOST_FRAMES = 100
FADING = LinearSegmentedColormap.from_list("fading", [ROBOT, "#3f83bd", TRAIL])


def write_animation(path: Path, maze: Maze, episode: Episode, plan: Plan) -> None:
    """The tree appears layer by layer; then the robot follows it."""
    states, goal = episode.states, episode.goal
    planning = [frame(maze, states[:1], goal, layer) for layer in plan.layers]
    ends = np.unique(np.linspace(1, len(states), MOST_FRAMES).astype(int))
    moving = [frame(maze, states[:end], goal, plan.waypoints) for end in ends]
    palette = moving[len(moving) // 2].quantize(64)  # one for all frames, so that only their differences are stored
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in planning + moving)
    milliseconds = [400] * len(planning) + [70] * (len(moving) - 1) + [1500]
    first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=False)


def paths(maze: Maze, episodes: list[Episode]) -> Figure:
    """The body along each path, dark at the start and light at the end."""
    figure = Figure((8.4, 8.4 * aspect(maze) + 0.9), layout="constrained")
    columns = min(len(episodes), 2)
    for number, episode in enumerate(episodes, 1):
        axes = figure.add_subplot(-(-len(episodes) // columns), columns, number)
        states = episode.states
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


def aspect(maze: Maze) -> float:
    return float(np.clip(maze.map.size[1] / maze.map.size[0], 0.3, 1.5))


def walls(maze: Maze, axes: Axes) -> None:
    width, height = maze.map.size
    axes.imshow(backdrop(maze.map, 1024), extent=(0, width, height, 0))
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(0, height) if maze.map.metric else (height, 0))


def draw_maze(maze: Maze, episodes: list[Episode], plan: Plan, history: list[Results], folder: Path) -> list[Path]:
    """The plan is that of the first episode."""
    figures = {"paths.png": paths(maze, episodes)}
    if history:
        history = [tree | {"waypoints": maze.map.inward(np.array(tree["waypoints"]))} for tree in history]
        figures["tree.png"] = trees(partial(walls, maze), aspect(maze), history)
    write_animation(folder / "episode.gif", maze, episodes[0], plan)
    return [*saved(figures, folder), folder / "episode.gif"]
