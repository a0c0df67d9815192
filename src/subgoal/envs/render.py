"""Frames of a maze, drawn without a display."""

import numpy as np
from PIL import Image, ImageDraw

from subgoal.envs.maze import Maze

WALL, FLOOR, ROBOT, TRAIL, WAYPOINT, START, GOAL = (
    "#2f3640",
    "#fbfaf7",
    "#14375e",
    "#9cc3e4",
    "#e69f00",
    "#009e73",
    "#d55e00",
)
SIDE = 480
OVERSAMPLING = 2


def frame(maze: Maze, trail: np.ndarray, goal: np.ndarray, waypoints: np.ndarray | None = None) -> Image.Image:
    """The robot at the last pose of its trail."""
    scale = OVERSAMPLING * max(SIDE // max(maze.walls.shape), 1)
    image = Image.new("RGB", maze.walls.shape[::-1], FLOOR)
    image.paste(WALL, mask=Image.fromarray(maze.walls))
    image = image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)
    canvas = ImageDraw.Draw(image)

    def dot(place: np.ndarray, radius: int, colour: str) -> None:
        canvas.circle((place[:2] * scale).tolist(), radius * OVERSAMPLING, colour)

    def body(pose: np.ndarray, colour: str) -> None:
        for corners in maze.body.outlines(pose[None])[0] * scale:
            canvas.polygon(corners.ravel().tolist(), colour)
        dot(pose, 3 if maze.body.length else 5, colour)

    canvas.line((trail[:, :2] * scale).ravel().tolist(), TRAIL, 2 * OVERSAMPLING)
    for waypoint in () if waypoints is None else waypoints:
        dot(waypoint, 2, WAYPOINT)
    dot(trail[0], 5, START)
    dot(goal, 5, GOAL)
    if len(goal) == maze.space.size:
        body(goal, GOAL)
    body(trail[-1], ROBOT)
    return image.reduce(OVERSAMPLING)
