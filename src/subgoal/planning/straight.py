"""No planner: the agent aims straight at its goal."""

from dataclasses import dataclass

import numpy as np

from ..core.plans import Cost, Plan
from ..core.world import World


@dataclass(frozen=True, eq=False)
class StraightPlanner:
    world: World
    cost: Cost

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        waypoints = np.stack([start, self.world.space.completed(goal, start)])
        return checked_plan(self.world, waypoints, np.zeros(2, int), self.cost.steps(waypoints[:1], waypoints[1:])[0])


def checked_plan(world: World, waypoints: np.ndarray, depths: np.ndarray, steps: float) -> Plan:
    """For waypoints that no search has found free."""
    free = (world.clearance(waypoints[:-1], waypoints[1:]) > 0).all()
    return Plan("ok" if free else "crosses_wall", waypoints, depths, float(steps))
