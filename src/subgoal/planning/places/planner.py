"""Plans over places, and finds a robot's next waypoint from wherever it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.plans import Mode, Plan
from ...core.space import Space
from ...core.world import World
from ..graph import ARRIVED, NO_WAY, Way, route_from
from ..network import Estimates
from ..tree import regrow
from .graph import Atlas, PlaceGraph
from .placing import SLOTS
from .ways import PlaceNetwork, Router, SearchRouter, TreeRouter

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

NEAR_ENOUGH = 0.85
"""The share of the tolerance within which a way may end."""
NEAR = 6
"""Nodes that a robot on new ground tries, nearest first."""
LEAST_PROGRESS = 0.2
"""In steps, the fall in a robot's `remoteness` that counts as progress."""


class PlaceWeights(NamedTuple):
    network: PlaceNetwork
    graph: PlaceGraph

    @classmethod
    def init(cls, settings: LandmarkPlannerSettings, space: Space, rng: np.random.Generator) -> PlaceWeights:
        return cls(PlaceNetwork.init(settings, space, rng), PlaceGraph.empty(space))


@dataclass(eq=False)
class Journey:
    """One robot's way to one goal."""

    goal: np.ndarray
    """A pose, or a whole place."""
    nodes: np.ndarray
    way: Way | None
    missed: list[int]

    @cached_property
    def ends(self) -> set[int]:
        return set(self.nodes.tolist())


def leg_of(node: int, following: int) -> list[int]:
    return [] if following == NO_WAY else [node] if following == ARRIVED else [node, following]


def remoteness(left: np.ndarray | float, distance: np.ndarray | float) -> np.ndarray:
    """What a robot must lessen: the cost that is left, or with no way its distance. At the last node it is least."""
    return np.where((left > 0) & (left < np.inf), left, distance - 1e6 * (left == 0))


class PlacePlanner:
    def __init__(self, settings: LandmarkPlannerSettings, world: World, weights: PlaceWeights, mode: Mode) -> None:
        """`world` is one of places."""
        self.settings, self.world, self.graph, self.mode = settings, world, weights.graph, mode
        self.atlas = Atlas(world.space, self.graph)
        self.router: Router = SearchRouter(self.graph, settings.surcharge)
        if mode == "policy":
            estimates = Estimates(
                weights.network.net(weights.network.features(world.space, self.graph)), settings.groups
            )
            self.router = TreeRouter(
                settings, world.space, self.graph.places, estimates, self.graph.placing, len(self.graph.keys)
            )

    def journey(self, goal: np.ndarray, missed: Sequence[int] = (), radius: float = 0.0) -> Journey:
        """With a radius, it may end wherever a robot can get that near, unless it has tried there in vain."""
        if self.mode == "none" or not len(self.graph.keys):
            return Journey(goal, np.zeros(0, int), None, [])
        whole = len(goal) == self.world.space.size
        nodes = self.atlas.near(goal, 1)[:1] if whole else self.atlas.goal_nodes(goal)[0]
        if radius:
            nodes = np.union1d(nodes, np.setdiff1d(self.atlas.within(goal, radius), missed)).astype(int)
        return Journey(goal, nodes, self.router(nodes, missed), list(missed))

    def onward(self, journey: Journey, place: np.ndarray, node: int) -> tuple[int, int, float]:
        """The node that a robot counts as at, the next one or `ARRIVED` or `NO_WAY`, and the cost that is left."""
        if journey.way is None:
            return node, NO_WAY, np.inf
        following, left = journey.way(node) if node >= 0 else (NO_WAY, np.inf)
        for other in self.atlas.near(place, NEAR) if following == NO_WAY else ():
            node, (following, left) = other, journey.way(other)
            if following != NO_WAY:
                break
        return node, following, left if following >= 0 else 0.0 if following == ARRIVED else np.inf

    def waypoints(self, goals: np.ndarray, places: np.ndarray, following: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For robots whose next node may be the last. Without a way, one aims straight at its goal."""
        waypoints = places.copy()
        waypoints[following >= 0] = self.graph.places[following[following >= 0]]
        return np.where((last | (following < 0))[:, None], self.world.space.completed(goals, waypoints), waypoints)

    def aim(self, journey: Journey, place: np.ndarray, node: int) -> tuple[np.ndarray, float]:
        """For one robot: a waypoint, and the cost that is left."""
        _, following, left = self.onward(journey, place, node)
        last = np.array([following in journey.ends])
        return self.waypoints(journey.goal[None], place[None], np.array([following]), last)[0], left

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """From a whole place, or from a pose in the mode in which episodes usually begin. The waypoints are places."""
        space, graph = self.world.space, self.graph
        first = self.first_node(start) if len(graph.keys) else -1
        start = np.append(start, graph.usual_start)[: space.size].astype(np.float32)
        journey = self.journey(goal)
        if journey.way is None:
            ends = np.stack([start, space.completed(goal, start)])
            return Plan("guess", ends, np.zeros(2, int), float(self.world.pace * space.distance(*ends)))
        if journey.way(first)[0] == NO_WAY:  # it is enough to come within the tolerance, as a robot would
            journey = self.journey(goal, (), NEAR_ENOUGH * self.world.tolerance)
        assert journey.way
        route, following = route_from(first, journey.way)
        if following == NO_WAY:
            return Plan.failed("no_route", space)
        edges = graph.edges(np.array(route))
        at_start, visited = self.atlas.goal_nodes(start[: len(goal)])
        known = visited and first in at_start and self.atlas.goal_nodes(goal)[1]
        travelled = known and following == ARRIVED and (edges >= 0).all() and graph.was_travelled(edges).all()
        waypoints = np.concatenate([[start], graph.places[route[1:-1]], [space.completed(goal, start)]])
        lengths = space.distance(waypoints[:-1], waypoints[1:, : len(goal)])
        steps = np.where(edges >= 0, graph.steps[edges], lengths) if len(edges) else lengths
        return Plan("ok" if travelled else "guess", waypoints, regrow(steps), float(self.world.pace * steps.sum()))

    def first_node(self, start: np.ndarray) -> int:
        """For a pose, of the nodes that have it in the usual mode, the one most like a usual start."""
        if len(start) == self.world.space.size:
            return self.atlas.near(start, 1)[0]
        usual = np.append(start, self.graph.usual_start).astype(np.float32)
        nodes = self.atlas.goal_nodes(start)[0]
        unlike = abs(self.graph.places[nodes] - usual)[:, -SLOTS:]
        fits = (unlike[:, self.graph.placing.modes] <= 1).all(1)
        return nodes[fits][unlike[fits].sum(1).argmin()] if fits.any() else self.atlas.near(usual, 1)[0]
