"""Follows a planner over places. It keeps no plan: it looks up where each robot is, and so needs no planning again."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..core.plans import Control
from ..core.rows import take
from ..core.values import Observation
from ..core.world import World
from ..planning.places.planner import NEAR_ENOUGH, Journey, PlacePlanner, leg_of
from ..planning.places.ways import NO_WAY
from .follower import MOST_MISSES, jitter

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

HOLD = 4
"""Steps at full speed for which a robot keeps to a waypoint that it gets no nearer to."""


class PlaceFollower:
    def __init__(
        self, world: World, settings: SubtaskSettings, planner: PlacePlanner, control: Control, robots: int
    ) -> None:
        self.world, self.settings, self.planner, self.control = world, settings, planner, control
        self.status = np.full(robots, "moving", object)
        self._journeys = dict[int, Journey]()
        self._goals = np.full((robots, world.space.size), np.nan, np.float32)  # of the journeys
        self._waypoint = np.zeros((robots, planner.world.space.size), np.float32)
        self._space = planner.world.space
        self._left = np.full(robots, np.inf)  # the cost to go, where its leg began
        self._nearest = np.full(robots, np.inf)  # to its waypoint, so far
        self._idle = np.zeros(robots, int)  # steps since then
        self._least = np.full(robots, np.inf)
        self._stalled = np.zeros(robots, int)
        self._time_outs = np.zeros(robots, int)  # on the way to this goal
        self._age = np.zeros(robots, int)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """It never stops acting."""
        robots = np.flatnonzero(active)
        if len(robots):
            self._guide(robots, take(seen, robots))
        self._age += active
        slow = 2 * self._stalled > self.settings.patience
        return self.control(seen, self._waypoint, jitter(self.world, self._age, slow))

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        self._age[robots] = 0
        self._goals[robots] = np.nan

    def _guide(self, robots: np.ndarray, seen: Observation) -> None:
        space, tolerance, planner = self.world.space, self.world.tolerance, self.planner
        self._stalled[robots] += 1
        for number in np.flatnonzero(~(space.distance(self._goals[robots], seen.goal) <= tolerance / 2)):
            self._set_out(robots[number], seen.goal[number].copy(), [])
            self._time_outs[robots[number]] = 0
        journeys = [self._journeys[robot] for robot in robots.tolist()]
        places = planner.graph.placing.place(seen.pose, seen.senses)
        onward = map(planner.onward, journeys, places, planner.atlas.node(places).tolist())
        nodes, following, left = map(np.array, zip(*onward, strict=True))
        last = np.array([node in journey.ends for node, journey in zip(following.tolist(), journeys, strict=True)])
        free = ~self._holds_on(robots, places, left)
        turning = robots[free]
        self._waypoint[turning] = planner.waypoints(seen.goal, places, following, last)[free]
        self._left[turning] = left[free]
        self._nearest[turning] = self._space.distance(places[free], self._waypoint[turning])
        self._idle[turning] = 0
        distance = space.distance(seen.pose, seen.goal)
        left = np.where((left > 0) & (left < np.inf), left, distance - 1e6 * (left == 0))
        better = (left < self._least[robots] - 0.2) | (distance <= tolerance)
        self._least[robots[better]] = left[better]
        self._stalled[robots[better]] = 0
        for number in np.flatnonzero(self._stalled[robots] >= self.settings.patience):
            missed = journeys[number].missed + leg_of(nodes[number], following[number])
            self._set_out(robots[number], journeys[number].goal, missed[-2 * MOST_MISSES :])
            self._time_outs[robots[number]] += 1
        no_way = (following == NO_WAY) & (planner.mode != "none") & (self._time_outs[robots] > 0)
        outcomes = [distance <= tolerance, no_way, self._time_outs[robots] >= MOST_MISSES]
        self.status[robots] = np.select(outcomes, ["arrived", "no_route", "stuck"], "moving").tolist()

    def _holds_on(self, robots: np.ndarray, places: np.ndarray, left: np.ndarray) -> np.ndarray:
        """A leg may pass through a node whose own way is far dearer. To turn off there would lead round in a circle."""
        distance = self._space.distance(places, self._waypoint[robots])
        self._idle[robots] = np.where(distance < self._nearest[robots], 0, self._idle[robots] + 1)
        self._nearest[robots] = np.minimum(distance, self._nearest[robots])
        dearer = (self._left[robots] > 0) & (self._left[robots] < left - self.planner.settings.reach)
        return dearer & (self._idle[robots] < HOLD * self.world.pace)

    def _set_out(self, robot: int, goal: np.ndarray, missed: list[int]) -> None:
        self._journeys[int(robot)] = self.planner.journey(goal, missed, NEAR_ENOUGH * self.world.tolerance)
        self._goals[robot] = goal
        self._left[robot] = self._nearest[robot] = self._least[robot] = np.inf
        self._idle[robot] = self._stalled[robot] = 0
