"""How a policy reads a maze's observations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.plans import Controller
from ...core.shapes import Actions, Goals, Observations, Poses, Ranges, Senses
from ...core.values import Observation, Tasks
from ...errors import InputError
from ...maps.maze import Maze
from ..surroundings import Arrays, Manifest, Surroundings, stored_maze


def centred(ranges: Ranges) -> Senses:
    """Range readings as network input."""
    return 3 * ranges - 1.5


@dataclass(frozen=True, eq=False)
class MazeAdapter:
    maze: Maze

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Also shortens the readings that pass into a keep-out area, so that the agent takes it for a wall."""
        maze, size, rays = self.maze, self.maze.space.size, self.maze.settings.rays
        observed = np.array(observations["observation"], float)
        if observed.ndim != 2 or observed.shape[1] < size or (rays and observed.shape[1] != size + rays):
            raise InputError(
                f"expected a pose of {size} numbers and {rays} range readings, not shape {observed.shape[1:]}"
            )
        desired = maze.checked_goals(observations["desired_goal"])
        poses = maze.map.inward(observed[:, :size])
        for robot in maze.space.doubtful(poses):
            poses[robot] = maze.checked("start", observed[robot, :size])
            if len(maze.space.doubtful(poses[[robot]].astype(np.float32))):
                raise InputError(f"the pose {observed[robot, :size].tolist()} is off the map")
        observed = observed[:, : size + rays]
        if maze.map.has_keepout:
            observed[:, size:] = np.minimum(observed[:, size:], maze.sense(poses.astype(np.float32), maze.map.blocked))
        return observed, observed[:, :size], desired

    def encode(self, observation: Observations, achieved: Goals, desired: Goals) -> Observation:
        size = self.maze.space.size
        ranges = observation[..., size:].astype(np.float32)
        return Observation(self.pose(observation[..., :size]), centred(ranges), self.pose(desired))

    def pose(self, goals: Goals) -> Poses:
        """A heading may be left outside ±π, since all that reads one wraps it."""
        return self.maze.map.inward(goals).astype(np.float32)

    def actions(self, actions: Actions) -> Actions:
        return actions

    def command(self, action: np.ndarray) -> np.ndarray:
        return action

    def controller(self, follower: Controller) -> Controller:
        return follower

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        return Tasks(self.maze.checked("start", start), self.maze.checked("goal", goal))

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return self.maze.map.outward(poses)


def maze_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    maze = stored_maze(manifest, arrays)
    return Surroundings(maze.world if manifest.config.collision_query else maze.world.unmapped(), MazeAdapter(maze))
