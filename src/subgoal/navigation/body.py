"""Tells the robot's own posts from things close by, where the laser's noise is as large as the difference."""

import numpy as np

from .laser import Scan
from .shape import Shape, length_of
from .sight import beams_of

INSIDE = 0.005
"""In metres, how far within the outline a beam's mean reading must lie, beyond its standard errors."""
SURE = 3.0
"""Standard errors."""
SETTLED, REMEMBERED = 12, 50
"""The scans after which a beam that may be the body's no longer keeps the robot waiting; and that a mean is over."""
FRINGE = 2
"""Beams on either side of the body's that are taken with them, if they too end at the outline."""


class Body:
    """Nothing else can stay within the outline, so a beam that does so on average ends on the robot."""

    def __init__(self, shape: Shape, noise: float) -> None:
        self._shape = shape
        self._noise = noise
        self._scans = 0
        self._means = np.zeros(0)  # of each beam's gap to the outline, while it has ended near that
        self._counts = np.zeros(0, int)
        self._own = np.zeros(0, bool)
        self.unsure = False
        """Whether, in its first scans, some beams may yet turn out to be the body's."""

    def masked(self, scan: Scan, mount: np.ndarray, fresh: bool) -> Scan:
        """With its angles from the robot's heading, and −inf for a reading within the robot."""
        scan = scan._replace(angle_min=scan.angle_min + mount[2])
        ranges = np.array(scan.ranges)
        gaps = self._gaps(scan, mount)
        near = gaps < (SURE + 1.5) * self._noise
        if len(gaps) != len(self._means):
            self._means, self._counts, self._own = np.zeros(len(gaps)), np.zeros(len(gaps), int), near & False
        if fresh:
            self._learn(gaps, near, scan.measures(ranges) | np.isposinf(ranges))
        beside = np.convolve(np.pad(self._own, FRINGE), np.ones(2 * FRINGE + 1), "valid") > 0 if len(gaps) else near
        ranges[(gaps < -2 * INSIDE - SURE * self._noise) | (near & beside[: len(gaps)])] = -np.inf
        return scan._replace(ranges=ranges)

    def _learn(self, gaps: np.ndarray, near: np.ndarray, telling: np.ndarray) -> None:
        self._scans += 1
        self._counts = np.where(telling, np.minimum(self._counts + 1, REMEMBERED) * near, self._counts)
        self._means[near] += (gaps[near] - self._means[near]) / self._counts[near]
        error = self._noise / np.sqrt(self._counts.clip(1))
        self._own = (self._counts > 1) & (self._own | (self._means < -INSIDE - SURE * error)) & (self._noise > 0)
        self.unsure = self._scans < SETTLED and self._noise > 0 and bool((self._means[near] < 0).any())

    def _gaps(self, scan: Scan, mount: np.ndarray) -> np.ndarray:
        """From the outline to where each beam ends. Infinite for one that ends far off, or says nothing."""
        ranges = np.asarray(scan.ranges)
        gaps = np.full(len(ranges), np.inf)
        close = np.flatnonzero(
            scan.measures(ranges) & (ranges < self._shape.outer + length_of(mount) + 5 * self._noise)
        )
        if len(close):
            angles = beams_of(scan)[close]
            points = mount[:2] + ranges[close, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
            gaps[close] = self._shape.gap(points)
        return gaps
