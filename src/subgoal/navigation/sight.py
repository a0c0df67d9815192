"""A scan laid on the map: where it hit something, and what it shows to be free."""

from typing import NamedTuple

import numpy as np

from .laser import ROUNDING, Scan
from .shape import length_of, placed_at, wrapped

WIDEST_HOLE = np.radians(20)
"""Between two beams that say something, the widest angle that they speak for."""
COARSEST = 0.35
"""In metres between beams. Further off, a scan neither marks nor clears."""
FURTHEST = 8.0
SHADOW = 0.6
"""In metres, how deep one must be to hide a person."""
UNSURE = 0.15
"""At the end of the laser's range, how much a beam with no return does not vouch for."""


class Sight(NamedTuple):
    time: float
    laser: np.ndarray  # its pose
    bearings: np.ndarray  # in order, of the beams that say something
    free: np.ndarray  # from each beam to the next, how far
    hits: np.ndarray  # in the beams' order
    edges: np.ndarray  # the hits past which the next beam goes much further
    sharp: float  # how far off it can place a thing

    def slack(self, places: np.ndarray) -> np.ndarray:
        """How far beyond each place the scan shows free space. Negative for one that is hidden or out of view."""
        offset = places - self.laser[:2]
        bearing = wrapped(np.arctan2(offset[..., 1], offset[..., 0]) - self.laser[2])
        return self.free[self.bearings.searchsorted(bearing) - 1] - length_of(offset)


def beams_of(scan: Scan) -> np.ndarray:
    return scan.angle_min + scan.angle_increment * np.arange(np.size(scan.ranges))


def sight_of(scan: Scan, mount: np.ndarray, usual_range: float, pose: np.ndarray, time: float) -> Sight:
    """Of a scan that `Body` has masked. A reading at the limit is no return, as many lasers give it."""
    ranges = np.asarray(scan.ranges)
    measured = scan.measures(ranges)
    limit = scan.range_max if np.isfinite(scan.range_max) else usual_range
    hit = measured & (abs(ranges - limit) > 10 * ROUNDING)
    bearings = wrapped(beams_of(scan))
    telling = np.flatnonzero(measured | np.isposinf(ranges))
    telling = telling[bearings[telling].argsort(kind="stable")]
    reach = np.where(hit, ranges, limit - UNSURE)[telling]
    holes = np.diff(bearings[telling], append=bearings[telling[:1]] + 2 * np.pi)
    width = abs(scan.angle_increment)
    free = np.where(holes <= max(WIDEST_HOLE, 1.5 * width), np.minimum(reach, np.roll(reach, -1)), -np.inf)
    laser = np.append(placed_at(pose, mount[:2]), pose[2])
    angles = bearings[hit] + pose[2]
    hits = laser[:2] + ranges[hit, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    edges = np.zeros(len(ranges), bool)
    edges[telling] = np.maximum(np.roll(reach, 1), np.roll(reach, -1)) > reach + SHADOW
    return Sight(
        time, laser, bearings[telling], free, hits, hits[edges[hit]], min(COARSEST / max(width, 1e-9), FURTHEST)
    )
