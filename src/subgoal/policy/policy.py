"""A trained policy: it plans, follows and plans again, with NumPy and no simulator."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config.parts import SubtaskSettings
from subgoal.core.motion import fitting, nearest_free
from subgoal.core.plans import Control, Controller, Cost, Plan, Planner
from subgoal.core.values import Tasks
from subgoal.core.world import Adapter, World
from subgoal.errors import InputError
from subgoal.policy.follower import Follower, Status


@dataclass(eq=False)
class Policy:
    """What `subgoal.load` returns."""

    world: World
    adapter: Adapter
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
        plan = self.plan_within(self.adapter.task(start, goal))
        return replace(plan, waypoints=self.adapter.outward(plan.waypoints, goal))

    def plan_within(self, task: Tasks) -> Plan:
        """The same in the world's own coordinates."""
        if not len(starts := fitting(self.world, task.start, 0)):
            return Plan.failed("start_in_wall", self.world.space)
        return self._plan(starts[0], task.goal, np.zeros((0, 2, self.world.space.size), np.float32))

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode."""
        self.controller = self.follower(1)
        self._lost = False

    def act(self, observation: Mapping[str, ArrayLike]) -> np.ndarray:
        """The environment's action for one of its observations."""
        return self.act_on(self.read(observation))

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Checks an observation, and returns its three parts."""
        if not isinstance(observation, Mapping):
            raise InputError("an observation is a dict of 'observation', 'achieved_goal' and 'desired_goal'")
        try:
            raw = self.adapter.read(observation)
        except KeyError as error:
            raise InputError(f"the observation has no {error}") from None
        if not all(np.isfinite(values).all() for values in raw):
            raise InputError("the observation is not finite")
        return raw

    def act_on(self, raw: tuple[np.ndarray, np.ndarray, np.ndarray], ticks: int = 1) -> np.ndarray:
        """A robot that may stop does so while its pose is deep in a wall: its plan says nothing of where it is."""
        seen = self.adapter.encode(*raw)
        self._lost = not self.subtask.persist and not len(self.beside(seen.pose[0]))
        if self._lost:
            return self.adapter.command(np.zeros(self.world.actions, np.float32))
        action = self.adapter.command(self.controller.act(seen, np.ones(1, bool), ticks)[0])
        return action.item() if self.world.choices and not action.shape else action

    def batch(self, robots: int) -> "PolicyBatch":
        """The policy for several environments at once."""
        if not isinstance(robots, int | np.integer) or robots < 1:
            raise InputError(f"a batch needs at least one robot, not {robots!r}")
        return PolicyBatch(self, robots)

    @property
    def status(self) -> Status:
        """After the latest action: moving, arrived, no_route or stuck."""
        return "no_route" if self._lost else self.controller.status[0]

    def beside(self, pose: np.ndarray) -> np.ndarray:
        """A batch of the nearest free pose, or of none if no small error in the pose explains that it is in a wall."""
        return nearest_free(self.world, pose, 1.5 * self.world.tolerance)

    def follower(self, robots: int) -> Controller:
        """Drives many robots at once, each as `act` would."""
        if self.steering:
            return self.steering(robots)
        follower = Follower(self.world, self.subtask, self._plan, self.control, robots)
        return self.adapter.controller(follower)

    def _plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """A robot that is told that it overlaps a wall has an error in its pose, and plans from just beside it."""
        if not len(fitting(self.world, goal, self.world.tolerance / 2)):
            return Plan.failed("goal_in_wall", self.world.space)
        beside = self.beside(start) if self.world.sight else start[None]
        began = time.perf_counter()
        calls = self.world.clearance.calls
        plan = self.planner(beside[0] if len(beside) else start, goal, missed)
        self.query_seconds.append(time.perf_counter() - began)
        self.checks += self.world.clearance.calls - calls
        return plan


class PolicyBatch:
    """What `Policy.batch` returns. Each robot has its own plan."""

    def __init__(self, policy: Policy, robots: int) -> None:
        self._policy = policy
        self._controller = policy.follower(robots)
        self._lost = np.zeros(robots, bool)

    def reset(self, which: ArrayLike | None = None) -> None:
        """Forgets the plans of all robots, or of those with these numbers or under this mask."""
        robots = np.arange(len(self._lost))
        try:
            robots = robots if which is None else robots[np.asarray(which)] if np.size(which) else robots[:0]
        except IndexError as error:
            raise InputError(f"which must be a mask over the {len(robots)} robots, or some of their numbers") from error
        self._controller.reset(np.atleast_1d(robots))
        self._lost[robots] = False

    def act(self, observations: Mapping[str, ArrayLike]) -> np.ndarray:
        """Every part of the observations, and the actions, have a leading axis of robots."""
        policy, count = self._policy, len(self._lost)
        if not isinstance(observations, Mapping) or any(
            np.shape(part)[:1] != (count,) for part in observations.values()
        ):
            raise InputError(f"observations are a dict of arrays, each with a first axis of {count} robots")
        rows = [policy.read(dict(zip(observations, row))) for row in zip(*map(np.asarray, observations.values()))]  # noqa: B905
        seen = policy.adapter.encode(*map(np.concatenate, zip(*rows)))  # noqa: B905
        if not policy.subtask.persist:
            self._lost = np.array([not len(policy.beside(pose)) for pose in seen.pose])
        actions = np.where(self._lost[:, None], 0, self._controller.act(seen, ~self._lost))
        return np.array([policy.adapter.command(action) for action in actions])

    @property
    def status(self) -> np.ndarray:
        """For each robot, as `Policy.status`."""
        return np.where(self._lost, "no_route", self._controller.status).astype(str)
