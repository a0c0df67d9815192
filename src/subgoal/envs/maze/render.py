"""Frames of a maze, drawn without a display."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from subgoal.envs.colours import FLOOR, GOAL, KEEPOUT, ROBOT, START, TRAIL, WALL, WAYPOINT
from subgoal.maps.maze import Maze
from subgoal.maps.occupancy import Map

SIDE = 480
OVERSAMPLING = 2


@lru_cache(1)
def backdrop(shown: Map, side: int) -> Image.Image:
    """The map with y down, about `side` pixels long. If it must shrink, no wall is lost."""
    image = Image.new("RGB", shown.cells.shape[::-1], FLOOR)
    image.paste(KEEPOUT, mask=Image.fromarray(shown.keepout))
    image.paste(WALL, mask=Image.fromarray(shown.walls))
    zoom = side // max(image.size) or side / max(image.size)
    size = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
    return image.resize(size, Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX)


def frame(maze: Maze, trail: np.ndarray, goal: np.ndarray, waypoints: np.ndarray | None = None) -> Image.Image:
    """The robot at the last pose of its trail."""
    image = backdrop(maze.map, OVERSAMPLING * SIDE).copy()
    canvas = ImageDraw.Draw(image)
    scale = image.width / maze.map.size[0]

    def dot(place: np.ndarray, radius: float, colour: str) -> None:
        canvas.circle((place[:2] * scale).tolist(), radius * OVERSAMPLING, colour)

    def body(pose: np.ndarray, colour: str) -> None:
        for corners in maze.body.outlines(pose[None])[0] * scale:
            canvas.polygon(corners.ravel().tolist(), colour)
        size = max(maze.radius * scale / OVERSAMPLING, 3 if maze.body.length else 5)
        dot(pose, size, colour)
        if len(pose) == 3 and not maze.body.length:
            nose = pose[:2] * scale + size * OVERSAMPLING * np.array([np.cos(pose[2]), np.sin(pose[2])])
            canvas.line([*pose[:2] * scale, *nose], FLOOR, OVERSAMPLING)

    canvas.line((trail[:, :2] * scale).ravel().tolist(), TRAIL, 2 * OVERSAMPLING)
    for waypoint in () if waypoints is None else waypoints:
        dot(waypoint, 2, WAYPOINT)
    dot(trail[0], 5, START)
    dot(goal, 5, GOAL)
    if len(goal) == maze.space.size:
        body(goal, GOAL)
    body(trail[-1], ROBOT)
    image = image.reduce(OVERSAMPLING)
    return ImageOps.flip(image) if maze.map.metric else image
