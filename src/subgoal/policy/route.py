"""The waypoints that robots aim at, in training and afterwards, and when one is passed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.world import World

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings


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

    @property
    def late(self) -> np.ndarray:
        return self.clock >= self.patience

    @property
    def slow(self) -> np.ndarray:
        return 2 * self.clock > self.patience

    def outcome(self, world: World, settings: SubtaskSettings, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who has reached its waypoint, and who has run out of time instead."""
        distance = world.space.distance(pose, self.waypoint)
        reached = distance <= settings.arrival * world.tolerance
        near = np.flatnonzero(~reached & (distance < 2.5 * settings.passing)).tolist()
        if near := [robot for robot in near if len(self.ahead[robot])]:
            onward = np.array([self.ahead[robot][0] for robot in near])
            own, waypoints = world.space.distance(np.stack([pose[near], self.waypoint[near]]), onward)
            reached[near] = (distance[near] <= settings.passing) | (own < waypoints)
        return reached, ~reached & self.late
