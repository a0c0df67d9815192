"""An animation of one episode."""

from pathlib import Path

import numpy as np
from PIL import Image

from subgoal.envs.maze import Maze
from subgoal.envs.render import frame
from subgoal.evaluation import Episode
from subgoal.types import Plan

MOST_FRAMES = 100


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
