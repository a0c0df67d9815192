"""A trained policy: it plans, follows and plans again, with NumPy and no simulator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from subgoal.actor import Actor
from subgoal.config import Config
from subgoal.drive.interface import DriveInterface
from subgoal.drive.pilot import Pilot
from subgoal.errors import InputError
from subgoal.follower import Follower, Status
from subgoal.motion import fitting, nearest_free
from subgoal.parts import Weights, cost_model, planner_for
from subgoal.types import Control, Interface, Mode, Observation, Plan, Tasks, World


class Policy:
    def __init__(
        self,
        config: Config,
        world: World,
        interface: Interface,
        weights: Weights,
        planner: Mode = "full",
        control: Control | None = None,
    ) -> None:
        """A `control` takes the place of the actor's weights."""
        if planner not in get_args(Mode):
            raise InputError(f"unknown planner {planner!r}; choose from {', '.join(get_args(Mode))}")
        self.config, self.world, self.interface, self.weights = config, world, interface, weights
        # The agent alone has nothing to plan again, so a time-out must not make it give up.
        self._subtask = (
            replace(config.subtask, patience=2**31)
            if planner == "none" and not config.subtask.persist
            else config.subtask
        )
        self.cost = cost_model(config, world, weights.cost)
        self.control = control or self._control
        self._planner = planner_for(config, world, weights.planner, self.cost, planner)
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

    def follower(self, robots: int) -> Follower | Pilot:
        """Drives many robots at once, each as `act` would."""
        follower = Follower(self.world, self._subtask, self._plan, self.control, robots)
        return Pilot(follower, self.interface.drive) if isinstance(self.interface, DriveInterface) else follower

    def _control(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.interface.actions(Actor(self.config.agent, self.world, self.weights.actor)(seen, waypoint, noise))

    def _plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """A robot that is told that it overlaps a wall has an error in its pose, and plans from just beside it."""
        if not len(fitting(self.world, goal, self.world.tolerance / 2)):
            return Plan.failed("goal_in_wall", self.world.space)
        beside = nearest_free(self.world, start, 1.5 * self.world.tolerance) if self.world.sight else start[None]
        return self._planner(beside[0] if len(beside) else start, goal, missed)
