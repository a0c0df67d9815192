"""A user's start and goal, and the navigator's plan between them."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.plans import Plan, PlanStatus
from ..core.space import numbers
from ..errors import InputError
from .graph import ChartGraph
from .routes import NO_MARKS, Course, find_route
from .shape import AIM, length_of
from .steering import Steering


def goal_of(values: ArrayLike, name: str = "goal") -> np.ndarray:
    if np.size(np.array(values, object)) not in (2, 3):
        raise InputError(f"the {name} must be x y heading, or x y, not {values!r}")
    return numbers(name, values, np.size(np.array(values, object)))


def plan_on(graph: ChartGraph, steering: Steering, start: np.ndarray, goal: np.ndarray) -> Plan:
    """On the map alone, between inner positions. A plan has one layer, and its cost is in periods."""
    chart, settings = graph.chart, steering.settings

    def failed(status: PlanStatus) -> Plan:
        return Plan(status, NO_MARKS, np.zeros(0, int), np.inf)

    first, last = chart.fitting(start, chart.pitch), chart.fitting(goal, settings.tolerance * AIM / 2)
    if first is None or not chart.clear(start[None]):
        return failed("start_in_wall")
    if last is None:
        return failed("goal_in_wall")
    if (found := find_route(graph, NO_MARKS, first, last)) is None:
        return failed("no_route")
    corners = np.concatenate([[start], found.corners[1:]])
    ways = np.diff(corners, axis=0)
    bends = abs(ways[:-1, 0] * ways[1:, 1] - ways[:-1, 1] * ways[1:, 0]) > 1e-9
    corners = corners[np.concatenate([[True], bends | (length_of(ways[:-1]) < 1e-5), [True]])]
    clear = chart.clear(Course.through(corners, chart.pitch / 2, 0).points)
    depths = np.pad(np.ones(len(corners) - 2, int), 1)
    return Plan("ok" if clear else "crosses_wall", corners, depths, found.cost / (settings.speed * settings.period))
