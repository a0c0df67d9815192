"""Stump tracks. Lengths are in world units, but a stump's height is given in terrain steps."""

from typing import NamedTuple

import numpy as np

TERRAIN_STEP = 14 / 30
GROUND = 10 / 3
START, FIRST_STUMP, FINISH, END = (steps * TERRAIN_STEP for steps in (10, 20, 190, 200))
MOST_STUMPS = 180
HARDEST = np.array([3.0, 6.0])
"""The most that the mean height and the spacing may be."""
TEST_HEIGHTS = (0.15 + 0.3 * np.arange(10)).round(2)
TEST_SPACINGS = (0.6 + 1.2 * np.arange(5)).round(2)

RAY_RANGE = 160 / 30
RAY_ANGLES = 0.15 * np.arange(10)
"""From straight down, forwards."""
_ACROSS = RAY_RANGE * np.sin(RAY_ANGLES[:, None]) + 1e-12
_DOWN = RAY_RANGE * np.cos(RAY_ANGLES[:, None])
_IN_RANGE = np.arange(int(RAY_RANGE / TERRAIN_STEP) + 2)


class Track(NamedTuple):
    height: float
    spacing: float
    """The gap between two stumps. Each is one terrain step wide."""
    stumps: np.ndarray
    """Their heights in world units, padded with zeros to one more than `MOST_STUMPS`."""

    @classmethod
    def draw(cls, height: float, spacing: float, rng: np.random.Generator) -> "Track":
        heights = np.maximum(rng.normal(height, 0.1, MOST_STUMPS + 1), 0.05) * TERRAIN_STEP
        return cls(height, spacing, heights * (_lefts(np.arange(MOST_STUMPS + 1), spacing) + TERRAIN_STEP / 2 < END))

    @property
    def boxes(self) -> np.ndarray:
        """The left side and the height of each stump."""
        numbers = np.flatnonzero(self.stumps)
        return np.stack([_lefts(numbers, self.spacing), self.stumps[numbers]], 1)


def ranges(places: np.ndarray, spacings: np.ndarray, stumps: np.ndarray) -> np.ndarray:
    """The share of each ray that is free, from each of a batch of places over a track of its own."""
    x = places[:, :1]
    above = places[:, 1, None, None] - GROUND
    first = np.maximum((x - FIRST_STUMP) // (spacings[:, None] + TERRAIN_STEP), 0).astype(int)
    numbers = np.minimum(first + _IN_RANGE, MOST_STUMPS)
    ahead = (_lefts(numbers, spacings[:, None]) - x)[:, None]
    entry = np.maximum(ahead / _ACROSS, (above - np.take_along_axis(stumps, numbers, 1)[:, None]) / _DOWN)
    hits = np.where(entry * _ACROSS <= ahead + TERRAIN_STEP, entry, 1).min(-1)
    return np.minimum(hits, (above / _DOWN)[..., 0]).clip(0, 1)


def _lefts(numbers: np.ndarray, spacing: np.ndarray | float) -> np.ndarray:
    return FIRST_STUMP + numbers * (spacing + TERRAIN_STEP)
