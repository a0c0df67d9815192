"""How much of a motion lies in the walls. Unlike a clearance it is only an estimate, but it slopes inside a wall."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.space import Space
from .bodies import Body
from .occupancy import Map

SAMPLES = 6
"""Poses that are looked at along a motion."""
POINT_GAP = 0.35
"""Between the points that are looked at along a link."""
FINEST = 1 / 16
MOST_PIXELS_OF_A_RASTER = 4_000_000


@dataclass(frozen=True, eq=False)
class Overlap:
    map: Map
    space: Space
    body: Body
    radius: float

    def __call__(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        """A pose counts by the mean of its deepest point and its average one, so that a graze is not lost."""
        shares = (np.arange(SAMPLES, dtype=np.float32)[:, None] + 0.5) / SAMPLES
        poses = np.ascontiguousarray(start.T)[:, None] + shares * self.space.difference(start, end).T[:, None]
        room = self._room(*self._points(poses)) - (self.radius + self.body.width / 2)
        depth = (1 - room / max(margin, 1e-6)).clip(0, 1)
        return (depth.max((0, 2)) + depth.mean((0, 2))).mean(0) / 2

    def _points(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Axes: point on a link, sample, link, motion."""
        x, y, angle = self.body.links(poses)
        if not (length := self.body.length):
            return x[None], y[None]
        along = np.linspace(-length / 2, length / 2, 1 + math.ceil(length / POINT_GAP), dtype=np.float32)
        return x + along[:, None, None, None] * np.cos(angle), y + along[:, None, None, None] * np.sin(angle)

    def _room(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        raster, pitch = self._raster
        rows, columns = raster.shape
        row = (y / pitch + 1).clip(0, rows - 1).astype(np.int32)
        column = (x / pitch + 1).clip(0, columns - 1).astype(np.int32)
        return raster.take(row * columns + column)

    @cached_property
    def _raster(self) -> tuple[np.ndarray, float]:
        """Each pixel's distance from the walls, with a border of wall, and the pixels' size."""
        from scipy.ndimage import distance_transform_edt

        walls, cell = self.map.blocked, self.map.resolution
        parts = max(min(round(cell / FINEST), math.isqrt(MOST_PIXELS_OF_A_RASTER // walls.size)), 1)
        free = np.pad(~walls.repeat(parts, 0).repeat(parts, 1), 1)
        return ((distance_transform_edt(free) - 0.5) * cell / parts).astype(np.float32), cell / parts
