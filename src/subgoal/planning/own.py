"""The protocols for a planner or a cost model of the user's own, and what fits one among our parts.

A class is called with the `World` and its options. It keeps nothing that changes: all that it learns goes in its
state, a dict of NumPy arrays, which we checkpoint. Poses are in the world's coordinates, and lengths in its steps.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..core.own import State, own_part
from ..core.plans import Cost, Plan
from ..core.values import Attempts, Experience, Tasks
from ..core.world import World
from ..errors import RunError
from .cost import wall_charge
from .straight import checked_plan
from .tree import regrow

if TYPE_CHECKING:
    from subgoal.config.parts import OwnCostSettings, OwnPlannerSettings


class CostModel(Protocol):
    """A cost model of your own. It is made as `Name(world, **options)`."""

    def init(self, rng: np.random.Generator) -> State: ...

    def learn(self, state: State, attempts: Attempts, rng: np.random.Generator) -> State:
        """Once in each planner update, with the latest attempts."""

    def cost(self, state: State, start: np.ndarray, end: np.ndarray) -> ArrayLike:
        """The steps that each of a batch of sub-tasks will cost the agent. Infinity rules one out."""


class SubgoalPlanner(Protocol):
    """A planner of your own. It is made as `Name(world, **options)`."""

    def init(self, rng: np.random.Generator) -> State: ...

    def learn(self, state: State, cost: Cost, tasks: Tasks, experience: Experience, rng: np.random.Generator) -> State:
        """Once in each planner update, with the tasks in training and the agent's latest experience."""

    def plan(self, state: State, cost: Cost, start: np.ndarray, goal: np.ndarray) -> ArrayLike | None:
        """The sub-goals between two poses, in order and without the ends. None says that there is no route."""


@dataclass(eq=False)
class OwnCost:
    settings: OwnCostSettings
    world: World
    state: State

    def __post_init__(self) -> None:
        self.part: CostModel = own_part(self.settings.kind, self.settings.options, "cost", self.world)

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        clearance = self.world.clearance(start, end) if clearance is None else clearance
        return self._cost(start, end) + wall_charge(self.settings, clearance)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.world.pace * np.minimum(self._cost(start, end), 1e6)

    def _cost(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        costs = np.asarray(self.part.cost(self.state, start, end), np.float32)
        if costs.shape != (len(start),) or not (costs >= 0).all():
            raise RunError(f"{self.settings.kind}.cost must return a number from 0 up for each sub-task")
        return np.maximum(costs, 1e-3)


@dataclass(eq=False)
class OwnPlanner:
    settings: OwnPlannerSettings
    world: World
    state: State
    cost: Cost

    def __post_init__(self) -> None:
        self.part: SubgoalPlanner = own_part(self.settings.kind, self.settings.options, "plan", self.world)

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        space = self.world.space
        goal = self.world.space.completed(goal, start)
        if (between := self.part.plan(self.state, self.cost, start.copy(), goal.copy())) is None:
            return Plan.failed("no_route", space)
        between = np.asarray(between, np.float32)
        if between.size and (between.shape[1:] != start.shape or not np.isfinite(between).all()):
            raise RunError(f"{self.settings.kind}.plan must return rows of {space.size} finite numbers, or None")
        waypoints = np.concatenate([[start], space.confine(between.reshape(-1, space.size)), [goal]])
        waypoints = space.in_context(waypoints, start)
        steps = self.cost.steps(waypoints[:-1], waypoints[1:])
        depths = regrow(steps)
        return checked_plan(self.world, waypoints, depths, steps.sum())

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """It is not asked where robots have been."""
        return np.zeros((0, self.world.space.size), np.float32)
