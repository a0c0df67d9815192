"""Draws a walker on its track."""

import numpy as np
from PIL import Image, ImageDraw

from subgoal.envs.colours import GOAL, ROBOT, TRAIL, WAYPOINT
from subgoal.envs.walker.physics import Walk
from subgoal.envs.walker.track import GROUND, TERRAIN_STEP

WIDTH = 600
HEIGHT = 280
ZOOM = 36
SKY, EARTH, STUMP, NEAR_LEG = "#f4f7fb", "#b9c7a5", "#7a6a58", "#3f83bd"


def frame(walk: Walk, waypoints: np.ndarray | tuple[()] = ()) -> Image.Image:
    """The view follows the walker. Each waypoint is a flag."""
    image = Image.new("RGB", (WIDTH, HEIGHT), SKY)
    pen = ImageDraw.Draw(image)
    corner = np.array([walk.place[0] - WIDTH / ZOOM / 4, GROUND - 0.8 + HEIGHT / ZOOM])

    def polygon(points: np.ndarray | list[tuple[float, float]], colour: str) -> None:
        pen.polygon(((points - corner) * (ZOOM, -ZOOM)).ravel().tolist(), colour)

    def box(left: float, width: float, bottom: float, top: float, colour: str) -> None:
        polygon([(left, bottom), (left + width, bottom), (left + width, top), (left, top)], colour)

    box(corner[0], WIDTH / ZOOM, 0, GROUND, EARTH)
    for x, colour in (*((x, WAYPOINT) for x in np.ravel(waypoints)), (walk.goal, GOAL)):
        box(x, 0.04, GROUND, top := GROUND + 5, colour)
        polygon([(x, top), (x + 0.6, top - 0.2), (x, top - 0.4)], colour)
    for left, height in walk.track.boxes:
        box(left, TERRAIN_STEP, GROUND, GROUND + height, STUMP)
    *segments, hull = walk.outlines()
    for number, outline in enumerate(segments):
        polygon(outline, NEAR_LEG if number // 2 % 2 else TRAIL)
    polygon(hull, ROBOT)
    return image
