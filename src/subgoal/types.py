"""The values and interfaces through which the parts know each other."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config import Config
from subgoal.space import AnyArray, Space

Metrics = dict[str, float]
Mode = Literal["full", "policy", "none"]
PlanStatus = Literal["ok", "start_in_wall", "goal_in_wall", "no_route", "crosses_wall"]


class Tasks(NamedTuple):
    start: np.ndarray  # task, pose
    goal: np.ndarray  # task, goal; a goal is a pose or its first coordinates


class Observation(NamedTuple):
    pose: np.ndarray  # robot, pose
    senses: np.ndarray  # robot, sense
    goal: np.ndarray  # robot, goal

    def updated(self, robots: np.ndarray, new: "Observation") -> "Observation":
        """A copy in which the robots with these numbers see something else."""
        copy = Observation(*(column.copy() for column in self))
        for column, values in zip(copy, new, strict=True):
            column[robots] = values
        return copy


class Step(NamedTuple):
    """What a step brought each robot. The observation is the true last one where an episode ended."""

    seen: Observation
    contact: np.ndarray
    failed: np.ndarray
    penalty: np.ndarray


class Transitions(NamedTuple):
    """One row for each step. A robot's steps follow each other."""

    pose: np.ndarray
    senses: np.ndarray
    action: np.ndarray
    next_pose: np.ndarray
    next_senses: np.ndarray
    contact: np.ndarray
    failed: np.ndarray  # the episode terminated without success, whatever the waypoint
    penalty: np.ndarray  # the part of the environment's reward that does not depend on the goal
    waypoint: np.ndarray
    worth: np.ndarray  # the sub-task's share of its task's reward
    later: np.ndarray  # how many of the following rows go on with this episode


class Attempts(NamedTuple):
    """The data set D_τ. One row for each step of each finished sub-task, saying how the rest of it went."""

    pose: np.ndarray
    waypoint: np.ndarray
    end: np.ndarray  # where the robot really ended
    steps: np.ndarray
    won: np.ndarray  # arrived in time, with no contact from this step on
    first: np.ndarray  # the sub-task began with this step


class Experience(NamedTuple):
    """The latest of what the agent has done, for a planner to learn from."""

    attempts: Attempts
    poses: np.ndarray  # of the transitions, in their order
    later: np.ndarray


class Round(NamedTuple):
    """What the loop asks of a method."""

    steps: int  # the most that it may take
    decay: float  # factor on every learning rate
    last: bool
    progress: float = 0.0  # share of the budget that is spent


class Spent(NamedTuple):
    """What training has used. Tests count towards none of it."""

    rounds: int = 0
    env_steps: int = 0
    collision_checks: int = 0
    train_seconds: float = 0.0

    def of(self, config: Config) -> int:
        """How much of the budget."""
        return min(getattr(self, config.counted), config.budget)


class Lesson(NamedTuple):
    """A curriculum's call for the planner and the cost model to learn."""

    tasks: Tasks
    stage: float  # from 0 to 1 over the episodes that share these tasks


@dataclass(frozen=True, eq=False)
class Plan:
    """A tree of sub-tasks, laid flat."""

    status: PlanStatus
    waypoints: np.ndarray
    """From start to goal, both included. Empty where there is no route."""
    depths: np.ndarray
    """For each waypoint, the layer that added it."""
    cost: float
    """Predicted steps. Infinite where there is no route."""

    @property
    def layers(self) -> list[np.ndarray]:
        """The waypoints of each layer, from the bare task to the whole plan."""
        return [self.waypoints[self.depths <= depth] for depth in range(self.depths.max(initial=-1) + 1)]

    @classmethod
    def failed(cls, status: PlanStatus, space: Space) -> "Plan":
        return cls(status, np.zeros((0, space.size), np.float32), np.zeros(0, int), np.inf)


