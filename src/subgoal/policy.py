"""A trained policy: it plans, follows and plans again, with NumPy and no simulator."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config import SubtaskSettings
from subgoal.drive.interface import DriveInterface
from subgoal.drive.pilot import Pilot
from subgoal.errors import InputError
from subgoal.follower import Follower, Status
from subgoal.motion import fitting, nearest_free
from subgoal.types import Control, Controller, Cost, Interface, Plan, Planner, Tasks, World


@dataclass(eq=False)
class Policy:
    world: World
    interface: Interface
    subtask: SubtaskSettings
    cost: Cost
    planner: Planner
    control: Control
    steering: Callable[[int], Controller] | None = None
    """Drives a number of robots, for a method that follows no plan."""

    def __post_init__(self) -> None:
        self.query_seconds: deque[float] = deque(maxlen=1000)
        self.checks = 0  # of collision, that its planner has made
        self.reset()

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Plan:
        """Plans one task. Where there is a map, the status is "ok" only if every segment is clear of the walls.

        On a maze the goal may be a position alone. So may the start, which then takes the roomiest pose there.
        """
        plan = self.plan_within(self.interface.task(start, goal))
        return replace(plan, waypoints=self.interface.outward(plan.waypoints, goal))

    def plan_within(self, task: Tasks) -> Plan:
        """The same in the world's own coordinates."""
        if not len(starts := fitting(self.world, task.start, 0)):
            return Plan.failed("start_in_wall", self.world.space)
        return self._plan(starts[0], task.goal, np.zeros((0, 2, self.world.space.size), np.float32))

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode."""
        self._follower = self.follower(1)

    def act(self, observation: Mapping[str, ArrayLike]) -> np.ndarray:
        """The environment's action for one of its observations."""
        return self.act_on(self.read(observation))

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if not isinstance(observation, Mapping):
            raise InputError("an observation is a dict of 'observation', 'achieved_goal' and 'desired_goal'")
        try:
            raw = self.interface.read(observation)
        except KeyError as error:
            raise InputError(f"the observation has no {error}") from None
        if not all(np.isfinite(values).all() for values in raw):
            raise InputError("the observation is not finite")
        return raw

    def act_on(self, raw: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
        return self.interface.command(self._follower.act(self.interface.encode(*raw), np.ones(1, bool))[0])

    @property
    def status(self) -> Status:
        return self._follower.status[0]

    def follower(self, robots: int) -> Controller:
        """Drives many robots at once, each as `act` would."""
        if self.steering:
            return self.steering(robots)
        follower = Follower(self.world, self.subtask, self._plan, self.control, robots)
        return Pilot(follower, self.interface.drive) if isinstance(self.interface, DriveInterface) else follower

    def _plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """A robot that is told that it overlaps a wall has an error in its pose, and plans from just beside it."""
        if not len(fitting(self.world, goal, self.world.tolerance / 2)):
            return Plan.failed("goal_in_wall", self.world.space)
        beside = nearest_free(self.world, start, 1.5 * self.world.tolerance) if self.world.sight else start[None]
        began, calls = time.perf_counter(), self.world.clearance.calls
        plan = self.planner(beside[0] if len(beside) else start, goal, missed)
        self.query_seconds.append(time.perf_counter() - began)
        self.checks += self.world.clearance.calls - calls
        return plan
