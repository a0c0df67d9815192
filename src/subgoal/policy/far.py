"""The agent's second head, for goals beyond a leaf. It is one small network, and reads no map, graph or plan."""

from dataclasses import dataclass

import numpy as np

from ..core.networks import MLP, mlp
from ..core.plans import Control
from ..core.space import Space
from ..core.values import Observation

FAR_WIDTH = 192
FAR_WAVE = 12.5
"""In steps, the finest detail of a map that the head resolves."""
FAR_AIM = 8.0
"""In steps, how far ahead the head aims."""


def far_features(space: Space, pose: np.ndarray, goal: np.ndarray) -> np.ndarray:
    offset = space.offset(pose, goal)
    length = np.linalg.norm(offset, axis=-1, keepdims=True)
    both = space.waves(pose, FAR_WAVE), space.waves(goal, FAR_WAVE)
    return np.concatenate(
        [*both, 2 * offset / (length + FAR_AIM), np.log(length / FAR_AIM + 0.2)], -1, dtype=np.float32
    )


def far_head(space: Space, rng: np.random.Generator) -> MLP:
    """It gives the log-odds that the goal is a single leaf away, and then the way to set out if it is not."""
    net = mlp(far_features(space, space.low, space.low).size, FAR_WIDTH, 1 + space.size, rng, output_scale=0.01)
    net.biases[-1][0] = 1.0  # untrained, it leaves every goal to the near head
    return net


@dataclass(frozen=True, eq=False)
class FarControl:
    """Gives a far goal the action that the near head has for a goal on the way there."""

    near: Control
    space: Space
    net: MLP

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        output = self.net(far_features(self.space, seen.pose, waypoint))
        way = output[:, 1:] * ~self.space.context
        aim = seen.pose + way * self.space.stride * (FAR_AIM / (np.linalg.norm(way, axis=1, keepdims=True) + 1e-6))
        return self.near(seen, np.where(output[:, :1] > 0, waypoint, aim), noise)
