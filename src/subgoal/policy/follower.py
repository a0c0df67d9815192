"""Drives robots to their goals. Tests, a loaded policy and an export all use this, with any planner."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from ..core.plans import Control
from ..core.values import Observation
from ..core.world import World
from .route import Route

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

Status = Literal["moving", "arrived", "no_route", "stuck"]
MOST_MISSES = 12
"""A robot is stuck after this many time-outs with no progress between them."""
DRIFT = 2.0
"""A robot that had arrived, and is now this many tolerances off, sets out anew."""
JITTERS = 1009
"""Steps after which the noise on a slow robot's actions repeats."""


class WaypointSource(Protocol):
    """Keeps a batch of robots' waypoints up to date. It restarts a robot's clock whenever that makes progress."""

    route: Route
    left: np.ndarray
    """For each robot, the latest estimate of its steps to go. It is infinite where there is no route."""
    same_goal: float
    """The share of the tolerance by which a goal may move, and its route still serve."""
    tries_straight: bool
    """Whether a robot with no route may yet get there the straight way."""

    def distance(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """From each robot to its goal. It is asked once in every step, before anything else."""

    def set_out(self, robot: int, seen: Observation, misses: int) -> None:
        """Finds a route. Unless `misses` is 0, the robot has just run out of time on its last one."""

    def advance(self, robots: np.ndarray, seen: Observation) -> None: ...


class Follower:
    """A robot sets out when its goal changes, and again whenever it runs out of time."""

    def __init__(self, world: World, settings: SubtaskSettings, source: WaypointSource, control: Control) -> None:
        self.world = world
        self.settings = settings
        self.source = source
        self.control = control
        self.route = source.route
        robots = len(source.left)
        self.status = np.full(robots, "moving", object)
        self._goal = np.zeros((robots, 0), np.float32)
        self._misses = np.zeros(robots, int)
        self._least = np.full(robots, np.inf)  # steps to go, when it last made progress between two time-outs
        self._age = np.zeros(robots, int)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """The environment's actions. Unless the settings say to persist, a robot that is not moving gets zero."""
        persist, route = self.settings.persist, self.route
        distance = self.source.distance(seen, active)
        arrived = distance <= self.world.tolerance
        drifted = (self.status == "arrived") & (distance > DRIFT * self.world.tolerance)
        for robot in np.flatnonzero(self._new_goals(seen, active) | active & drifted).tolist():
            self._set_out(robot, seen, 0)
        self._misses[arrived] = 0
        acting = active if persist else active & (arrived | ~self._lost & ~self._stuck)
        if len(robots := np.flatnonzero(acting)):
            self.source.advance(robots, seen)
        route.clock[arrived] = 0
        for robot in np.flatnonzero(acting & route.late).tolist():
            self._set_out(robot, seen, self._misses[robot] + 1)
        self.status[:] = "moving"
        self.status[self._stuck] = "stuck"
        self.status[self._lost] = "no_route"
        self.status[arrived] = "arrived"
        route.clock += active & ~arrived
        self._age += active
        # Noise frees a robot that has frozen in one posture. It goes by the episode's age, and so by no other robot.
        noise = _jitters(self.world.actions)[self._age % JITTERS] * (persist & route.slow)[:, None]
        actions = self.control(seen, route.waypoint, noise)
        return actions if persist else np.where((active & (self.status == "moving"))[:, None], actions, 0)

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        self._age[robots] = 0
        self._goal[robots] = np.nan
        self._misses[robots] = 0
        self.source.left[robots] = 0
        self.route.clock[robots] = 0

    @property
    def _stuck(self) -> np.ndarray:
        return self._misses >= MOST_MISSES

    @property
    def _lost(self) -> np.ndarray:
        """One that persists first tries the straight way."""
        return np.isinf(self.source.left) & (
            (self._misses > 0) | (not (self.settings.persist and self.source.tries_straight))
        )

    def _new_goals(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        if self._goal.shape != seen.goal.shape:  # at first, or where a pose gives way to a position
            self._goal = np.full_like(seen.goal, np.nan)
        same = self.world.space.distance(self._goal, seen.goal) <= self.source.same_goal * self.world.tolerance
        self._goal[active & ~same] = seen.goal[active & ~same]
        return active & ~same

    def _set_out(self, robot: int, seen: Observation, misses: int) -> None:
        self.source.set_out(robot, seen, misses)
        left = self.source.left[robot]
        if not misses or left < self._least[robot] - self.settings.patience:
            self._least[robot] = left
            misses = min(misses, 1)
        self._misses[robot] = misses


@cache
def _jitters(actions: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((JITTERS, actions), np.float32)
