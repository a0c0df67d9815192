"""Follows what moves, such as people. A thing is known to move if it stands where the laser has just seen nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .shape import least_distances, length_of, thinned_points
from .sight import Sight

INTRUSION = 0.1
"""In metres, how far within free space a hit must lie."""
CROSS = 0.05 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
"""About a hit, what must all have been free. A beam that grazed an edge then proves nothing."""
APART = 0.3
"""Hits that are further from each other than this are of two things."""
WIDEST = 1.2
LEAP_OF_A_TRACK = 0.6
SLOWEST = 0.12
"""In m/s."""
SETTLING_SECONDS = 0.35
"""Over which a velocity is averaged."""
UNSEEN_SECONDS = 0.8
PATIENCE_SECONDS = 4.0
"""For which a thing that has stopped is waited for. Then it is an obstacle like any other."""
WARY_SECONDS = 60.0
"""For which it may still set off again, and is given room."""


@dataclass
class Track:
    place: np.ndarray
    radius: float
    velocity: np.ndarray
    first_seen: float
    last_seen: float
    last_moved: float


class Movers:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.stirs = np.zeros((0, 3))
        """x, y and time of where something has lately come into free space, be it followed as a track or not."""

    def follow(self, sight: Sight, earlier: Sequence[Sight], hits: np.ndarray) -> np.ndarray:
        """Takes the hits that the map does not explain, and marks those that are of movers."""
        now = sight.time
        self.tracks = [track for track in self.tracks if now - track.last_seen <= UNSEEN_SECONDS]
        self.tracks = [track for track in self.tracks if now - track.last_moved <= PATIENCE_SECONDS]
        intruding = np.zeros(len(hits), bool)
        for then in earlier:
            suspects = np.flatnonzero(then.slack(hits) > INTRUSION)
            intruding[suspects] |= (then.slack(hits[suspects, None] + CROSS) > 0).all(1)
        self._note_stirs(hits, intruding, now)
        expected = self.at(now)[:, :2]
        moving = np.zeros(len(hits), bool)
        wanted = intruding | (least_distances(hits, expected) < LEAP_OF_A_TRACK)
        things = np.append(0, np.cumsum(length_of(np.diff(hits, axis=0)) > APART))[: len(hits)]
        if len(hits) and length_of(hits[0] - hits[-1]) <= APART:
            things[things == things[-1]] = 0
        for thing in np.unique(things[wanted]):
            own = things == thing
            moving[own] = self._note(hits[own], sight, intruding[own].mean() > 0.2, expected)
        return moving

    def at(self, time: float) -> np.ndarray:
        """For each, x, y, its velocity and its radius."""
        rows = [
            [*(track.place + (time - track.last_seen) * track.velocity), *track.velocity, track.radius]
            for track in self.tracks
        ]
        return np.array(rows).reshape(-1, 5)

    def _note_stirs(self, hits: np.ndarray, intruding: np.ndarray, now: float) -> None:
        """One is kept for as long as something stands there, up to a limit."""
        ages = now - self.stirs[:, 2]
        kept = (ages <= UNSEEN_SECONDS) | ((ages <= WARY_SECONDS) & (least_distances(self.stirs[:, :2], hits) < APART))
        stirs = np.concatenate([np.pad(hits[intruding], ((0, 0), (0, 1)), constant_values=now), self.stirs[kept]])
        self.stirs = stirs[thinned_points(stirs[:, :2], INTRUSION)]

    def _note(self, hits: np.ndarray, sight: Sight, intrudes: bool, expected: np.ndarray) -> bool:
        middle = hits.mean(0)
        radius = float(length_of(hits - middle).max())
        if 2 * radius > WIDEST:
            return False
        radius = max(radius, 0.08)
        outwards = middle - sight.laser[:2]
        place = middle + 0.85 * radius * outwards / length_of(outwards)  # the laser sees only its near side
        misses = length_of(expected - place)
        if not (misses < LEAP_OF_A_TRACK).any():
            if intrudes:
                self.tracks.append(Track(place, radius, np.zeros(2), sight.time, sight.time, sight.time))
            return intrudes
        track = self.tracks[misses.argmin()]
        if (seconds := sight.time - track.last_seen) > 0:
            weight = seconds / min(seconds + SETTLING_SECONDS, sight.time - track.first_seen)
            track.velocity = track.velocity + weight * ((place - track.place) / seconds - track.velocity)
            track.place = place
            track.radius += weight * (radius - track.radius)
            track.last_seen = sight.time
            if intrudes and length_of(track.velocity) > SLOWEST:
                track.last_moved = sight.time
        return True
