"""Two fixed rules about copilot's agent: how a journey ends, and how fast the robot may close on what it sees."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.values import Observation
from ...navigation.laser import sector_bearings
from ...navigation.shape import aligned, at_rest, turn_through, wrapped
from ...policy.follower import Follower
from .robot import Drive

if TYPE_CHECKING:
    from subgoal.config.tasks import DriveSettings

CLOSING = 0.4
"""The most that a step takes of the gap to an obstacle."""
SPARE = 0.01
"""Of that gap, in metres, what is never used."""


class DriveController:
    """Lets a follower drive to the goal's position, then stops the robot and turns it, which can touch nothing."""

    def __init__(self, follower: Follower, drive: Drive) -> None:
        self.follower = follower
        self.drive = drive
        self.status = follower.status.copy()
        self._docked, self._aligned = np.zeros((2, len(self.status)), bool)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """Speeds and turn rates. A stage is left at a wider bound than it was entered, so jitter restarts nothing."""
        settings = self.drive.settings
        place = seen.goal[:, :2]
        late = self.follower.route.slow  # it shies from a goal beside a wall, and may as well stop
        self._docked = (self._docked | late) & (np.linalg.norm(place - seen.pose, axis=1) <= 0.9 * settings.tolerance)
        pose = np.where(self._docked[:, None], place, seen.pose)
        command = self.follower.act(Observation(pose, seen.senses, place), active)
        command[:, 0] = command[:, 0].clip(*safe_speeds(settings, self.drive.gaps(seen.senses), settings.period))
        self._docked = self.follower.status == "arrived"
        error = wrapped(seen.goal[:, 2:] - seen.senses[:, :1]).sum(1)
        self._aligned = self._docked & aligned(settings, error, self._aligned)
        turning = active & self._docked & ~self._aligned
        command[turning, 1] = turn_through(settings, error, settings.period)[turning]
        slow = at_rest(seen.senses[:, 1:3] * self.drive.limits)
        self.status = np.where(self._docked & ~(self._aligned & slow), "moving", self.follower.status)
        return command

    def reset(self, robots: np.ndarray) -> None:
        self.follower.reset(robots)
        self.status[robots] = "moving"
        self._docked[robots] = self._aligned[robots] = False


def safe_speeds(settings: DriveSettings, gaps: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """Backwards and forwards. An obstacle is taken to lie at the edge of its sector that is nearer the way."""
    gaps = np.maximum(gaps - SPARE, 0)
    closing = np.minimum(CLOSING * gaps / period, np.sqrt(settings.acceleration * gaps))
    off_ahead = abs(sector_bearings(settings.sectors))
    shares = np.cos(np.maximum(np.stack([np.pi - off_ahead, off_ahead]) - np.pi / settings.sectors, 0))[:, None]
    backwards, forwards = np.where(shares > 0, closing / abs(shares), np.inf).min(-1)
    return -backwards, forwards
