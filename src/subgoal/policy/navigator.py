"""Follows a planner over places. It keeps no plan: it looks up where each robot is, and so needs no planning again."""

from dataclasses import dataclass, replace

import numpy as np

from subgoal.config.parts import SubtaskSettings
from subgoal.core.plans import Control
from subgoal.core.values import Observation
from subgoal.core.world import World
from subgoal.planning.places.planner import Journey, PlacePlanner
from subgoal.policy.follower import MOST_MISSES

HOLD = 4
"""Steps at full speed for which a robot keeps to a waypoint that it gets no nearer to."""


@dataclass
class Leg:
    left: float = np.inf  # the cost to go, where it began
    nearest: float = np.inf  # to its waypoint, so far
    idle: int = 0  # steps since then


class Navigator:
    def __init__(
        self, world: World, settings: SubtaskSettings, planner: PlacePlanner, control: Control, robots: int
    ) -> None:
        self.world, self.settings, self.planner, self.control = world, settings, planner, control
        self.status = np.full(robots, "moving", object)
        self._journeys: list[Journey | None] = [None] * robots
        self._waypoint = np.zeros((robots, planner.world.space.size), np.float32)
        self._space = planner.world.space
        self._legs = [Leg() for _ in range(robots)]
        self._least = np.full(robots, np.inf)
        self._stalled = np.zeros(robots, int)
        self._rng = np.random.default_rng(0)

    def act(self, seen: Observation, active: np.ndarray, ticks: int = 1) -> np.ndarray:
        """It never stops acting. A robot can freeze in one posture, so one that is slow gets noise."""
        space, tolerance = self.world.space, self.world.tolerance
        places = self.planner.graph.placing.place(seen.pose, seen.senses)
        nodes = self.planner.atlas.node(places)
        distance = space.distance(seen.pose, seen.goal)
        self._stalled[active] += ticks
        for robot in np.flatnonzero(active).tolist():
            journey, goal = self._journeys[robot], seen.goal[robot]
            if journey is None or ((journey.goal != goal).any() and space.distance(journey.goal, goal) > tolerance / 2):
                journey = self._set_out(robot, goal.copy(), [])
            waypoint, left, leg = self.planner.aim(replace(journey, goal=goal), places[robot], nodes[robot])
            if not self._holds_on(robot, places[robot], left, ticks):
                self._waypoint[robot] = waypoint
                self._legs[robot] = Leg(left, float(self._space.distance(places[robot], waypoint)))
            left = left if 0 < left < np.inf else distance[robot] - 1e6 * (left == 0)
            if left < self._least[robot] - 0.2 or distance[robot] <= tolerance:
                self._least[robot] = left
                self._stalled[robot] = 0
            elif self._stalled[robot] >= self.settings.patience:
                self._set_out(robot, journey.goal, (journey.missed + leg)[-2 * MOST_MISSES :])
            stuck = len(journey.missed) >= 2 * MOST_MISSES
            self.status[robot] = "arrived" if distance[robot] <= tolerance else "stuck" if stuck else "moving"
        noise = self._rng.standard_normal((len(active), self.world.actions), np.float32)
        slow = 2 * self._stalled > self.settings.patience
        return self.control(seen, self._waypoint, np.where(slow[:, None], noise, 0))

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        for robot in robots:
            self._journeys[robot] = None

    def _holds_on(self, robot: int, place: np.ndarray, left: float, ticks: int) -> bool:
        """A leg may pass through a node whose own way is far dearer. To turn off there would lead round in a circle."""
        leg = self._legs[robot]
        distance = float(self._space.distance(place, self._waypoint[robot]))
        leg.idle = 0 if distance < leg.nearest else leg.idle + ticks
        leg.nearest = min(distance, leg.nearest)
        return 0 < leg.left < left - self.planner.settings.reach and leg.idle < HOLD * self.world.pace

    def _set_out(self, robot: int, goal: np.ndarray, missed: list[int]) -> Journey:
        journey = self._journeys[robot] = self.planner.journey(goal, missed, 0.85 * self.world.tolerance)
        self._legs[robot] = Leg()
        self._least[robot] = np.inf
        self._stalled[robot] = 0
        return journey
