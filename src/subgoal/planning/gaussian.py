"""The paper's planner: a full tree of Gaussian midpoints."""

from dataclasses import dataclass

import numpy as np

from subgoal.config.parts import GaussianPlannerSettings
from subgoal.core.networks import MLP, gaussian, mlp
from subgoal.core.plans import Cost, Plan
from subgoal.core.space import Space
from subgoal.core.world import World
from subgoal.planning.cost import pair_features
from subgoal.planning.straight import checked_plan
from subgoal.planning.tree import full_depths, grow

OFFSET_UNIT = 0.25
"""An offset of 1 moves the midpoint by this share of its sub-task's length."""


def midpoint(space: Space, start: np.ndarray, end: np.ndarray, offset: np.ndarray) -> np.ndarray:
    unit = OFFSET_UNIT * space.distance(start, end)[..., None] * space.stride
    return space.confine(start + space.difference(start, end) / 2 + offset * unit)


@dataclass(frozen=True, eq=False)
class GaussianPlanner:
    settings: GaussianPlannerSettings
    world: World
    net: MLP
    cost: Cost
    rng: np.random.Generator | None = None
    """Samples the midpoints. Without it they are the means."""

    @staticmethod
    def init(settings: GaussianPlannerSettings, space: Space, rng: np.random.Generator) -> MLP:
        inputs = pair_features(space, space.low, space.low).size
        return mlp(inputs, settings.width, 2 * space.size, rng, output_scale=0.01)

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        waypoints, _ = grow(self.choose, start, self.world.space.completed(goal, start), self.settings.depth)
        steps = self.cost.steps(waypoints[:-1], waypoints[1:])
        return checked_plan(self.world, waypoints, full_depths(self.settings.depth), steps.sum())

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """It keeps no record of where robots have been."""
        return np.zeros((0, self.world.space.size), np.float32)

    def choose(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """π_p: midpoints, and their offsets."""
        space = self.world.space
        offset, log_std = gaussian(self.net, pair_features(space, start, end))
        if self.rng is not None:
            offset = offset + np.exp(log_std) * self.rng.standard_normal(offset.shape, np.float32)
        return midpoint(space, start, end, offset), offset
