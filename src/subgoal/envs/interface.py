"""How a policy reads a maze's observations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subgoal.envs.maze import Maze
from subgoal.errors import InputError
from subgoal.space import AnyArray
from subgoal.types import Observation, Tasks


def centred(ranges: AnyArray) -> AnyArray:
    """Range readings as network input."""
    return 3 * ranges - 1.5


@dataclass(frozen=True, eq=False)
class MazeInterface:
    maze: Maze

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Also shortens the readings that pass into a keep-out area, so that the agent takes it for a wall."""
        maze, size, rays = self.maze, self.maze.space.size, self.maze.settings.rays
        felt, desired = np.array(observation["observation"], float), observation["desired_goal"]
        if felt.ndim != 1 or len(felt) < size or (rays and len(felt) != size + rays):
            raise InputError(f"expected a pose of {size} numbers and {rays} range readings, not shape {felt.shape}")
        pose = self.task(felt[:size], desired).start
        if (pose < maze.space.low).any() or (pose > maze.space.high).any():
            raise InputError(f"the pose {felt[:size].tolist()} is off the map")
        felt = felt[None, : size + rays]
        if maze.map.has_keepout:
            felt[:, size:] = np.minimum(felt[:, size:], maze.sense(pose[None], maze.map.blocked))
        return felt, felt[:, :size], np.array(desired, float)[None]

    def encode(self, observation: AnyArray, achieved: AnyArray, desired: AnyArray) -> Observation:
        size = self.maze.space.size
        ranges = observation[..., size:].astype(np.float32)
        return Observation(self.pose(observation[..., :size]), centred(ranges), self.pose(desired))

    def pose(self, goals: AnyArray) -> AnyArray:
        """A heading may be left outside ±π, since all that reads one wraps it."""
        return self.maze.map.inward(goals).astype(np.float32)

    def actions(self, actions: AnyArray) -> AnyArray:
        return actions

    def command(self, action: np.ndarray) -> np.ndarray:
        return action

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        return Tasks(self.maze.checked("start", start), self.maze.checked("goal", goal))

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return self.maze.map.outward(poses)
