"""Finds the angle between the hand and a thing, where each has a cosine and a sine among its numbers.

A gripper must be turned to fit a cube, and a network learns that far sooner from this angle than from the four numbers.
"""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from subgoal.core.shapes import Flags
from subgoal.core.things import ABSENT

ROWS = 500
MOST_COLUMNS = 128
ROUND = 0.02
"""Two numbers lie on a circle if most rows are within this share of its radius."""
RIGID, OFTEN = 0.3, 0.1
"""A thing turns with the hand if it follows the hand's fast turns to within the first share, in the second of them."""


class Circle(NamedTuple):
    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    def angles(self, rows: np.ndarray) -> np.ndarray:
        cos, sin = ((rows[:, self.columns] - self.centre) / self.scale).T
        return np.arctan2(sin, cos)


def turns_of(seen: np.ndarray, robot: np.ndarray, postures: list[np.ndarray], moving: list[Flags]) -> list[np.ndarray]:
    """The `turn_columns`, `turn_centres` and `turn_scales` of `Things`. `moving` marks each thing's steps."""
    turns = [np.full((len(postures), 4), fill) for fill in (ABSENT, 0.0, 1.0)]
    circles = [_circles(seen, columns) for columns in postures]
    of_robot = _circles(seen, robot) if any(circles) else []
    for thing, own in enumerate(circles):
        rows = np.flatnonzero(moving[thing])[: 10 * ROWS]
        most = OFTEN
        for pair in product(of_robot, own + [Circle(*(part[::-1] for part in circle)) for circle in own]):
            hand, held = (np.sin(circle.angles(seen[rows + 1]) - circle.angles(seen[rows])) for circle in pair)
            fast = abs(hand) >= np.quantile(abs(hand), 0.75)
            if (share := (abs(held - hand) < RIGID * abs(hand))[fast].mean()) > most:
                most = share
                for turn, parts in zip(turns, zip(*pair, strict=True), strict=True):
                    turn[thing] = np.concatenate(parts)
    return turns


def _circles(seen: np.ndarray, columns: np.ndarray) -> list[Circle]:
    """In other units a circle is an ellipse, so it fits a u² + b v² + c u + d v = 1."""
    some = seen[:: len(seen) // ROWS + 1].astype(float)
    mean, spread = some.mean(0), some.std(0) + 1e-30
    circles = []
    for pair in map(np.array, combinations(columns[:MOST_COLUMNS], 2)):
        values = (some[:, pair] - mean[pair]) / spread[pair]
        squares, lines = np.linalg.lstsq(np.hstack([values**2, values]), np.ones(len(some)))[0].reshape(2, 2)
        if (squares > 0).all():
            centre = -lines / (2 * squares)
            radii = np.sqrt((1 + squares @ centre**2) / squares)
            if np.quantile(abs(np.linalg.norm((values - centre) / radii, axis=1) - 1), 0.9) < ROUND:
                circles.append(Circle(pair, mean[pair] + centre * spread[pair], radii * spread[pair]))
    return circles
