"""What the robot has seen that is not on its map. Scans mark it, and clear it when they see through it."""

from collections import deque
from dataclasses import replace

import numpy as np

from .chart import Chart
from .movers import APART, Movers
from .shape import least_distances, length_of, thinned_points
from .sight import Sight

EXPLAINED = 0.12
"""In metres. A hit so near to a wall of the map is that wall, seen from a pose that is a little off."""
GRAIN = 0.03
"""Marks are thinned to one in each square of this side."""
REPLACED_WITHIN = 0.05
"""A mark that lies no further behind a new hit gives way to it."""
LOOK_BACK = 1.0
"""Seconds of scans that a new one is compared with."""
SHARP_ENOUGH = 4.0
"""A scan that places things no further off than this is too coarse to tell what moves."""


class Memory:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.marks = np.zeros((0, 2))
        self.corners = np.zeros((0, 2))
        """Of the map's walls, that hide something from the latest scan."""
        self.stirring = np.zeros((0, 2))
        """The latest hits on things that have moved lately, and so may come on."""
        self.movers = Movers()
        self._marked_at = np.zeros(0)
        self._hits = np.zeros((0, 2))
        self._recent: deque[Sight] = deque()

    def see(self, sight: Sight) -> None:
        while len(self._recent) > 1 and sight.time - self._recent[0].time > LOOK_BACK + 1e-6:
            self._recent.popleft()
        self._hits = hits = sight.hits[length_of(sight.hits - sight.laser[:2]) <= sight.sharp]
        self.corners = sight.edges[self.chart.room(sight.edges) <= EXPLAINED]
        hits = hits[self.chart.room(hits) > EXPLAINED]
        ages = {0, 2 * len(self._recent) // 3} if self._recent and sight.sharp >= SHARP_ENOUGH else ()
        earlier = [self._recent[age] for age in ages]
        if len(hits) or len(self.marks) or self.movers.tracks:
            self._mark(sight, hits[~self.movers.follow(sight, earlier, hits)])
        self.stirring = hits[least_distances(hits, self.movers.stirs[:, :2]) < APART]
        self._recent.append(sight)

    def forget(self, before: float) -> None:
        self._keep(self._marked_at >= before)

    def near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Points on all that the robot knows of, in a square about a place."""
        seen = np.concatenate([self._hits, self.marks])
        seen = seen[(abs(seen - place) <= distance).all(1)]
        return np.concatenate([seen[thinned_points(seen, GRAIN)], self.chart.walls_near(place, distance)])

    def hits_near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Every one of the latest scan's. Thinning may lose the tip of a corner."""
        return self._hits[length_of(self._hits - place) <= distance]

    def seen_free(self, places: np.ndarray, lately: bool) -> np.ndarray:
        """By the latest scan, or `lately` by any of the last second. Someone may be where older ones saw nothing."""
        free = np.zeros(places.shape[:-1], bool)
        for sight in reversed(self._recent) if lately else [self._recent[-1]]:
            if not free.all():
                free |= sight.slack(places) >= 0
        return free

    def on(self, chart: Chart) -> "Memory":
        """On a newer map of the same place, whose corner may lie elsewhere. What that map explains is no mark."""

        def moved(poses: np.ndarray) -> np.ndarray:
            return chart.map.inward(self.chart.map.outward(poses.copy()))

        memory = Memory(chart)
        memory.marks, memory._marked_at = moved(self.marks), self._marked_at
        memory._keep(chart.room(memory.marks) > EXPLAINED)
        memory._hits = moved(self._hits)
        memory._recent.extend(sight._replace(laser=moved(sight.laser)) for sight in self._recent)
        memory.movers.stirs = np.column_stack([moved(self.movers.stirs[:, :2]), self.movers.stirs[:, 2]])
        for track in self.movers.tracks:
            place, ahead = moved(np.array([track.place, track.place + track.velocity]))
            memory.movers.tracks.append(replace(track, place=place, velocity=ahead - place))
        return memory

    def _mark(self, sight: Sight, hits: np.ndarray) -> None:
        in_range = length_of(self.marks - sight.laser[:2]) <= sight.sharp
        self._keep(~in_range | (sight.slack(self.marks) < -REPLACED_WITHIN))
        self.marks = np.concatenate([hits, self.marks])
        self._marked_at = np.append(np.full(len(hits), sight.time), self._marked_at)
        self._keep(thinned_points(self.marks, GRAIN))

    def _keep(self, which: np.ndarray) -> None:
        self.marks = self.marks[which]
        self._marked_at = self._marked_at[which]
