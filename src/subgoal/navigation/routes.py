"""Finds the cheapest route on the map and past what the robot has seen, and says where along one the robot is."""

from typing import NamedTuple

import numpy as np

from ..core.shapes import Numbers, Points, Scalar
from ..core.space import namespace
from .chart import BARRED
from .graph import SHARES, ChartGraph
from .shape import least_distances, length_of

NO_MARKS = np.zeros((0, 2))
SMOOTHING = 3
"""Passes that take the lattice's kinks out of a route."""


class Course(NamedTuple):
    """A route as evenly spaced points. The last is the goal, and may repeat."""

    points: Points
    spacing: Scalar
    length: Scalar

    @classmethod
    def through(cls, corners: np.ndarray, spacing: float, smoothing: int = SMOOTHING) -> "Course":
        along = np.append(0, np.cumsum(length_of(np.diff(corners, axis=0))))
        marks = np.linspace(0, along[-1], 2 + int(along[-1] / spacing))
        points = np.stack([np.interp(marks, along, axis) for axis in corners.T], -1)
        for _ in range(smoothing):
            points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
        return cls(points, marks[1], marks[-1])

    def at(self, along: Numbers) -> Points:
        xp = namespace(along)
        number = xp.clip(along, 0, self.length) / self.spacing
        before = xp.minimum(xp.floor(number), len(self.points) - 2)
        first, second = (self.points[before.astype(xp.int32) + step] for step in (0, 1))
        return first + (number - before)[..., None] * (second - first)

    def advanced(self, along: Numbers, place: Points, stride: float) -> Numbers:
        """How far along the robot is now, if it has moved by no more than about a stride."""
        xp = namespace(place)
        tries = along + stride * np.linspace(-0.5, 2, 6, dtype=np.float32)
        along = tries[length_of(self.at(tries) - place).argmin()]
        behind, here, ahead = self.at(along + stride * np.array([-0.5, 0, 0.5], np.float32))
        further = ((place - here) * (ahead - behind)).sum() / length_of(ahead - behind)
        return xp.clip(along + xp.clip(further, -stride, stride), 0, self.length)


class Found(NamedTuple):
    corners: np.ndarray
    """From start to goal."""
    cost: float
    """In metres at full speed."""
    open_for: float
    """How far along it something bars the way."""


def room_among(graph: ChartGraph, marks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The distance to a wall or a mark, up to that beyond which no price falls."""
    chart = graph.chart
    room = chart.room(places)
    reach = chart.reach * chart.pitch
    for first in range(0, len(places) if len(marks) else 0, 256):
        part = places[first : first + 256]
        near = ((marks >= part.min(0) - reach) & (marks <= part.max(0) + reach)).all(1)
        room[first : first + 256] = np.minimum(room[first : first + 256], least_distances(part, marks[near]))
    return room


def links(graph: ChartGraph, marks: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes about a place where the robot fits, and the cost of the straight way to each."""
    chart = graph.chart
    nodes = graph.around(place)
    way = graph.places(nodes) - place
    passed = place + SHARES[:, None, None] * way
    room = room_among(graph, marks, passed.reshape(-1, 2)).reshape(len(SHARES), -1)
    room += max(chart.half_width - room[0, 0], 0) * (1 - SHARES[:, None])  # it is no dearer for starting cramped
    walled = (chart.room(passed) < chart.half_width - chart.pitch).any(0)
    return nodes, np.where(walled, np.inf, chart.price(room).mean(0) * length_of(way))


def find_route(graph: ChartGraph, marks: np.ndarray, start: np.ndarray, goal: np.ndarray) -> Found | None:
    """None if the map itself has no way. The graph must hold the marks."""
    first = links(graph, marks, start)
    return route_down(graph, graph.spread(*links(graph, marks, goal), first), first, start, goal)


def route_down(
    graph: ChartGraph, to_go: np.ndarray, first: tuple[np.ndarray, np.ndarray], start: np.ndarray, goal: np.ndarray
) -> Found | None:
    offers = to_go[first[0]] + first[1]
    if not np.isfinite(offers).any():
        return None
    nodes = graph.descend(to_go, first[0][offers.argmin()])
    corners = np.concatenate([[start], graph.places(nodes), [goal]])
    costs = -np.diff([offers.min(), *to_go[nodes], 0])
    lengths = length_of(np.diff(corners, axis=0))
    barred = costs > lengths * BARRED / (1 + len(SHARES)) + 1e-3
    return Found(
        corners, float(costs[~barred].sum()), float(lengths[: barred.argmax()].sum()) if barred.any() else np.inf
    )
