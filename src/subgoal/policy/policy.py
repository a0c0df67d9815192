"""A trained policy: it plans, follows and plans again, with NumPy and no simulator."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.motion import fitting, nearest_free
from ..core.plans import Control, Controller, Cost, Plan, Planner
from ..core.values import Observation, Tasks
from ..core.world import Adapter, World
from ..errors import InputError
from ..planning.ground import Ground
from ..planning.places.placing import Placing
from ..planning.places.planner import PlacePlanner
from .along_plans import AlongPlans
from .follower import Follower, Status, WaypointSource
from .over_places import OverPlaces

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

ERROR = 1.5
"""In tolerances, the most that a pose is taken to be off by."""
SPOT, SPOT_STEPS = 6.0, 300
"""A robot is stuck once it has stayed within so many steps' travel of one spot, for so many steps at full speed."""
Seen = Mapping[str, ArrayLike] | ArrayLike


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
    find_ground: Callable[[], Ground] = Ground.empty
    """Where robots have really gone. It is asked for once, by the first plan that has no map to vouch for it."""

    def __post_init__(self) -> None:
        self.query_seconds: deque[float] = deque(maxlen=1000)
        self.checks = 0  # of collision, that its planner has made
        self.reset()

    def plan(self, start: Seen, goal: ArrayLike | None = None) -> Plan:
        """Plans one task. It is "ok" only if every segment is clear of the walls or, with no map, has been travelled.

        The start is a pose, or a whole observation: a dict, which may hold the goal too, or a flat one.
        On a maze the goal may be a position alone. So may the start, which then takes the roomiest pose there.
        """
        task, senses = self.task(start, goal)
        plan = self.plan_within(task, senses)
        if plan.status == "ok" and not self.world.mapped:
            plan = self._ground.vouched(self.world.space, plan)
        whole = self._named(start, goal, False) or {"desired_goal": goal}
        waypoints = plan.waypoints[:, : self.world.space.size]
        return replace(plan, waypoints=self.adapter.outward(waypoints, whole["desired_goal"]))

    def task(self, start: Seen, goal: ArrayLike | None) -> tuple[Tasks, np.ndarray | None]:
        """In the world's own coordinates. Also returns the senses, if the start is a whole observation."""
        if whole := self._named(start, goal, False):
            pose, senses, aim = (part[0] for part in self.adapter.encode(*self.read(whole)))
            return Tasks(pose, aim[: self.world.space.size]), senses
        if isinstance(start, Mapping) or goal is None:
            raise InputError("a plan needs a goal, or an observation that has a 'desired_goal'")
        return self.adapter.task(start, goal), None

    def plan_within(self, task: Tasks, senses: np.ndarray | None = None) -> Plan:
        """The planner's own answer, in the world's own coordinates. Its waypoints may be places."""
        if not len(starts := fitting(self.world, task.start, 0)):
            return Plan.failed("start_in_wall", self.world.space)
        start = starts[0] if senses is None else self.place(Observation(starts[0], senses, task.goal))
        return self._plan(start, task.goal, np.zeros((0, 2, self.world.space.size), np.float32))

    @property
    def placing(self) -> Placing | None:
        return self.planner.graph.placing if isinstance(self.planner, PlacePlanner) else None

    def place(self, seen: Observation) -> np.ndarray:
        """Where the planner takes robots to be."""
        return seen.pose if self.placing is None else self.placing.seen(seen).pose.astype(np.float32)

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode."""
        self._robot = PolicyBatch(self, 1)

    def act(self, observation: Seen, goal: ArrayLike | None = None) -> np.ndarray:
        """The environment's action for one of its observations. A flat one needs the goal beside it."""
        return self.act_on(self.read(observation, goal))

    def read(self, observation: Seen, goal: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Checks an observation, and returns its three parts as batches of one."""
        whole = self._named(observation, goal, True) or observation
        if not isinstance(whole, Mapping):
            raise InputError(
                "an observation is a dict of 'observation', 'achieved_goal' and 'desired_goal'; "
                "or a flat one that holds the goal's numbers, with the goal beside it"
            )
        batch: Any = {name: [part] for name, part in whole.items()}
        return self.read_batch(batch)

    def read_batch(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        try:
            raw = self.adapter.read(observations)
        except KeyError as error:
            raise InputError(f"the observation has no {error}") from None
        if not all(np.isfinite(values).all() for values in raw):
            raise InputError("the observation is not finite")
        return raw

    def act_on(self, raw: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
        actions = self._robot.act_on(raw)
        return actions.item() if self.world.choices and actions.ndim == 1 else actions[0, ...]

    def batch(self, robots: int) -> PolicyBatch:
        """The policy for several environments at once."""
        if not isinstance(robots, int | np.integer) or robots < 1:
            raise InputError(f"a batch needs at least one robot, not {robots!r}")
        return PolicyBatch(self, robots)

    @property
    def status(self) -> Status:
        """After the latest action: moving, arrived, no_route or stuck."""
        return self._robot.status.item()

    def beside(self, pose: np.ndarray) -> np.ndarray:
        """A batch of the nearest free pose, or of none if no small error in the pose explains that it is in a wall."""
        return nearest_free(self.world, pose, ERROR * self.world.tolerance)

    def follower(self, robots: int) -> Controller:
        """Drives many robots at once, each as `act` would."""
        if self.steering:
            return self.steering(robots)
        source: WaypointSource
        if isinstance(self.planner, PlacePlanner):
            source = OverPlaces(self.world, self.subtask, self.planner, robots)
        else:
            source = AlongPlans(self.world, self.subtask, self._plan, robots)
        return self.adapter.controller(Follower(self.world, self.subtask, source, self.control))

    def _named(self, seen: Seen, goal: ArrayLike | None, is_whole: bool) -> Mapping[str, Any] | None:
        """As a dict with its goal. Unless it `is_whole`, as many numbers as a goal has are a pose, and give None."""
        if isinstance(seen, Mapping):
            whole = {**seen} if goal is None else {**seen, "desired_goal": goal}
            return whole if "desired_goal" in whole else None
        named = getattr(self.adapter, "named", None)
        return named(seen, goal, is_whole) if named and goal is not None else None

    @cached_property
    def _ground(self) -> Ground:
        return self.find_ground()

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
        self.controller = policy.follower(robots)
        self._lost = np.zeros(robots, bool)
        self._free = np.full((robots, policy.world.space.size), np.nan, np.float32)  # where each was last found free
        self._spot = self._free.copy()
        self._on_the_spot = np.zeros(robots, int)  # steps

    def reset(self, which: ArrayLike | None = None) -> None:
        """Forgets the plans of all robots, or of those with these numbers or under this mask."""
        robots = np.arange(len(self._lost))
        try:
            robots = robots if which is None else robots[np.asarray(which)] if np.size(which) else robots[:0]
        except IndexError as error:
            raise InputError(f"which must be a mask over the {len(robots)} robots, or some of their numbers") from error
        self.controller.reset(np.atleast_1d(robots))
        self._lost[robots] = False
        self._on_the_spot[robots] = 0

    def act(self, observations: Mapping[str, ArrayLike]) -> np.ndarray:
        """Every part of the observations, and the actions, have a leading axis of robots."""
        policy, count = self._policy, len(self._lost)
        if not isinstance(observations, Mapping) or any(
            np.shape(part)[:1] != (count,) for part in observations.values()
        ):
            raise InputError(f"observations are a dict of arrays, each with a first axis of {count} robots")
        return self.act_on(policy.read_batch(observations))

    def act_on(self, raw: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
        """A robot that may stop does so while its pose is deep in a wall: its plan says nothing of where it is."""
        policy = self._policy
        seen = policy.adapter.encode(*raw)
        if not policy.subtask.persist:
            self._find_lost(seen.pose)
        actions = self.controller.act(seen, ~self._lost)
        stays = policy.world.space.distance(seen.pose, self._spot) <= SPOT
        self._spot[~stays] = seen.pose[~stays]
        self._on_the_spot = (self._on_the_spot + 1) * (stays & (self.controller.status == "moving"))
        return policy.adapter.command(np.where(self._lost[:, None], np.float32(0), actions))

    def _find_lost(self, poses: np.ndarray) -> None:
        world = self._policy.world
        self._lost[:] = False
        if len(moved := np.flatnonzero(~(world.space.distance(poses, self._free) <= ERROR * world.tolerance))):
            free = world.clearance(poses[moved], poses[moved]) > 0
            self._free[moved[free]] = poses[moved[free]]
            self._lost[moved[~free]] = [not len(self._policy.beside(pose)) for pose in poses[moved[~free]]]

    @property
    def status(self) -> np.ndarray:
        """For each robot, as `Policy.status`."""
        idle = self._on_the_spot >= SPOT_STEPS * self._policy.world.pace
        return np.where(self._lost, "no_route", np.where(idle, "stuck", self.controller.status)).astype(str)
