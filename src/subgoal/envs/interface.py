"""How a policy reads a maze's observations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subgoal.errors import InputError
from subgoal.types import Observation, Tasks, World


def centred(ranges: np.ndarray) -> np.ndarray:
    """Range readings as network input."""
    return 3 * ranges - 1.5


@dataclass(frozen=True, eq=False)
class MazeInterface:
    world: World

    def observe(self, observation: Mapping[str, ArrayLike]) -> Observation:
        size, rays = self.world.space.size, self.world.senses
        felt = np.asarray(observation["observation"], np.float32)
        if felt.ndim != 1 or len(felt) < size or (rays and len(felt) != size + rays):
            raise InputError(f"expected a pose of {size} numbers and {rays} range readings, not shape {felt.shape}")
        pose, goal = self.task(felt[:size], observation["desired_goal"])
        if (pose < self.world.space.low).any() or (pose > self.world.space.high).any():
            raise InputError(f"the pose {pose.tolist()} is off the map")
        return Observation(pose[None], centred(felt[None, size : size + rays]), goal[None])

    def command(self, action: np.ndarray) -> np.ndarray:
        return action

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        return Tasks(self.world.space.checked("start", start), self.world.space.checked("goal", goal))

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return poses
