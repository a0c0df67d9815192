"""Waypoints from a planner that makes whole plans. A robot keeps its plan until it runs out of time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..core.plans import Planner
from ..core.values import Observation
from ..core.world import World
from .follower import MOST_MISSES
from .route import Route

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings


class AlongPlans:
    same_goal = 0.01
    tries_straight = True

    def __init__(self, world: World, settings: SubtaskSettings, planner: Planner, robots: int) -> None:
        self.world = world
        self.settings = settings
        self.planner = planner
        self.route = Route.empty(robots, world.space.size)
        self.left = np.zeros(robots)
        self._missed: list[list[np.ndarray]] = [[] for _ in range(robots)]

    def distance(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        return self.world.space.distance(seen.pose, seen.goal)

    def set_out(self, robot: int, seen: Observation, misses: int) -> None:
        space, pose, goal = self.world.space, seen.pose[robot], seen.goal[robot]
        missed = [*self._missed[robot], np.stack([pose, self.route.waypoint[robot]])]
        self._missed[robot] = missed[-min(misses, MOST_MISSES) :] if misses else []
        self._aim_at_the_goal(robot, seen)
        self.left[robot] = 0
        if space.distance(pose, goal) > self.world.tolerance:
            plan = self.planner(pose, goal, np.array(self._missed[robot], np.float32).reshape(-1, 2, space.size))
            self.left[robot] = plan.cost
            if len(plan.waypoints):
                self.route.follow(robot, plan.waypoints[1:], self.settings.patience)

    def advance(self, robots: np.ndarray, seen: Observation) -> None:
        route = self.route
        reached, late = route.outcome(self.world, self.settings, seen.pose)
        arrived = self.world.space.distance(seen.pose, seen.goal) <= self.world.tolerance
        self.left[arrived] = 0
        for robot in robots[(reached | arrived | late & (not self.settings.replan))[robots]].tolist():
            if arrived[robot]:
                self._aim_at_the_goal(robot, seen)
            elif len(route.ahead[robot]):
                route.advance(robot)

    def _aim_at_the_goal(self, robot: int, seen: Observation) -> None:
        goal = self.world.space.completed(seen.goal[robot], seen.pose[robot])
        self.route.follow(robot, goal[None], self.settings.patience)
