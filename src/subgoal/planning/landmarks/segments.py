"""On open floor a leaf may be far longer than the agent's sub-tasks. It is priced and followed in equal segments."""

from dataclasses import dataclass

import numpy as np

from ...core.plans import Cost, Plan, Planner
from ...core.space import Space
from ..tree import regrow


def cut(space: Space, start: np.ndarray, end: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The segments' starts and ends, and the number of the leaf that each is of."""
    counts = (space.distance(start, end) / reach).astype(int) + 1
    leaf = np.repeat(np.arange(len(start)), counts)
    stride = (space.difference(start, end) / counts[:, None].astype(np.float32))[leaf]
    before = np.arange(len(leaf)) - (np.cumsum(counts) - counts)[leaf]
    begin = start[leaf] + stride * before[:, None].astype(np.float32)
    return begin, begin + stride, leaf


@dataclass(frozen=True, eq=False)
class SegmentedCost:
    cost: Cost
    space: Space
    reach: float

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        """A leaf's clearance, if given, counts for each of its segments."""
        begin, finish, leaf = cut(self.space, start, end, self.reach)
        costs = self.cost(begin, finish, None if clearance is None else clearance[leaf])
        return np.bincount(leaf, costs, len(start)).astype(np.float32)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        begin, finish, leaf = cut(self.space, start, end, self.reach)
        return np.bincount(leaf, self.cost.steps(begin, finish), len(start))


@dataclass(frozen=True, eq=False)
class CutPlanner:
    """Goes on splitting another planner's long leaves along their lines, so a tree is as deep as its task needs."""

    planner: Planner
    space: Space
    reach: float

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        plan = self.planner(start, goal, missed)
        if not len(plan.waypoints):
            return plan
        begin, finish, leaf = cut(self.space, plan.waypoints[:-1], plan.waypoints[1:], self.reach)
        proposed = np.append(np.where(np.diff(leaf, prepend=-1), plan.depths[leaf], np.inf), 0)
        waypoints = np.concatenate([begin, plan.waypoints[-1:]])
        return Plan(plan.status, waypoints, regrow(self.space.distance(begin, finish), proposed), plan.cost)
