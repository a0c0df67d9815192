"""The batches of numbers that pass between the parts."""

from typing import Any, Literal, NamedTuple

import numpy as np

from .rows import put

Metrics = dict[str, float]
Results = dict[str, Any]
"""What a command returns, and prints as JSON."""
WIDE = 64
"""More senses than this are most of a replay, which then keeps them in half precision."""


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
        put(copy, robots, new)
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
    steps: Transitions | None = None  # all that are stored, oldest first, for a planner over places
    added: int = 0  # how many were ever stored


class FirstLeaves(NamedTuple):
    """How the planner sets out from each of some starts to each of some goals."""

    starts: np.ndarray
    goals: np.ndarray
    nodes: np.ndarray  # node, pose
    first: np.ndarray  # start, goal: the node that is the first waypoint
    single: np.ndarray  # start, goal: the goal itself is the first waypoint
    leaves: np.ndarray  # start, goal: about how many the route has; infinite if there is none


class Round(NamedTuple):
    """What the loop asks of a method."""

    steps: int  # the most that it may take
    decay: float  # factor on every learning rate
    last: bool
    progress: float = 0.0  # share of the budget that is spent
    number: int = 0  # of the rounds before it


class Budget(NamedTuple):
    unit: Literal["env_steps", "collision_checks", "rounds"]
    total: int

    @property
    def noun(self) -> str:
        return self.unit.rpartition("_")[2]


class Spent(NamedTuple):
    """What training has used. Tests count towards none of it."""

    rounds: int = 0
    env_steps: int = 0
    collision_checks: int = 0
    train_seconds: float = 0.0

    def of(self, budget: Budget) -> int:
        """How much of it."""
        return min(getattr(self, budget.unit), budget.total)


class PlannerUpdate(NamedTuple):
    """A curriculum's call for the planner and the cost model to learn."""

    tasks: Tasks
    stage: float  # from 0 to 1 over the episodes that share these tasks
    last: bool = False  # of the run
