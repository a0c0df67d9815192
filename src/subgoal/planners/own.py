"""The protocols for a planner or a cost model of the user's own, and what fits one among our parts.

A class is called with the `World` and its options. It keeps nothing that changes: all that it learns goes in its
state, a dict of NumPy arrays, which we checkpoint. Poses are in the world's coordinates, and lengths in its steps.
"""

import json
import pkgutil
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config import OwnCostSettings, OwnPlannerSettings
from subgoal.errors import InputError, RunError
from subgoal.planners.cost import wall_charge
from subgoal.planners.tree import regrow
from subgoal.types import Attempts, Cost, Experience, Plan, Tasks, World

State = dict[str, np.ndarray]


class CostModel(Protocol):
    def init(self, rng: np.random.Generator) -> State: ...

    def learn(self, state: State, attempts: Attempts, rng: np.random.Generator) -> State:
        """Once a lesson, with the latest attempts."""

    def cost(self, state: State, start: np.ndarray, end: np.ndarray) -> ArrayLike:
        """The steps that each of a batch of sub-tasks will cost the agent. Infinity rules one out."""


class SubgoalPlanner(Protocol):
    def init(self, rng: np.random.Generator) -> State: ...

    def learn(self, state: State, cost: Cost, tasks: Tasks, experience: Experience, rng: np.random.Generator) -> State:
        """Once a lesson, with the tasks in training and the agent's latest experience."""

    def plan(self, state: State, cost: Cost, start: np.ndarray, goal: np.ndarray) -> ArrayLike | None:
        """The sub-goals between two poses, in order and without the ends. None says that there is no route."""


def own_part(settings: OwnCostSettings | OwnPlannerSettings, world: World, last: str) -> Any:
    """`last` is the method that it needs besides `init` and `learn`."""
    try:
        part = pkgutil.resolve_name(settings.kind)(world, **json.loads(settings.options))
    except Exception as error:
        raise InputError(f"cannot make {settings.kind} ({type(error).__name__}: {error})") from error
    if lacking := [name for name in ("init", "learn", last) if not callable(getattr(part, name, None))]:
        raise InputError(f"{settings.kind} has no {lacking[0]} method")
    return part


def checked_state(kind: str, state: Any, first: State | None = None) -> State:
    """A checkpoint is read into the first state, so later ones keep its names and each array's number of axes."""
    arrays = {str(name): np.asarray(value) for name, value in state.items()} if isinstance(state, dict) else None
    if arrays is None or any(array.dtype.kind not in "biuf" for array in arrays.values()):
        raise InputError(f"the state of {kind} must be a dict of arrays of numbers")
    axes, wanted = (
        {name: array.ndim for name, array in each.items()} for each in (arrays, arrays if first is None else first)
    )
    if axes != wanted:
        raise InputError(f"{kind}.learn must keep the names and numbers of axes that init gave: {wanted}, not {axes}")
    return arrays


@dataclass(eq=False)
class OwnCost:
    settings: OwnCostSettings
    world: World
    state: State

    def __post_init__(self) -> None:
        self.part: CostModel = own_part(self.settings, self.world, "cost")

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
        self.part: SubgoalPlanner = own_part(self.settings, self.world, "plan")

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        space, goal = self.world.space, self.world.space.completed(goal, start)
        if (between := self.part.plan(self.state, self.cost, start.copy(), goal.copy())) is None:
            return Plan.failed("no_route", space)
        between = np.asarray(between, np.float32)
        if between.size and (between.shape[1:] != start.shape or not np.isfinite(between).all()):
            raise RunError(f"{self.settings.kind}.plan must return rows of {space.size} finite numbers, or None")
        waypoints = np.concatenate([[start], space.confine(between.reshape(-1, space.size)), [goal]])
        waypoints = space.in_context(waypoints, start)
        leaves = waypoints[:-1], waypoints[1:]
        steps, free = self.cost.steps(*leaves), (self.world.clearance(*leaves) > 0).all()
        depths = regrow(steps, np.full(len(waypoints), np.inf))
        return Plan("ok" if free else "crosses_wall", waypoints, depths, float(steps.sum()))

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """It is not asked where robots have been."""
        return np.zeros((0, self.world.space.size), np.float32)
