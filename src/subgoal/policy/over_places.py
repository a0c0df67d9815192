"""Waypoints from a planner over places. One search gives every node its next, so a robot looks up where it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..core.rows import take
from ..core.values import Observation
from ..core.world import World
from ..planning.places.planner import LEAST_PROGRESS, NEAR_ENOUGH, Journey, PlacePlanner, leg_of, remoteness
from .follower import MOST_MISSES
from .route import Route

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

HOLD = 4
"""Steps at full speed for which a robot keeps to a waypoint that it gets no nearer to."""


class OverPlaces:
    same_goal = 0.5
    tries_straight = True

    def __init__(self, world: World, settings: SubtaskSettings, planner: PlacePlanner, robots: int) -> None:
        self.world = world
        self.planner = planner
        self.route = Route.empty(robots, planner.world.space.size)
        self.route.patience[:] = settings.patience
        self.left = np.zeros(robots)
        self._journeys = dict[int, Journey]()
        self._leg = np.zeros((robots, 2), int)  # its node and the next
        self._least = np.full(robots, np.inf)  # remoteness, so far
        self._at_turn = np.full(robots, np.inf)  # the cost to go, where it took its waypoint
        self._nearest = np.full(robots, np.inf)  # to its waypoint, so far
        self._idle = np.zeros(robots, int)  # steps since then

    def distance(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        return self.world.space.distance(seen.pose, seen.goal)

    def set_out(self, robot: int, seen: Observation, misses: int) -> None:
        missed = self._journeys[robot].missed + leg_of(*self._leg[robot]) if misses else []
        radius = NEAR_ENOUGH * self.world.tolerance
        self._journeys[robot] = self.planner.journey(seen.goal[robot].copy(), missed[-2 * MOST_MISSES :], radius)
        self._at_turn[robot] = self._nearest[robot] = self._least[robot] = np.inf
        self.advance(np.array([robot]), seen)

    def advance(self, robots: np.ndarray, seen: Observation) -> None:
        planner, seen = self.planner, take(seen, robots)
        journeys = [self._journeys[robot] for robot in robots.tolist()]
        places = planner.graph.placing.place(seen.pose, seen.senses)
        onward = map(planner.onward, journeys, places, planner.atlas.node(places).tolist())
        nodes, following, left = map(np.array, zip(*onward, strict=True))
        self._leg[robots] = np.stack([nodes, following], 1)
        last = np.array([node in journey.ends for node, journey in zip(following.tolist(), journeys, strict=True)])
        free = ~self._holds_on(robots, places, left)
        turning = robots[free]
        self.route.waypoint[turning] = planner.waypoints(seen.goal, places, following, last)[free]
        self._at_turn[turning] = left[free]
        self._nearest[turning] = planner.world.space.distance(places[free], self.route.waypoint[turning])
        self._idle[turning] = 0
        distance = self.world.space.distance(seen.pose, seen.goal)
        self.left[robots] = self.world.pace * (distance if planner.mode == "none" else left)
        remote = remoteness(left, distance)
        better = remote < self._least[robots] - LEAST_PROGRESS
        self._least[robots[better]] = remote[better]
        self.route.clock[robots[better]] = 0

    def _holds_on(self, robots: np.ndarray, places: np.ndarray, left: np.ndarray) -> np.ndarray:
        """A leg may pass through a node whose own way is far dearer. To turn off there would lead round in a circle."""
        distance = self.planner.world.space.distance(places, self.route.waypoint[robots])
        self._idle[robots] = np.where(distance < self._nearest[robots], 0, self._idle[robots] + 1)
        self._nearest[robots] = np.minimum(distance, self._nearest[robots])
        dearer = (self._at_turn[robots] > 0) & (self._at_turn[robots] < left - self.planner.settings.reach)
        return dearer & (self._idle[robots] < HOLD * self.world.pace)
