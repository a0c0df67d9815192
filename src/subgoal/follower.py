"""Following plans. Training, evaluation and a loaded policy all use this, and it imports no JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subgoal.config import SubtaskSettings
from subgoal.types import Observation, Planner, World

Status = Literal["moving", "arrived", "no_route", "stuck"]
MOST_MISSES = 12
"""A robot is stuck after this many time-outs with no progress between them."""


@dataclass(eq=False)
class Course:
    """For each of a batch of robots, the waypoint that it aims at and those that follow."""

    waypoint: np.ndarray
    ahead: list[np.ndarray]
    clock: np.ndarray  # steps spent on this sub-task
    patience: np.ndarray  # steps allowed for it

    @classmethod
    def empty(cls, robots: int, size: int) -> "Course":
        ahead = [np.zeros((0, size), np.float32) for _ in range(robots)]
        return cls(np.zeros((robots, size), np.float32), ahead, np.zeros(robots, int), np.zeros(robots, int))

    def follow(self, robot: int, waypoints: np.ndarray, patience: int) -> None:
        self.waypoint[robot], self.ahead[robot] = waypoints[0], waypoints[1:]
        self.clock[robot], self.patience[robot] = 0, patience

    def advance(self, robot: int) -> None:
        self.follow(robot, self.ahead[robot], self.patience[robot])

    def outcome(self, world: World, settings: SubtaskSettings, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who has reached its waypoint, and who has run out of time instead."""
        reached = world.space.distance(pose, self.waypoint) <= settings.arrival * world.tolerance
        return reached, ~reached & (self.clock >= self.patience)


class Follower:
    """Drives a batch of robots to their goals. It plans at the start, after a time-out, and when a goal changes."""

    def __init__(
        self,
        world: World,
        settings: SubtaskSettings,
        planner: Planner,
        actor: Callable[[Observation, np.ndarray], np.ndarray],
        robots: int,
    ) -> None:
        self.world, self.settings, self.planner, self.actor = world, settings, planner, actor
        self.course = Course.empty(robots, world.space.size)
        self.status = np.full(robots, "moving", object)
        self._goal: np.ndarray | None = None
        self._missed: list[list[np.ndarray]] = [[] for _ in range(robots)]
        self._least_cost = np.full(robots, np.inf)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """Actions, which are zero for a robot that is not active or not moving."""
        arrived = self.world.space.distance(seen.pose, seen.goal) <= self.world.tolerance
        new_goal = np.ones_like(active) if self._goal is None else (seen.goal != self._goal).any(-1)
        self._goal = seen.goal.copy()
        for robot in np.flatnonzero(active & ~arrived & (new_goal | (self.status == "arrived"))).tolist():
            self._missed[robot], self._least_cost[robot] = [], np.inf
            self._plan(robot, seen)
        self.status[arrived] = "arrived"
        reached, late = self.course.outcome(self.world, self.settings, seen.pose)
        for robot in np.flatnonzero(active & (self.status == "moving") & (reached | late)).tolist():
            if len(self.course.ahead[robot]) and (reached[robot] or not self.settings.replan):
                self.course.advance(robot)
            elif self.course.clock[robot] >= self.course.patience[robot]:
                self._missed[robot].append(np.stack([seen.pose[robot], self.course.waypoint[robot]]))
                self._plan(robot, seen)
        self.course.clock += 1
        return self.actor(seen, self.course.waypoint) * (active & (self.status == "moving"))[:, None]

    def _plan(self, robot: int, seen: Observation) -> None:
        missed = np.array(self._missed[robot], np.float32).reshape(-1, 2, self.world.space.size)
        plan = self.planner(seen.pose[robot], seen.goal[robot], missed)
        if plan.cost < self._least_cost[robot] - self.settings.patience:
            self._least_cost[robot], self._missed[robot] = plan.cost, self._missed[robot][-1:]
        if not len(plan.waypoints):
            self.status[robot] = "no_route"
        elif len(self._missed[robot]) >= MOST_MISSES:
            self.status[robot] = "stuck"
        else:
            self.status[robot] = "moving"
            self.course.follow(robot, plan.waypoints[1:], self.settings.patience)
