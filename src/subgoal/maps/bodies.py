"""The robots' bodies. A new one is a function here, its name in `BODIES`, and a line in `envs.registry`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.shapes import Coordinates, LinkEnds, Numbers
from ..core.space import namespace
from .geometry import Links

if TYPE_CHECKING:
    from subgoal.config.tasks import MazeSettings


class Body(NamedTuple):
    """Rectangles of one size, placed by a pose."""

    coordinates: tuple[str, ...]
    length: float
    width: float
    arm: float
    """The longest chain from (x, y) to a link's centre."""
    links: Callable[[Coordinates], Links]
    """Takes poses with the axes: coordinate, end of the motion, motion."""

    def outlines(self, poses: np.ndarray) -> np.ndarray:
        """The corners of each link, for drawing. Axes: pose, link, corner, x and y."""
        x, y, angle = (field[0].T[..., None] for field in self.links(poses.T[:, None]))
        along, across = np.array([[1, 1, -1, -1], [1, -1, -1, 1]]) * [[self.length / 2], [self.width / 2]]
        cos, sin = np.cos(angle), np.sin(angle)
        return np.stack([x + along * cos - across * sin, y + along * sin + across * cos], -1)


def point(settings: MazeSettings) -> Body:
    def links(pose: Coordinates) -> Links:
        x, y = pose[:, :, None]
        return Links(x, y, 0 * x)

    return Body(("x", "y"), 0.0, 0.0, 0.0, links)


def disc(settings: MazeSettings) -> Body:
    """A point that faces some way. Its radius is the maze's."""
    return Body(("x", "y", "heading"), 0.0, 0.0, 0.0, lambda pose: Links(*pose[:, :, None]))


def rigid(settings: MazeSettings) -> Body:
    size = settings.body_length, settings.body_width
    return Body(("x", "y", "heading"), *size, 0.0, lambda pose: Links(*pose[:, :, None]))


def snake(settings: MazeSettings) -> Body:
    length = settings.body_length / 3

    def links(pose: Coordinates) -> Links:
        xp = namespace(pose)
        x, y, heading, front, rear = pose
        angle = xp.stack([heading, heading + front, heading + rear], 1)

        def centres(middle: Numbers, half: LinkEnds) -> LinkEnds:
            return xp.stack([middle, middle + half[:, 0] + half[:, 1], middle - half[:, 0] - half[:, 2]], 1)

        return Links(centres(x, xp.cos(angle) * (length / 2)), centres(y, xp.sin(angle) * (length / 2)), angle)

    return Body(("x", "y", "heading", "joint1", "joint2"), length, settings.body_width, length, links)


BODIES = {body.__name__: body for body in (point, rigid, snake, disc)}
