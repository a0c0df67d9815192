"""How a policy reads the robot's observations: its pose, its velocity, and the nearest reading in each sector."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subgoal.drive.robot import Drive
from subgoal.errors import InputError
from subgoal.space import AnyArray
from subgoal.types import Observation, Tasks


@dataclass(frozen=True, eq=False)
class DriveInterface:
    drive: Drive

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        felt, desired = np.array(observation["observation"], float), observation["desired_goal"]
        if felt.shape != (5 + (sectors := self.drive.settings.sectors),):
            raise InputError(f"expected x, y, heading, speed, turn rate and {sectors} ranges, not shape {felt.shape}")
        self.task(felt[:3], desired)
        return self.fenced(felt[None]), felt[None, :3], np.array(desired, float)[None]

    def fenced(self, felt: np.ndarray) -> np.ndarray:
        """Shortens the readings that pass into a keep-out area, so that the agent takes it for a wall."""
        if (own := self.drive.maze.map).has_keepout:
            felt[:, 5:] = np.minimum(felt[:, 5:], self.drive.scan(own.inward(felt[:, :3]), own.keepout))
        return felt

    def from_scan(
        self, pose: ArrayLike, velocity: ArrayLike, ranges: ArrayLike, angle_min: float, angle_increment: float
    ) -> np.ndarray:
        """An observation from a laser scan of any length and field of view.

        As in ROS, inf means that nothing is in range and -inf that something is too close. Any other reading below
        the least range, and NaN, mean nothing. The map stands in for a sector without a reading.
        """
        settings, maze = self.drive.settings, self.drive.maze
        state, ranges = np.append(pose, velocity).astype(float), np.array(ranges, float).ravel()
        if np.shape(pose) != (3,) or state.shape != (5,) or not np.isfinite([*state, angle_min, angle_increment]).all():
            raise InputError(
                "expected a pose of x, y and heading, a speed and a turn rate, and scan angles, all finite"
            )
        valid = ((ranges >= settings.min_range) & (ranges > 0)) | np.isneginf(ranges)
        turns = (angle_min + angle_increment * np.flatnonzero(valid)) / (2 * np.pi)
        nearest = np.full(settings.sectors, np.nan)
        np.fmin.at(nearest, np.round(turns * settings.sectors).astype(int) % settings.sectors, ranges[valid])
        if (blind := np.isnan(nearest)).any():
            nearest[blind] = self.drive.scan(maze.map.inward(state[None, :3]), maze.map.walls)[0, blind]
        return np.concatenate([state, nearest.clip(settings.min_range, settings.max_range)])

    def encode(self, observation: AnyArray, achieved: AnyArray, desired: AnyArray) -> Observation:
        """The goal keeps its heading, if it has one, for the `Pilot`."""
        state = self.pose(observation[..., :5])
        senses = self.drive.senses(state, observation[..., 5:].astype(np.float32))
        return Observation(state[..., :2], senses, self.pose(desired))

    def pose(self, goals: AnyArray) -> AnyArray:
        return self.drive.maze.map.inward(goals).astype(np.float32)

    def actions(self, actions: AnyArray) -> AnyArray:
        return actions * self.drive.limits

    def command(self, action: np.ndarray) -> np.ndarray:
        return action

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        return Tasks(self.drive.maze.checked("start", start)[:2], self.drive.maze.checked("goal", goal)[:2])

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return self.drive.maze.map.outward(poses)
