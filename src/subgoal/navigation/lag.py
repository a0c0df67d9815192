"""The commands that are still on their way. It measures their delay, and says where they will have put the robot."""

from collections import deque

import numpy as np

from .shape import driven

DELAYS = np.linspace(0, 1, 21)
"""Those that it tells apart, in seconds."""
PIECES = 6


class Lag:
    def __init__(self, known: float, limits: np.ndarray) -> None:
        self._known = known
        self._limits = limits
        self._errors = np.zeros(len(DELAYS))
        self._sent: deque[tuple[float, ...]] = deque()  # when it would be reached with no delay; the command

    @property
    def delay(self) -> float:
        return max(self._known, float(DELAYS[self._errors.round(9).argmin()]))

    @property
    def last(self) -> np.ndarray:
        return np.array(self._sent[-1][1:])

    def note(self, velocity: np.ndarray, now: float) -> None:
        """At first, or after a pause, the robot is taken to be doing as it was told."""
        if not self._sent or now - self._sent[-1][0] > DELAYS[-1]:
            self._sent = deque([(now, *velocity.clip(-self._limits, self._limits))])
        self._errors += (((self._expected(now - DELAYS) - velocity) / self._limits) ** 2).sum(1)

    def send(self, command: np.ndarray, reached: float) -> None:
        self._sent.append((max(reached, self._sent[-1][0]), command[0], command[1]))
        while len(self._sent) > 2 and reached - self._sent[1][0] > 2 * DELAYS[-1]:
            self._sent.popleft()

    def ahead(self, pose: np.ndarray, now: float) -> np.ndarray:
        """The pose at which a command that is given now will find the robot."""
        if delay := self.delay:
            for velocity in self._expected(now - delay * (PIECES - 0.5 - np.arange(PIECES)) / PIECES):
                pose = driven(pose, velocity, delay / PIECES)
        return pose

    def _expected(self, times: np.ndarray) -> np.ndarray:
        when, *commands = np.array(self._sent).T
        return np.stack([np.interp(times, when, part) for part in commands], -1)
