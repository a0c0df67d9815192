"""How a policy reads the robot's observations: its pose, its velocity, and the nearest reading in each sector."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.plans import Controller
from ...core.shapes import Actions, Goals, Observations, Poses
from ...core.space import rows_of
from ...core.values import Observation, Tasks
from ...errors import InputError
from ...policy.follower import Follower
from ..surroundings import Arrays, Manifest, Surroundings, stored_maze
from .controller import DriveController
from .robot import Drive


@dataclass(frozen=True, eq=False)
class DriveAdapter:
    drive: Drive

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        observed = np.array(observations["observation"], float)
        if observed.shape[1:] != (5 + (sectors := self.drive.settings.sectors),):
            raise InputError(
                f"expected x, y, heading, speed, turn rate and {sectors} ranges, not shape {observed.shape[1:]}"
            )
        rows_of("pose", observed[:, :3], 3)
        return self.fenced(observed), observed[:, :3], self.drive.maze.checked_goals(observations["desired_goal"])

    def fenced(self, observed: np.ndarray) -> np.ndarray:
        """Shortens the readings that pass into a keep-out area, so that the agent takes it for a wall."""
        if (own := self.drive.maze.map).has_keepout:
            observed[:, 5:] = np.minimum(observed[:, 5:], self.drive.scan(own.inward(observed[:, :3]), own.keepout))
        return observed

    def encode(self, observation: Observations, achieved: Goals, desired: Goals) -> Observation:
        """The goal keeps its heading, if it has one, for the `DriveController`."""
        state = self.pose(observation[..., :5])
        senses = self.drive.senses(state, observation[..., 5:].astype(np.float32))
        return Observation(state[..., :2], senses, self.pose(desired))

    def pose(self, goals: Goals) -> Poses:
        return self.drive.maze.map.inward(goals).astype(np.float32)

    def actions(self, actions: Actions) -> Actions:
        return actions * self.drive.limits

    def command(self, action: np.ndarray) -> np.ndarray:
        return action

    def controller(self, follower: Follower) -> Controller:
        return DriveController(follower, self.drive)

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        return Tasks(self.drive.maze.checked("start", start)[:2], self.drive.maze.checked("goal", goal)[:2])

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return self.drive.maze.map.outward(poses)


@dataclass(frozen=True, eq=False)
class PilotAdapter(DriveAdapter):
    """The navigator reads the observation as it comes, and has the keep-out areas on its chart."""

    def fenced(self, observed: np.ndarray) -> np.ndarray:
        return observed

    def encode(self, observation: Observations, achieved: Goals, desired: Goals) -> Observation:
        return Observation(self.pose(observation[..., :2]), observation, desired)


def drive_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    drive = Drive(stored_maze(manifest, arrays), manifest.config.drive)
    return Surroundings(drive.world, DriveAdapter(drive))
