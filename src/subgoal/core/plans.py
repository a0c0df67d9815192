"""Plans, and the protocols of what makes, prices and follows them."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from .space import Space
from .values import Observation

Mode = Literal["full", "policy", "none"]


PlanStatus = Literal["ok", "start_in_wall", "goal_in_wall", "no_route", "crosses_wall", "guess"]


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
    moves: tuple[str, ...] = ()
    """Over things, what takes each waypoint to the next, in words."""
    obstacle: str | None = None
    """Over things, what is in the way if there is no route."""

    @property
    def layers(self) -> list[np.ndarray]:
        """The waypoints of each layer, from the bare task to the whole plan."""
        return [self.waypoints[self.depths <= depth] for depth in range(self.depths.max(initial=-1) + 1)]

    @classmethod
    def failed(cls, status: PlanStatus, space: Space) -> "Plan":
        return cls(status, np.zeros((0, space.size), np.float32), np.zeros(0, int), np.inf)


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

    def reset(self, robots: np.ndarray) -> None:
        """Forgets the plans of the robots with these numbers."""
