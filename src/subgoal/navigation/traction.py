"""Notices that the robot does not go where it is sent, as when something under the laser's plane holds it."""

from collections import deque

import numpy as np

from .shape import driven, length_of, wrapped

WINDOW = 2.4
"""Seconds over which commands and poses are compared. It is well beyond the longest delay."""
LEAST_SENT = 0.1
"""In metres, how far the commands must have sent some part of the robot for there to be a verdict."""
HELD_BELOW = 0.25
"""The share of that below which the robot is held."""


class Traction:
    """It goes by the pose, since wheels that slip tell the odometry that all is well."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._history: deque[tuple[float, ...]] = deque()  # a time, the pose, and where the commands alone lead
        self._sent = np.zeros(3)

    def holds(self, pose: np.ndarray, command: np.ndarray, now: float, interval: float) -> bool:
        """Takes the command that was in force until now."""
        self._sent = driven(self._sent, command, np.array(interval))
        self._history.append((now, *pose, *self._sent))
        while len(self._history) > 1 and now - self._history[1][0] >= WINDOW - 1e-6:
            self._history.popleft()
        if now - self._history[0][0] < WINDOW - 1e-6:
            return False
        rows = np.array(self._history)
        early = rows[:, 0] <= now - WINDOW / 2  # later commands may still be on their way
        sent = self._furthest(rows[early, 4:])
        return sent >= LEAST_SENT and self._furthest(rows[:, 1:4]) < HELD_BELOW * sent

    def _furthest(self, poses: np.ndarray) -> float:
        changes = poses - poses[0]
        return float((length_of(changes[:, :2]) + self._radius * abs(wrapped(changes[:, 2]))).max())
