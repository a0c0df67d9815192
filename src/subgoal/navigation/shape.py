"""The robot's outline, and its motion. x points forwards and y to the left, from the point that it turns about."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.shapes import Flags, Numbers, Points, Poses, Velocities
from ..core.space import namespace

if TYPE_CHECKING:
    from subgoal.config.tasks import DriveSettings

COVERING_DISCS = 11
TURN_GAIN = 0.3
"""Share of the heading's error that a step removes. Low enough to stay steady under a step of delay."""
STILL = 0.01
"""A speed and a turn rate below this count as standing still."""
AIM = 0.6
"""The robot stops within this share of the tolerance, which leaves the rest for an error in its pose."""


def wrapped(angle: Numbers) -> Numbers:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def rotated(vectors: Points, angle: Numbers) -> Points:
    xp = namespace(angle)
    cos, sin = xp.cos(angle), xp.sin(angle)
    x, y = vectors[..., 0], vectors[..., 1]
    return xp.stack([cos * x - sin * y, sin * x + cos * y], -1)


def placed_at(pose: Poses, points: Points) -> Points:
    """Points of the robot's frame, in the map's."""
    return pose[..., :2] + rotated(points, pose[..., 2])


def seen_from(pose: Poses, points: Points) -> Points:
    return rotated(points - pose[..., :2], -pose[..., 2])


def driven(pose: Poses, velocity: Velocities, seconds: Numbers) -> Poses:
    """The pose at the end of an arc."""
    xp = namespace(velocity)
    turn = velocity[..., 1] * seconds
    chord = velocity[..., 0] * seconds * (1 - turn**2 / 24 + turn**4 / 1920)
    course = pose[..., 2] + turn / 2
    return pose + xp.stack([chord * xp.cos(course), chord * xp.sin(course), turn], -1)


def length_of(vectors: Points) -> Numbers:
    """Its slope at zero is finite."""
    return (vectors[..., 0] ** 2 + vectors[..., 1] ** 2 + 1e-12) ** 0.5


def least_distances(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From each place to the nearest of the points."""
    if not len(points) or not len(places):
        return np.full(len(places), np.inf)
    places, points = places - places[0], points - places[0]
    squares = (-2 * places) @ points.T
    squares += (points**2).sum(1)
    return np.sqrt(np.maximum(squares.min(1) + (places**2).sum(1), 0))


def thinned_points(points: np.ndarray, grain: float) -> np.ndarray:
    """The numbers of the first point in each square."""
    squares = np.floor(points / grain).astype(np.int64)
    return np.unique((squares[:, 0] << 32) + squares[:, 1], return_index=True)[1]


def aligned(settings: DriveSettings, error: Numbers, was: Flags) -> Flags:
    """With a goal's heading. It ends at a wider bound than it began, so jitter restarts nothing."""
    return abs(error) <= np.where(was, 0.9, 0.5) * settings.heading_tolerance


def at_rest(velocity: np.ndarray) -> Flags:
    """A real robot never reads zero."""
    return (abs(velocity) < 5 * STILL).all(-1)


def turn_through(settings: DriveSettings, angle: Numbers, period: float) -> np.ndarray:
    """A turn rate from which the robot can stop within the angle."""
    stoppable = np.minimum(np.sqrt(settings.turn_acceleration * abs(angle)), settings.turn_rate)
    return np.clip(TURN_GAIN * angle / period, -stoppable, stoppable)


@dataclass(frozen=True, eq=False)
class Shape:
    """A polygon, or with no corners a disc."""

    corners: np.ndarray
    outer: float
    """The radius that it sweeps when it turns on the spot."""

    @classmethod
    def of(cls, settings: DriveSettings, radius: float) -> Shape:
        given = np.array(settings.footprint or (), float).reshape(-1, 2)
        corners = given * [[1, 1], [-1, 1], [-1, -1], [1, -1]] / 2 if len(given) == 1 else given
        return cls(corners, float(length_of(corners).max()) if len(corners) else radius)

    @cached_property
    def half_width(self) -> float:
        """The room that it needs on each side of a straight way."""
        return float(abs(self.corners[:, 1]).max()) if len(self.corners) else self.outer

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The x of its rear and of its front."""
        along = self.corners[:, 0] if len(self.corners) else np.array([-self.outer, self.outer])
        return float(along.min()), float(along.max())

    def gap(self, points: np.ndarray) -> np.ndarray:
        """From the outline to points of the robot's frame. Negative inside."""
        if not len(self.corners):
            return length_of(points) - self.outer
        squares = np.full(points.shape[:-1], np.inf)
        inside = np.zeros(points.shape[:-1], bool)
        for (first_x, first_y), (side_x, side_y) in zip(self.corners, self._sides, strict=True):
            x, y = points[..., 0] - first_x, points[..., 1] - first_y
            share = ((x * side_x + y * side_y) / (side_x**2 + side_y**2)).clip(0, 1)
            squares = np.minimum(squares, (x - share * side_x) ** 2 + (y - share * side_y) ** 2)
            inside ^= ((y < 0) != (y < side_y)) & ((x * side_y - y * side_x) * side_y < 0)
        return np.where(inside, -1, 1) * np.sqrt(squares)

    def outline(self, spacing: float) -> np.ndarray:
        """Points all round a polygon."""
        shares = [np.arange(0, 1, 1 / np.ceil(length / spacing))[:, None] for length in length_of(self._sides)]
        return np.concatenate([self.corners[side] + share * self._sides[side] for side, share in enumerate(shares)])

    @cached_property
    def discs(self) -> tuple[np.ndarray, np.ndarray]:
        """Centres and radii of a few that together cover it. The agent feels obstacles through them."""
        if not len(self.corners):
            return np.zeros((1, 2)), np.array([self.outer])
        xs, ys = np.linspace(self.corners.min(0), self.corners.max(0), 41).T
        centres = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
        radii = -self.gap(centres)
        centres, radii = centres[radii > 0], radii[radii > 0]
        misses = length_of(centres[:, None] - self.outline(self.outer / 20)) - radii[:, None]
        chosen = [int(np.argmax(radii.round(6) - 1e-3 * length_of(centres)))]
        while len(chosen) < COVERING_DISCS:
            chosen.append(int((np.minimum(misses, misses[chosen].min(0)) ** 4).sum(1).round(14).argmin()))
        return centres[chosen], radii[chosen] + misses[chosen].min(0).max() / 2

    @cached_property
    def _sides(self) -> np.ndarray:
        return np.roll(self.corners, -1, 0) - self.corners
