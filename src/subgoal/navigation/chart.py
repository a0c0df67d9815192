"""A map as one robot finds it: how much room each place has, and what a metre there costs."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..maps.occupancy import Map, in_blocks
from .shape import least_distances, length_of

GAPS = np.array([0, 0.02, 0.04, 0.07, 0.11, 0.16, 0.23, 0.32, 0.5])
"""In metres, the room beside the robot for which a price is learned. More than the last is no better."""
SQUEEZED = 30.0
"""The price where the lattice is too coarse to say whether the robot fits between things that it has seen."""
BARRED = 1e4
"""The price where it does not. A route goes there only if there is no other, and shows the robot where to wait."""
MOST_POINTS = 50_000_000
Window = tuple[slice, slice]


def pitch_for(half_width: float) -> float:
    """Of the lattice that a robot needs. A map with cells of this size keeps them."""
    return max(min(half_width / 4, 0.05), half_width / 12, 0.02)


def squares_to(marked: np.ndarray, reach: int) -> np.ndarray:
    """Each point's squared distance from the nearest marked one, in pitches, up to that of `reach`."""
    squares = np.where(marked, np.int16(0), np.int16(reach**2))
    for _ in range(2):
        spread = squares.copy()
        for shift in range(1, min(reach, len(squares))):
            further = squares + np.int16(shift**2)
            np.minimum(spread[shift:], further[:-shift], out=spread[shift:])
            np.minimum(spread[:-shift], further[shift:], out=spread[:-shift])
        squares = spread.T.copy()
    return squares


class Chart:
    """On a lattice through the corners of the map's cells, with a border of wall. Positions are inner ones."""

    def __init__(self, own: Map, half_width: float, prices: np.ndarray) -> None:
        """`prices` are for `GAPS`. A price is the cost of a metre, over that of a metre at full speed."""
        self.map = own
        self.half_width = half_width
        self.prices = prices
        wanted = pitch_for(half_width) * 1.001
        parts = math.ceil(own.resolution / wanted)
        joined = max(math.floor(wanted / own.resolution), 1)
        self.pitch = own.resolution * joined / parts
        if own.size.prod() / self.pitch**2 > MOST_POINTS:
            most = MOST_POINTS * self.pitch**2
            raise InputError(f"the map spans {own.size.prod():,.0f} m²; the limit for this robot is {most:,.0f}")
        self.side = max(round(half_width / self.pitch), 3)
        """Lattice points along a block, which holds one node of the graph."""
        self.border = 3 * self.side
        self.reach = math.ceil((half_width + GAPS[-1]) / self.pitch)
        pooled = np.asarray(in_blocks(own.blocked, joined).any((1, 3)))
        walls = self._padded(pooled.repeat(parts, 0).repeat(parts, 1))
        around = walls[:-1, :-1], walls[:-1, 1:], walls[1:, :-1], walls[1:, 1:]
        touching = np.logical_or.reduce(around)
        self.surface = touching & ~np.logical_and.reduce(around)
        self.squares = squares_to(touching, self.reach)

    def indices(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of the nearest lattice points."""
        columns, rows = (np.rint(places[..., axis] / self.pitch) + self.border for axis in (0, 1))
        height, width = self.squares.shape
        return rows.clip(0, height - 1).astype(int), columns.clip(0, width - 1).astype(int)

    def places(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (np.stack([columns, rows], -1) - self.border) * self.pitch

    def room(self, places: np.ndarray) -> np.ndarray:
        """The distance to a wall, to within a pitch."""
        return np.sqrt(self.squares[self.indices(places)], dtype=float) * self.pitch

    def price(self, room: np.ndarray) -> np.ndarray:
        overlaps = [-self.half_width - 3 * self.pitch, -1.01 * self.pitch, -self.pitch]
        return np.interp(room - self.half_width, [*overlaps, *GAPS], [2 * BARRED, BARRED, SQUEEZED, *self.prices])

    @cached_property
    def price_of_square(self) -> np.ndarray:
        return self.price(np.sqrt(np.arange(self.reach**2 + 1)) * self.pitch).astype(np.float32)

    @cached_property
    def least_square(self) -> float:
        """At which the robot fits."""
        return (self.half_width / self.pitch) ** 2 + 1e-6

    def walls_near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Points on the walls' faces, in a square about a place."""
        return self._chosen(place, distance, lambda window: self.surface[window])

    def faces_near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Points on the faces between those of `walls_near`, a quarter of a pitch apart."""
        points = self.walls_near(place, distance)
        ways = self.pitch * np.eye(2)
        joined = [
            points[self.surface[self.indices(points + way)], None] + way * [[0.25], [0.5], [0.75]] for way in ways
        ]
        return np.concatenate(joined).reshape(-1, 2)

    def fitting(self, place: np.ndarray, leeway: float) -> np.ndarray | None:
        """The place itself or the nearest at which the robot fits, if that lies within the leeway."""
        if self.squares[self.indices(place)] >= self.least_square:
            return place
        leeway += self.pitch
        fits = self._chosen(place, leeway, lambda window: self.squares[window] >= self.least_square)
        distances = length_of(fits - place)
        return fits[distances.argmin()] if (distances <= leeway).any() else None

    def clear(self, path: np.ndarray) -> bool:
        """Whether the robot's width fits at each of these places. The lattice settles all but the near misses."""
        tight = path[self.room(path) < self.half_width + self.pitch]
        gaps = (
            least_distances(place[None], self.walls_near(place, 2 * self.half_width + self.pitch)) for place in tight
        )
        return bool(self.room(tight).all()) and all(gap >= self.half_width for gap in gaps)

    def _chosen(self, place: np.ndarray, distance: float, choose: Callable[[Window], np.ndarray]) -> np.ndarray:
        (top, bottom), (left, right) = self.indices(place + np.array([[-distance], [distance]]))
        rows, columns = np.nonzero(choose((slice(top, bottom + 1), slice(left, right + 1))))
        return self.places(rows + top, columns + left)

    def _padded(self, walls: np.ndarray) -> np.ndarray:
        """So that the corners between its cells fill whole blocks."""
        widths = [(self.border + 1, self.border + -size % self.side) for size in walls.shape]
        return np.pad(walls, widths, constant_values=True)
