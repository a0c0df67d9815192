"""Keeps a route to the goal. It plans again when what the robot sees makes that dearer, or may open another."""

import numpy as np

from .graph import ChartGraph
from .routes import NO_MARKS, Course, find_route, room_among
from .shape import length_of, seen_from, thinned_points
from .steering import Steering

DEARER = 0.25
"""In metres at full speed, a rise in the route's cost that is worth a search, and what a new route must save."""
LOOK_AGAIN = 1.0
"""Seconds between looks for marks that have gone."""
GONE = 0.15
"""In metres, how far a mark's place must be from anything for it to count as gone."""
WATCHED_METRES = 9.0
"""Of the route, beyond which no scan can have changed it."""


class Guide:
    def __init__(self, steering: Steering, graph: ChartGraph) -> None:
        self.steering = steering
        self._graph = self._mapped = graph
        self.restart(np.full(2, np.inf))

    def restart(self, goal: np.ndarray) -> None:
        self.goal = goal
        self.course: Course | None = None
        self.along = 0.0
        self.open_for = np.inf
        """How far along the route something bars it. The map then has no other way."""
        self._tolls = NO_MARKS
        self._marks = NO_MARKS
        self._prices = np.zeros(0)
        self._looked_at = -np.inf
        self._planned_from = np.full(2, np.inf)

    def follow(self, pose: np.ndarray, start: np.ndarray, marks: np.ndarray, now: float) -> Course | None:
        """`start` is the nearest place to the pose at which the robot fits."""
        if self.course is None:
            if length_of(start - self._planned_from) > self.steering.far:
                self._plan(pose, start, marks, now)
            return self.course
        self.along = float(self.course.advanced(np.array(self.along), pose[:2], self.steering.stride))
        if length_of(self.course.at(np.array(self.along)) - pose[:2]) > 0.6 * self.steering.far:
            self.course = None
            self._plan(pose, start, marks, now)
        elif not np.array_equal(marks, self._marks) and (self._dearer(marks) or self._opened(marks, now)):
            self._plan(pose, start, marks, now)
        return self.course

    def give_up_here(self, marks: np.ndarray) -> None:
        """Makes the tightest place just ahead dearer, so that another way is tried if there is one."""
        if self.course:
            ahead = self.course.at(self.along + np.linspace(0.5, 3, 6) * self.steering.shape.outer)
            self._tolls = np.concatenate([self._tolls, [ahead[room_among(self._graph, marks, ahead).argmin()]]])
        self.course = None
        self._planned_from = np.full(2, np.inf)

    def _opened(self, marks: np.ndarray, now: float) -> bool:
        """Whether something has gone since the last search."""
        if now - self._looked_at < LOOK_AGAIN:
            return False
        self._looked_at = now
        then = self._marks[thinned_points(self._marks, GONE)]
        return bool((room_among(self._graph, marks, then) > GONE).any())

    def _dearer(self, marks: np.ndarray) -> bool:
        assert self.course
        first = int(self.along / self.course.spacing)
        part = slice(first, int(min(self.along + WATCHED_METRES, self.open_for) / self.course.spacing))
        rises = self._priced(self.course.points[part], marks) - self._prices[part]
        return bool(rises.clip(0).sum() * self.course.spacing > 2 * DEARER)

    def _plan(self, pose: np.ndarray, start: np.ndarray, marks: np.ndarray, now: float) -> None:
        self._looked_at = now
        self._planned_from = start
        self._marks = marks
        if self._graph is self._mapped and (len(marks) or len(self._tolls)):
            self._graph = self._mapped.copied()
        self._graph.mark(marks, self._tolls)
        if (found := find_route(self._graph, marks, start, self.goal)) is None:
            self.course = None
            return
        course = Course.through(found.corners, self.steering.spacing)
        prices = self._priced(course.points, marks)
        if self.course and self.open_for == found.open_for == np.inf:
            self._prices = self._priced(self.course.points, marks)
            if self._cost(self.course, self._prices, self.along, pose) < self._cost(course, prices, 0, pose) + DEARER:
                return
        self.course = course
        self.along = 0.0
        self.open_for = found.open_for
        self._prices = prices

    def _priced(self, places: np.ndarray, marks: np.ndarray) -> np.ndarray:
        return self._graph.chart.price(room_among(self._graph, marks, places))

    def _cost(self, course: Course, prices: np.ndarray, along: float, pose: np.ndarray) -> float:
        """With the time that turning to it takes."""
        settings = self.steering.settings
        x, y = seen_from(pose, course.at(np.array(along + self.steering.far / 2)))
        turning = abs(np.arctan2(y, x)) / settings.turn_rate * settings.speed
        return float(_beyond(prices, along / course.spacing) * course.spacing + turning)


def _beyond(prices: np.ndarray, number: float) -> float:
    """Their sum from a point on, which may lie between two."""
    return float(prices[int(number) :].sum() - number % 1 * prices[int(number)])
