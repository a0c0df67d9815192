"""No planner: the agent aims straight at its goal."""

from dataclasses import dataclass

import numpy as np

from subgoal.types import Cost, Plan, World


@dataclass(frozen=True, eq=False)
class StraightPlanner:
    world: World
    cost: Cost

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        waypoints = np.stack([start, self.world.space.completed(goal, start)])
        leaf = waypoints[:1], waypoints[1:]
        free = self.world.clearance(*leaf)[0] > 0
        return Plan("ok" if free else "crosses_wall", waypoints, np.zeros(2, int), float(self.cost.steps(*leaf)[0]))
