"""Following plans. Training, evaluation and a loaded policy all use this, and it imports no JAX."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..core.plans import Control, Planner
from ..core.values import Observation
from ..core.world import World

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

Status = Literal["moving", "arrived", "no_route", "stuck"]
MOST_MISSES = 12
"""A robot is stuck after this many time-outs with no progress between them."""
JITTERS = 1009


@dataclass(eq=False)
class Route:
    """For each of a batch of robots, the waypoint that it aims at and those that follow."""

    waypoint: np.ndarray
    ahead: list[np.ndarray]
    clock: np.ndarray  # steps spent on this sub-task
    patience: np.ndarray  # steps allowed for it

    @classmethod
    def empty(cls, robots: int, size: int) -> Route:
        ahead = [np.zeros((0, size), np.float32) for _ in range(robots)]
        return cls(np.zeros((robots, size), np.float32), ahead, np.zeros(robots, int), np.zeros(robots, int))

    def follow(self, robot: int, waypoints: np.ndarray, patience: int) -> None:
        self.waypoint[robot] = waypoints[0]
        self.ahead[robot] = waypoints[1:]
        self.clock[robot] = 0
        self.patience[robot] = patience

    def advance(self, robot: int) -> None:
        self.follow(robot, self.ahead[robot], self.patience[robot])

    def outcome(self, world: World, settings: SubtaskSettings, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who has reached its waypoint, and who has run out of time instead."""
        distance = world.space.distance(pose, self.waypoint)
        reached = distance <= settings.arrival * world.tolerance
        near = np.flatnonzero(~reached & (distance < 2.5 * settings.passing)).tolist()
        if near := [robot for robot in near if len(self.ahead[robot])]:
            onward = np.array([self.ahead[robot][0] for robot in near])
            own, waypoints = world.space.distance(np.stack([pose[near], self.waypoint[near]]), onward)
            reached[near] = (distance[near] <= settings.passing) | (own < waypoints)
        return reached, ~reached & (self.clock >= self.patience)


@cache
def _jitters(actions: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((JITTERS, actions), np.float32)


def jitter(world: World, ages: np.ndarray, slow: np.ndarray) -> np.ndarray:
    """Noise frees a robot that has frozen in one posture. It goes by the episode's age, and so by no other robot."""
    return _jitters(world.actions)[ages % JITTERS] * slow[:, None]


class Follower:
    """Drives a batch of robots to their goals. It plans at the start, after a time-out, and when a goal changes."""

    def __init__(
        self,
        world: World,
        settings: SubtaskSettings,
        planner: Planner,
        control: Control,
        robots: int,
    ) -> None:
        self.world, self.settings, self.planner, self.control = world, settings, planner, control
        self.route = Route.empty(robots, world.space.size)
        self.status = np.full(robots, "moving", object)
        self._goal = np.zeros((robots, 0), np.float32)
        self._missed: list[list[np.ndarray]] = [[] for _ in range(robots)]
        self._least_cost = np.full(robots, np.inf)
        self._age = np.zeros(robots, int)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """The environment's actions. Unless the settings say to persist, a robot that is not moving gets zero."""
        self._note_arrivals(seen, active)
        acting = active & ((self.status == "moving") | self.settings.persist)
        reached, late = self.route.outcome(self.world, self.settings, seen.pose)
        for robot in np.flatnonzero(acting & (self.status != "arrived") & (reached | late)).tolist():
            if len(self.route.ahead[robot]) and (reached[robot] or not self.settings.replan):
                self.route.advance(robot)
            elif self.route.clock[robot] >= self.route.patience[robot]:
                self._missed[robot].append(np.stack([seen.pose[robot], self.route.waypoint[robot]]))
                self._plan(robot, seen)
        self.route.clock[self.status != "arrived"] += 1
        self._age += active
        slow = self.settings.persist & (2 * self.route.clock > self.route.patience)
        actions = self.control(seen, self.route.waypoint, jitter(self.world, self._age, slow))
        return actions if self.settings.persist else np.where((active & (self.status == "moving"))[:, None], actions, 0)

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        self._age[robots] = 0
        self._goal[robots] = np.nan
        self.route.clock[robots] = 0

    def _note_arrivals(self, seen: Observation, active: np.ndarray) -> None:
        """Plans for new goals, and turns a robot that has drifted off its goal back to it."""
        space, tolerance = self.world.space, self.world.tolerance
        distance = space.distance(seen.pose, seen.goal)
        arrived = distance <= tolerance
        had_arrived = self.status == "arrived"
        if self._goal.shape != seen.goal.shape:  # at first, or where a pose gives way to a position
            self._goal = np.full_like(seen.goal, np.nan)
        changed = active & ~(space.distance(self._goal, seen.goal) <= tolerance / 100)
        self._goal[changed] = seen.goal[changed]
        for robot in np.flatnonzero(active & arrived & (changed | ~had_arrived)).tolist():
            self.route.follow(robot, space.completed(seen.goal[robot], seen.pose[robot])[None], self.settings.patience)
        self.status[had_arrived] = "moving"
        self.status[arrived] = "arrived"
        for robot in np.flatnonzero(active & ~arrived & (changed | had_arrived & (distance > 2 * tolerance))).tolist():
            self._missed[robot] = []
            self._least_cost[robot] = np.inf
            self._plan(robot, seen)

    def _plan(self, robot: int, seen: Observation) -> None:
        missed = np.array(self._missed[robot][-MOST_MISSES:], np.float32).reshape(-1, 2, self.world.space.size)
        plan = self.planner(seen.pose[robot], seen.goal[robot], missed)
        if plan.cost < self._least_cost[robot] - self.settings.patience:
            self._least_cost[robot] = plan.cost
            self._missed[robot] = self._missed[robot][-1:]
        straight = self.world.space.completed(seen.goal[robot], seen.pose[robot])[None]
        self.route.follow(robot, plan.waypoints[1:] if len(plan.waypoints) else straight, self.settings.patience)
        given_up = len(self._missed[robot]) >= MOST_MISSES
        if not len(plan.waypoints) and (given_up or not self.settings.persist):
            self.status[robot] = "no_route"
        else:
            self.status[robot] = "stuck" if given_up else "moving"
