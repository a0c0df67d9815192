"""A trained policy: it plans, follows and plans again, with NumPy and no simulator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from subgoal import motion, parts
from subgoal.actor import Actor
from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.follower import Follower, Status
from subgoal.types import Interface, Mode, Plan, Tasks, World


class Policy:
    def __init__(
        self, config: Config, world: World, interface: Interface, weights: parts.Weights, planner: Mode = "full"
    ) -> None:
        if planner not in get_args(Mode):
            raise InputError(f"unknown planner {planner!r}; choose from {', '.join(get_args(Mode))}")
        self.config, self.world, self.interface = config, world, interface
        # The agent alone has nothing to plan again, so a time-out must not make it give up.
        self._subtask = (
            replace(config.subtask, patience=2**31)
            if planner == "none" and not config.subtask.persist
            else config.subtask
        )
        self.cost = parts.cost_model(config, world, weights.cost)
        self._planner = parts.planner(config, world, weights.planner, self.cost, planner)
        self._actor = Actor(config.agent, world, weights.actor)
        self.reset()

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Plan:
        """Plans one task. Where there is a map, the status is "ok" only if every segment is clear of the walls.

        On a maze the goal may be a position alone. So may the start, which then takes the roomiest pose there.
        """
        plan = self.plan_within(self.interface.task(start, goal))
        return replace(plan, waypoints=self.interface.outward(plan.waypoints, goal))

    def plan_within(self, task: Tasks) -> Plan:
        """The same in the world's own coordinates."""
        if not len(starts := motion.fitting(self.world, task.start, 0)):
            return Plan.failed("start_in_wall", self.world.space)
        return self._plan(starts[0], task.goal, np.zeros((0, 2, self.world.space.size), np.float32))

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode."""
        self._follower = self.follower(1)

    def act(self, observation: Mapping[str, ArrayLike]) -> np.ndarray:
        """The environment's action for one of its observations."""
        if not isinstance(observation, Mapping):
            raise InputError("an observation is a dict of 'observation', 'achieved_goal' and 'desired_goal'")
        try:
            seen = self.interface.observe(observation)
        except KeyError as error:
            raise InputError(f"the observation has no {error}") from None
        if not all(np.isfinite(values).all() for values in seen):
            raise InputError("the observation is not finite")
        return self.interface.command(self._follower.act(seen, np.ones(1, bool))[0])

    @property
    def status(self) -> Status:
        return cast(Status, self._follower.status[0])

    def follower(self, robots: int) -> Follower:
        """Drives many robots at once, each as `act` would."""
        return Follower(self.world, self._subtask, self._plan, self._actor, robots)

    def _plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        if not len(motion.fitting(self.world, goal, self.world.tolerance / 2)):
            return Plan.failed("goal_in_wall", self.world.space)
        return self._planner(start, goal, missed)
