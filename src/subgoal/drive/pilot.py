"""Two fixed rules about the learned agent: how a journey ends, and how fast the robot may close on what it sees."""

import numpy as np

from subgoal.drive.robot import STILL, Drive, wrapped
from subgoal.follower import Follower
from subgoal.types import Observation

TURN_GAIN = 0.3
"""Share of the heading's error that a step removes. Low enough to stay steady under a step of delay."""
CLOSING = 0.4
"""The most that a step takes of the gap to an obstacle."""
SPARE = 0.01
"""Of that gap, in metres, what is never used."""


class Pilot:
    """Lets a follower drive to the goal's position, then stops the robot and turns it, which can touch nothing."""

    def __init__(self, follower: Follower, drive: Drive) -> None:
        self.follower, self.drive, self.status = follower, drive, follower.status.copy()
        self._docked, self._aligned = np.zeros((2, len(self.status)), bool)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """Speeds and turn rates. A stage is left at a wider bound than it was entered, so jitter restarts nothing."""
        settings, place, course = self.drive.settings, seen.goal[:, :2], self.follower.course
        late = 2 * course.clock > course.patience  # it shies from a goal beside a wall, and may as well stop
        self._docked = (self._docked | late) & (np.linalg.norm(place - seen.pose, axis=1) <= 0.9 * settings.tolerance)
        pose = np.where(self._docked[:, None], place, seen.pose)
        command = self.follower.act(Observation(pose, seen.senses, place), active)
        command[:, 0] = command[:, 0].clip(*self._safe_speeds(seen.senses))
        self._docked = self.follower.status == "arrived"
        error = wrapped(seen.goal[:, 2:] - seen.senses[:, :1]).sum(1)
        self._aligned = self._docked & (abs(error) <= np.where(self._aligned, 0.9, 0.5) * settings.heading_tolerance)
        stoppable = np.minimum(np.sqrt(settings.turn_acceleration * abs(error)), settings.turn_rate)
        turning = active & self._docked & ~self._aligned
        command[turning, 1] = np.clip(TURN_GAIN * error / settings.period, -stoppable, stoppable)[turning]
        slow = (abs(seen.senses[:, 1:3]) * self.drive.limits < 5 * STILL).all(1)  # a real robot never reads zero
        self.status = np.where(self._docked & ~(self._aligned & slow), "moving", self.follower.status)
        return command

    def _safe_speeds(self, senses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Backwards and forwards. An obstacle is taken to lie at the edge of its sector that is nearer the way."""
        settings, gaps = self.drive.settings, np.maximum(self.drive.gaps(senses) - SPARE, 0)
        closing = np.minimum(CLOSING * gaps / settings.period, np.sqrt(settings.acceleration * gaps))
        off_ahead = abs(wrapped(np.arange(settings.sectors) * 2 * np.pi / settings.sectors))
        shares = np.cos(np.maximum(np.stack([np.pi - off_ahead, off_ahead]) - np.pi / settings.sectors, 0))[:, None]
        backwards, forwards = np.where(shares > 0, closing / abs(shares), np.inf).min(-1)
        return -backwards, forwards
