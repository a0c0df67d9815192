"""What the robot has seen that is not on its map. Scans mark it, and clear it when they see through it."""

from collections import deque

import numpy as np

from subgoal.navigation.chart import Chart
from subgoal.navigation.movers import Movers
from subgoal.navigation.shape import length_of
from subgoal.navigation.sight import Sight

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
TRAIL_STEP = 0.25
TRAIL_SECONDS = 30.0


def thinned_points(points: np.ndarray, grain: float = GRAIN) -> np.ndarray:
    """The numbers of the first point in each square."""
    squares = np.floor(points / grain).astype(np.int64)
    return np.unique((squares[:, 0] << 32) + squares[:, 1], return_index=True)[1]


class Memory:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.marks = np.zeros((0, 2))
        self.corners = np.zeros((0, 2))
        """Of the map's walls, that hide something from the latest scan."""
        self.movers = Movers()
        self._marked_at = np.zeros(0)
        self._hits = np.zeros((0, 2))
        self._recent: deque[Sight] = deque()
        self._trail: deque[Sight] = deque(maxlen=6)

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
        self._recent.append(sight)
        if not self._trail or length_of(self._trail[-1].laser - sight.laser) > TRAIL_STEP:
            self._trail.append(sight)

    def forget(self, before: float) -> None:
        self._keep(self._marked_at >= before)

    def near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Points on all that the robot knows of, in a square about a place."""
        seen = np.concatenate([self._hits, self.marks])
        seen = seen[(abs(seen - place) <= distance).all(1)]
        return np.concatenate([seen[thinned_points(seen)], self.chart.walls_near(place, distance)])

    def hits_near(self, place: np.ndarray, distance: float) -> np.ndarray:
        """Every one of the latest scan's. Thinning may lose the tip of a corner."""
        return self._hits[length_of(self._hits - place) <= distance]

    def seen_free(self, places: np.ndarray, now: float) -> np.ndarray:
        """By the latest scan, or by one from the way that the robot came."""
        free = np.zeros(places.shape[:-1], bool)
        for sight in (self._recent[-1], *reversed(self._trail)):
            if not free.all() and now - sight.time <= TRAIL_SECONDS:
                free |= sight.slack(places) >= 0
        return free

    def _mark(self, sight: Sight, hits: np.ndarray) -> None:
        in_range = length_of(self.marks - sight.laser[:2]) <= sight.sharp
        self._keep(~in_range | (sight.slack(self.marks) < -REPLACED_WITHIN))
        self.marks = np.concatenate([hits, self.marks])
        self._marked_at = np.append(np.full(len(hits), sight.time), self._marked_at)
        self._keep(thinned_points(self.marks))

    def _keep(self, which: np.ndarray) -> None:
        self.marks = self.marks[which]
        self._marked_at = self._marked_at[which]