class CollisionQuery(Protocol):
    calls: int
    """How many poses and motions have been asked about."""

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The clearance, in steps, of each straight motion. Positive only if the motion touches nothing."""

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        """Free poses all over the map, the best first, to be thinned out to the given spacing."""


class NoMap:
    """The collision query of a task that offers none. It knows of no wall and no free pose."""

    calls = 0

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.full(np.broadcast_shapes(np.atleast_2d(start).shape, end.shape)[0], np.inf, np.float32)

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        return np.zeros((0, 0), np.float32)


@dataclass(eq=False)
class World:
    """All that a method is told about an environment. It holds no simulator."""

    space: Space
    senses: int
    actions: int
    tolerance: float
    """A goal is reached from this distance. Where it had to be guessed, it shrinks as the success flag corrects it."""
    clearance: CollisionQuery
    pace: float = 1.0
    """Environment steps to a step of `space`. More than 1 for a robot that is slow for the size of its goals."""
    sight: float = 0.0
    """Where the collision query scatters its poses thinly over open floor, how far apart two may be and be joined."""

    @property
    def mapped(self) -> bool:
        return not isinstance(self.clearance, NoMap)

    def unmapped(self) -> "World":
        return replace(self, clearance=NoMap(), sight=0.0)


class Interface(Protocol):
    """Translates between an environment's own values and a `World`'s."""

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Checks an observation. Returns its three parts as batches of one, for `encode`."""

    def encode(self, observation: AnyArray, achieved: AnyArray, desired: AnyArray) -> Observation: ...

    def pose(self, goals: AnyArray) -> AnyArray:
        """Undoes `outward`."""

    def actions(self, actions: AnyArray) -> AnyArray:
        """The environment's actions for some between −1 and 1."""

    def command(self, action: np.ndarray) -> np.ndarray:
        """One of those, in the type and shape that the environment takes."""

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        """One task from a user's numbers."""

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        """Poses in the environment's coordinates. Those that the world leaves out are taken from `goal`."""


class Simulator(Protocol):
    """Steps a batch of robots. A maze's observation is its whole state; an outside simulator keeps its own."""

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        """Tasks to train on."""

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        """Puts the robots with these numbers at the starts of tasks that `draw` gave."""

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        """Starts new episodes, on tasks of the simulator's choice."""

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        """Moves the robots with these numbers. The others stay as they are."""

    def over(self, robots: int) -> np.ndarray:
        """Marks the robots whose episode has ended, or was lost with an earlier process."""


class Cost(Protocol):
    """A cost model with its weights."""

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        """What a planner pays for each sub-task. A caller that knows their clearance saves the query."""

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """How long the agent should need for each sub-task."""


class Planner(Protocol):
    """A planner with its weights."""

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """Plans one task. `missed` holds sub-tasks that ran out of time: where the robot was, and its waypoint."""


class Control(Protocol):
    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The agent's actions, in the environment's units. They are its likeliest where the normal `noise` is zero."""


class Controller(Protocol):
    """Drives a batch of robots to their goals."""

    status: np.ndarray

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """The environment's actions."""


class Arena(Protocol):
    """An environment as a method is given it. Its simulator is made on first use, so that a policy loads without."""

    config: Config
    world: World

    @property
    def interface(self) -> Interface: ...

    @property
    def maze(self) -> Any:
        """The robot on its map, or None."""

    @property
    def simulator(self) -> Simulator: ...

    @property
    def goal_size(self) -> int:
        """Of the goals in training."""

    @property
    def step_limit(self) -> int | None:
        """After which the simulator ends an episode by itself, if it does."""


class Method(Protocol):
    """What the loop trains. Its state is a tree of arrays and numbers, and all that it keeps between rounds."""

    def init(self, rng: np.random.Generator) -> Any: ...

    def improve(self, state: Any, now: Round, rng: np.random.Generator) -> tuple[Any, int, Metrics]:
        """One round: the new state, the environment steps taken, and what happened."""

    def weights(self, state: Any) -> Any:
        """The part of the state that a policy needs."""


class BaselineMethod(Method, Protocol):
    def untrained(self, rng: np.random.Generator) -> Any:
        """Weights of the right structure, for a checkpoint to fill."""

    def policy(self, weights: Any) -> Any: ...
