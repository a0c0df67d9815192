"""A runner's sense of time: from the stamps that it is given, or else a period for each call."""

import math
import time

from ..errors import InputError

LONGEST_GAP = 1.0
"""Seconds. A longer one between calls is a pause, and no time that the robot has had for its sub-task."""


class Clock:
    def __init__(self, period: float) -> None:
        self.period = period
        self.now = 0.0
        self.interval = period
        """Between calls."""
        self._stamp: float | None = None
        self._changed_at = 0.0
        self.repeats = 0
        """Calls since the stamp last changed."""
        self._paced = False

    def advance(self, stamp: float | None) -> None:
        """For a new call."""
        if stamp is not None and not math.isfinite(stamp):
            raise InputError(f"the stamp must be a finite number of seconds, not {stamp}")
        if stamp is not None and stamp == self._stamp:
            self.repeats += 1
            return
        seconds = self.period
        if stamp is not None and self._stamp is not None and stamp > self._stamp:
            seconds = stamp - self._stamp
            self.interval = min(seconds / (self.repeats + 1), LONGEST_GAP)
            self._paced = True
        self._stamp = stamp
        self._changed_at = time.monotonic()
        self.repeats = 0
        self.now += seconds

    @property
    def present(self) -> float:
        """Unlike `now`, it goes on while a timer hands on the same scan."""
        return self.now + self.repeats * self.interval

    @property
    def frozen_for(self) -> float:
        """Seconds for which the stamp has stayed the same, as when a timer hands on a dead laser's last scan."""
        if not self.repeats:
            return 0.0
        return max(time.monotonic() - self._changed_at, self.repeats * self.interval if self._paced else 0)
