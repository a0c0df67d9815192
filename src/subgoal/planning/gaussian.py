"""The paper's planner: a full tree of Gaussian midpoints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.networks import MLP, gaussian, mlp
from ..core.plans import Cost, Plan
from ..core.space import Space
from ..core.world import World
from .cost import pair_features
from .straight import checked_plan
from .tree import full_depths, grow

if TYPE_CHECKING:
    from subgoal.config.parts import GaussianPlannerSettings

OFFSET_UNIT = 0.25
"""An offset of 1 moves the midpoint by this share of its sub-task's length."""
FINEST_WAVE = 12.5
"""In steps."""


def midpoint(space: Space, start: np.ndarray, end: np.ndarray, offset: np.ndarray) -> np.ndarray:
    unit = OFFSET_UNIT * space.distance(start, end)[..., None] * space.stride
    return space.confine(start + space.difference(start, end) / 2 + offset * unit)


def node_features(settings: GaussianPlannerSettings, space: Space, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """On a short sub-task what matters most is where the walls lie about its middle."""
    if settings.view == "ends":
        return pair_features(space, start, end)
    offset = space.offset(start, end)
    length = space.distance(start, end)[..., None]
    poses = start, end, start + offset * space.stride / 2
    waves = [space.waves(pose, FINEST_WAVE) for pose in poses]
    shape = offset / 36, offset / (length + 3), np.log(length / 9 + 0.2)
    slants = [_slant(pose[..., space.wraps], offset) for pose in poses] if space.wraps.any() else []
    return np.concatenate([*waves, *shape, *slants], -1, dtype=np.float32)


def _slant(heading: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """How a body lies to its way. It passes best lengthwise, whichever end goes first."""
    angle = 2 * (heading - np.arctan2(offset[..., 1:2], offset[..., :1]))
    return 2 * np.concatenate([np.cos(angle), np.sin(angle)], -1)


@dataclass(frozen=True, eq=False)
class GaussianPlanner:
    settings: GaussianPlannerSettings
    world: World
    net: MLP
    cost: Cost

    @staticmethod
    def init(settings: GaussianPlannerSettings, space: Space, rng: np.random.Generator) -> MLP:
        inputs = node_features(settings, space, space.low, space.low).size
        return mlp(inputs, settings.width, 2 * space.size, rng, output_scale=0.01)

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        waypoints = grow(self.choose, np.stack([start, self.world.space.completed(goal, start)]), self.settings.depth)
        steps = self.cost.steps(waypoints[:-1], waypoints[1:])
        return checked_plan(self.world, waypoints, full_depths(self.settings.depth), steps.sum())

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """It keeps no record of where robots have been."""
        return np.zeros((0, self.world.space.size), np.float32)

    def choose(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The means of π_p."""
        space = self.world.space
        features = node_features(self.settings, space, start, end)
        offset = gaussian(self.net, features.reshape(-1, features.shape[-1]))[0]
        return midpoint(space, start, end, offset.reshape(start.shape))
