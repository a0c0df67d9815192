"""Clearance of moving rectangles, and range readings, on a grid. Runs on NumPy and JAX alike.

Batch axes come last here, which keeps NumPy's inner loops long.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core.shapes import Directions, Flags, LinkEnds, Numbers, Ranges, Walls
from ..core.space import namespace

LONGEST_TRAVEL = 0.4
"""The furthest, in cells, that a link's centre may move in one call of `swept_clearance`."""

SKIN = 1e-4
"""Clearance given up to rounding, enough for 32-bit coordinates on the largest map."""


class Links(NamedTuple):
    """Rectangles by centre and direction, at both ends of each motion."""

    x: LinkEnds
    y: LinkEnds
    angle: LinkEnds


def is_wall(walls: Walls, column: Numbers, row: Numbers) -> Flags:
    """Looks up cells by whole numbers of any type. Outside the map is wall."""
    xp = namespace(column)
    height, width = walls.shape
    inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    return ~inside | xp.asarray(walls).ravel()[xp.where(inside, row * width + column, 0).astype(xp.int32)]


def swept_clearance(walls: Walls, links: Links, length: float, width: float, arm: float) -> Numbers:
    """How far a body stays from the walls during each short motion, up to half a cell. Positive means no contact.

    A link misses a cell if one axis separates them throughout the motion. The gap along an axis is measured at
    both ends. In between it can be smaller by at most an eighth of its second derivative, which is subtracted.
    The test is therefore exact for sliding, and errs towards contact by the square of a turn.

    `arm` bounds the length of the chain that joins a link's centre to the point that moves in a straight line.
    """
    xp = namespace(links.x)
    x, y, angle = links
    corner = math.hypot(length, width) / 2
    span = math.ceil(2 * corner + LONGEST_TRAVEL) + 1
    rows, columns = (steps[..., None, None] for steps in np.indices((span, span), np.float32, sparse=True))
    column = xp.floor((x[0] + x[1] - span + 1) / 2) + columns
    row = xp.floor((y[0] + y[1] - span + 1) / 2) + rows
    to_x, to_y = column + 0.5 - x[:, None, None], row + 0.5 - y[:, None, None]  # end, row, column, link, motion

    cos = xp.cos(angle)
    sin = xp.sin(angle)
    travel = xp.hypot(x[1] - x[0], y[1] - y[0])
    course = xp.arctan2(y[1] - y[0], x[1] - x[0])

    def gap_along(along: Numbers, axis_x: Numbers, axis_y: Numbers) -> Numbers:
        """`along` is how far off each cell's centre lies on the axis."""
        link_radius = length * abs(axis_x * cos + axis_y * sin) + width * abs(axis_y * cos - axis_x * sin)
        radii = (link_radius + abs(axis_x) + abs(axis_y))[:, None, None] / 2
        nearer, further = along - radii, along + radii
        return xp.maximum(xp.minimum(nearer[0], nearer[1]), -xp.maximum(further[0], further[1]))

    def gap_on(axis_x: Numbers, axis_y: Numbers) -> Numbers:
        return gap_along(axis_x[:, None, None] * to_x + axis_y[:, None, None] * to_y, axis_x, axis_y)

    fixed = xp.maximum(gap_along(to_x, 1, 0), gap_along(to_y, 0, 1))
    fixed = xp.maximum(fixed, gap_on(-xp.sin(course)[None], xp.cos(course)[None]))
    turning = xp.maximum(gap_on(cos, sin), gap_on(-sin, cos))
    turn = abs(angle[1] - angle[0]).max(0)
    speed = travel + turn**2 * arm
    lever = xp.sqrt(to_x[0] ** 2 + to_y[0] ** 2) + (math.sqrt(0.5) + speed)
    fixed_axes = fixed - turn**2 * (arm + corner) / 8
    turning_axes = turning - (turn**2 * (lever + arm) + 2 * turn * speed) / 8
    gap = xp.where(is_wall(walls, column, row), xp.maximum(fixed_axes, turning_axes), 0.5)
    return xp.minimum(gap.min((0, 1, 2)), 0.5) - SKIN


def cast(walls: Walls, x: Numbers, y: Numbers, cos: Directions, sin: Directions, limit: float) -> Ranges:
    """Distances to a wall, by point and ray. The directions come by ray and point."""
    xp = namespace(x)
    lines = np.arange(math.ceil(limit), dtype=np.float32)[:, None, None]

    def to_wall(u: Numbers, v: Numbers, along: Numbers, across: Numbers, order: int) -> Numbers:
        """Considers only the places where a ray crosses a line of constant u."""
        first = xp.where(along > 0, xp.floor(u) + 1 - u, u - xp.floor(u))
        reach = xp.minimum((first + lines) / xp.maximum(abs(along), 1e-9), limit)
        entered = xp.floor(u) + xp.where(along > 0, lines + 1, -lines - 1)
        hit = is_wall(walls, *(entered, xp.floor(v + (reach + SKIN) * across))[::order]) & (along != 0)
        return xp.where(hit, reach, limit).min(0)

    return xp.minimum(to_wall(x, y, cos, sin, 1), to_wall(y, x, sin, cos, -1)).T


def compass(rays: int) -> tuple[np.ndarray, np.ndarray]:
    """Cosines and sines of directions spread evenly from +x towards +y, for `cast`."""
    angle = np.linspace(0, 2 * np.pi, rays, endpoint=False)[:, None]
    return np.cos(angle).round(12).astype(np.float32), np.sin(angle).round(12).astype(np.float32)
