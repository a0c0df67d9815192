"""Reads a laser scan as ROS's REP 117 has it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subgoal.errors import InputError

ROUNDING = 1e-6
"""A reading at a limit may have lost this much as a 32-bit number."""


class Scan(NamedTuple):
    """The fields of a LaserScan."""

    ranges: ArrayLike
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


class View(NamedTuple):
    """What a scan says of each sector."""

    nearest: np.ndarray
    """How far it is known to be free. NaN where no beam says."""
    open: np.ndarray
    """No beam returned, so what lies beyond the laser's range is not known."""
    within: np.ndarray
    """Something lies inside the robot's own disc, or too close to measure."""

    def after(self, travel: float, turn: float) -> "View":
        """What is still known once the robot has moved."""
        nearest, _, within = (np.roll(column, -round(turn / (2 * np.pi) * len(column))) for column in self)
        return View(nearest - travel, np.zeros_like(within), within)


def read_scan(scan: Scan, sectors: int, radius: float) -> View:
    """+inf is no return, and −inf too close to measure. NaN, and any other reading beyond the limits, say nothing."""
    if not np.isfinite([scan.angle_min, scan.angle_increment]).all():
        raise InputError("the scan's angles must be finite")
    if not 0 <= scan.range_min < scan.range_max:
        raise InputError(f"expected 0 <= range_min < range_max, not {scan.range_min} and {scan.range_max}")
    ranges, sector = _by_sector(scan, sectors)
    least = max(scan.range_min - ROUNDING, ROUNDING)
    measured = np.isfinite(ranges) & (ranges >= least) & (ranges <= scan.range_max + ROUNDING)
    inside = np.isneginf(ranges) | (measured & (ranges < radius))
    telling = (measured & ~inside) | np.isposinf(ranges)
    nearest = np.full(sectors, np.nan)
    np.fmin.at(nearest, sector[telling], ranges[telling])
    return View(np.minimum(nearest, scan.range_max), np.isposinf(nearest), np.isin(np.arange(sectors), sector[inside]))


def _by_sector(scan: Scan, sectors: int) -> tuple[np.ndarray, np.ndarray]:
    """Readings, and the sector of each. A beam counts for every sector up to halfway to the next."""
    ranges = np.array(scan.ranges, float).ravel()
    width = 2 * np.pi / sectors
    copies = int(np.clip(np.ceil(abs(scan.angle_increment) / width - ROUNDING), 1, sectors))
    beams = (np.arange(len(ranges) * copies) - (copies - 1) / 2) / copies
    angles = scan.angle_min + scan.angle_increment * beams
    return ranges.repeat(copies), np.round(angles / width).astype(int) % sectors
