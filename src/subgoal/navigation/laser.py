"""Reads a laser scan as ROS's REP 117 has it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .shape import wrapped

ROUNDING = 1e-6
"""A reading at a limit may have lost this much as a 32-bit number."""


class Scan(NamedTuple):
    """The fields of a LaserScan."""

    ranges: ArrayLike
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float

    def checked(self) -> "Scan":
        if not np.isfinite([self.angle_min, self.angle_increment]).all():
            raise InputError("the scan's angles must be finite")
        if not 0 <= self.range_min < self.range_max:
            raise InputError(f"expected 0 <= range_min < range_max, not {self.range_min} and {self.range_max}")
        return self._replace(ranges=np.array(self.ranges, float).ravel())

    def measures(self, ranges: np.ndarray) -> np.ndarray:
        """Marks the readings that are distances."""
        least = max(self.range_min - ROUNDING, ROUNDING)
        return np.isfinite(ranges) & (ranges >= least) & (ranges <= self.range_max + ROUNDING)


class View(NamedTuple):
    """What a scan says of each sector."""

    nearest: np.ndarray
    """How far it is known to be free. NaN where no beam says."""
    within: np.ndarray
    """Something lies inside the robot, or too close to measure."""

    def after(self, travel: float, turn: float) -> "View":
        """What is still known once the robot has moved."""
        nearest, within = (np.roll(column, -round(turn / (2 * np.pi) * len(column))) for column in self)
        return View(nearest - travel, within)


def read_scan(scan: Scan, sectors: int) -> View:
    """+inf is no return, and −inf too close to measure. NaN, and any other reading beyond the limits, say nothing."""
    ranges, sector = _by_sector(scan, sectors)
    measured = scan.measures(ranges)
    inside = np.isneginf(ranges)
    telling = measured | np.isposinf(ranges)
    nearest = np.full(sectors, np.nan)
    np.fmin.at(nearest, sector[telling], ranges[telling])
    within = np.bincount(sector[inside], minlength=sectors) > 0
    return View(np.minimum(nearest, scan.range_max), within)


def _by_sector(scan: Scan, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """Readings, and the sector of each. A beam counts for every sector up to halfway to the next."""
    ranges = np.asarray(scan.ranges)
    width = 2 * np.pi / sectors
    copies = int(np.clip(np.ceil(abs(scan.angle_increment) / width - ROUNDING), 1, sectors))
    beams = (np.arange(len(ranges) * copies) - (copies - 1) / 2) / copies
    angles = scan.angle_min + scan.angle_increment * beams
    return ranges.repeat(copies), np.round(angles / width).astype(int) % sectors


def sector_bearings(sectors: int) -> np.ndarray:
    return wrapped(np.arange(sectors) * 2 * np.pi / sectors)
