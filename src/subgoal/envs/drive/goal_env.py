"""The robot as a Gymnasium goal environment. An action is in m/s and rad/s."""

from functools import cached_property

import numpy as np

from subgoal.envs.drive.robot import Drive
from subgoal.envs.maze.goal_env import MapEnv
from subgoal.navigation.shape import STILL


class DriveEnv(MapEnv):
    """The reward asks for the goal's pose. The episode ends only once the robot also stands still there."""

    @cached_property
    def drive(self) -> Drive:
        return Drive(self.maze, self.config.drive)

    def _near(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        return self.drive.near(achieved, desired)

    def _bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        settings = self.config.drive
        fastest = self.drive.limits * (1 + 10 * self.config.drive.noise)
        ranges = np.full(settings.sectors, np.float32(settings.max_range))
        return self.drive.limits, np.append(-fastest, 0 * ranges), np.append(fastest, ranges)

    def _move(self, action: np.ndarray) -> tuple[np.ndarray, bool, bool]:
        noise = self.np_random.standard_normal((1, 2), np.float32)
        (state,), (contact,) = self.drive.move(self._state()[None], action[None], noise)
        self._velocity = state[3:]
        return state[:3], bool(contact), bool((abs(self._velocity) < STILL).all())

    def _sense(self) -> np.ndarray:
        state = self._state()
        return np.append(state[3:], self.drive.scan(state[None], self.maze.map.walls))

    def _state(self) -> np.ndarray:
        return np.append(self._trail[-1], self._velocity if len(self._trail) > 1 else np.zeros(2, np.float32))
