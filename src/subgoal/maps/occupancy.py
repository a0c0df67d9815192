"""A map: its cells, and where they lie in the user's frame.

Inside the package a pose is measured from the corner of the cells, with x along a row. That keeps 32-bit numbers
precise wherever the user's origin lies.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core.shapes import Poses

FREE, WALL, UNKNOWN, GREY, KEEPOUT = range(5)
"""GREY is unknown space that the file's threshold would have made free."""
STILL_FLOOR = 0.8
"""Of a map's floor, the share that a later map of the same place has too."""


@dataclass(frozen=True, eq=False)
class Map:
    cells: np.ndarray
    """By row and column, one of the five kinds. y grows with the row, so an image is held upside down."""
    resolution: float = 1.0
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """x, y and yaw of the first cell's corner."""
    metric: bool = False
    """Read from an image: in metres, and drawn with y up."""
    margins: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Cells that were cropped off: before the first column and row, and after the last."""

    @classmethod
    def in_frame(cls, cells: np.ndarray, frame: Any) -> "Map":
        """That of an export's manifest."""
        return cls(cells, frame.resolution, tuple(frame.origin), frame.y_axis == "up", tuple(frame.margins))

    @cached_property
    def walls(self) -> np.ndarray:
        """What a range sensor sees."""
        return self.blocked & ~self.keepout

    @cached_property
    def blocked(self) -> np.ndarray:
        return self.cells != FREE

    @cached_property
    def keepout(self) -> np.ndarray:
        return self.cells == KEEPOUT

    @cached_property
    def has_keepout(self) -> bool:
        return bool(self.keepout.any())

    @property
    def size(self) -> np.ndarray:
        """Width and height, in the map's units."""
        return np.array(self.cells.shape[::-1]) * self.resolution

    def exact_for(self, radius: float) -> bool:
        """Whether collision is tested against the cells themselves. With small cells or a radius, a field serves."""
        return self.resolution == 1 and radius == 0

    @cached_property
    def free_area(self) -> float:
        return np.count_nonzero(~self.blocked) * self.resolution**2

    def kind_at(self, places: np.ndarray) -> np.ndarray:
        """The cell under each place, or -1 off the map."""
        index = np.floor(places[..., :2] / self.resolution)
        inside = ((index >= 0) & (index < self.cells.shape[::-1])).all(-1)
        index = np.where(inside[..., None], index, 0).astype(int)
        return np.where(inside, self.cells[index[..., 1], index[..., 0]].astype(int), -1)

    def covers(self, place: np.ndarray) -> bool:
        """Whether a place lies on the map as its file had it."""
        before, after = np.reshape(self.margins, (2, 2)) * self.resolution
        return bool(((place[:2] >= -before) & (place[:2] < self.size + after)).all())

    def inward(self, poses: Poses) -> Poses:
        """From the user's frame. A pose is x and y, then any heading, then any joints."""
        if not any(self.origin):
            return poses
        shift, turn = self._frame(poses.shape[-1])
        return (poses - shift) @ turn

    def outward(self, poses: np.ndarray) -> np.ndarray:
        if not any(self.origin):
            return poses
        shift, turn = self._frame(poses.shape[-1])
        poses = poses @ turn.T + shift
        poses[..., 2:3] -= 2 * np.pi * np.round(poses[..., 2:3] / (2 * np.pi))
        return poses

    def same_as(self, other: "Map") -> bool:
        frames = [(each.resolution, each.origin, each.margins) for each in (self, other)]
        return frames[0] == frames[1] and np.array_equal(self.cells, other.cells)

    def may_become(self, newer: "Map") -> bool:
        """Whether another may be a later map of this place: nearly all of this one's floor is still floor."""
        stride = max(round((self.cells.size / 1e5) ** 0.5), 1)
        floor = (np.argwhere(~self.walls[::stride, ::stride])[:, ::-1] * stride + 0.5) * self.resolution
        return bool(np.isin(newer.kind_at(newer.inward(self.outward(floor))), (FREE, KEEPOUT)).mean() >= STILL_FLOOR)

    def cropped(self) -> "Map":
        """Without the margin that holds no free cell, which is most of a map from SLAM."""
        rows, columns = (np.flatnonzero(~self.walls.all(axis)) for axis in (1, 0))
        top, left = max(rows[0] - 1, 0), max(columns[0] - 1, 0)
        x, y = self.outward(np.array([left, top]) * self.resolution).tolist()
        cells = self.cells[top : rows[-1] + 2, left : columns[-1] + 2].copy()
        below, right = np.subtract(self.cells.shape, cells.shape) - (top, left)
        margins = int(left), int(top), int(right), int(below)
        return Map(cells, self.resolution, (x, y, self.origin[2]), self.metric, margins)

    def _frame(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        cos = math.cos(self.origin[2])
        sin = math.sin(self.origin[2])
        turn = np.eye(size)
        turn[:2, :2] = [[cos, -sin], [sin, cos]]
        return np.array([*self.origin, *[0] * size][:size]), turn


def in_blocks(walls: np.ndarray, side: int) -> np.ndarray:
    """Axes: row of blocks, row within one, and the same for columns. What overhangs the map is wall."""
    padded = np.pad(walls, [(0, -size % side) for size in walls.shape], constant_values=True)
    return padded.reshape(len(padded) // side, side, -1, side)
