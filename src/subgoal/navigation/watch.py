"""Whether the laser gives grounds to move at all, and which of its readings are of the robot's own body."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from .clock import Clock
from .laser import View, sector_bearings
from .shape import wrapped

if TYPE_CHECKING:
    from subgoal.config.tasks import DriveSettings

DriveStatus = Literal[
    "moving", "arrived", "no_route", "stuck", "blocked", "no_scan", "start_in_wall", "goal_in_wall", "off_map"
]
BLIND_SECONDS = 0.5
"""For which the last usable scan stands in."""
SEEN_AHEAD = np.pi / 6
"""Either side of the heading, what the laser must see for the robot to go forwards."""
STRAIGHT_AHEAD = np.pi / 8
"""Either side of the heading, where nothing is ever taken for the robot's own body."""
BODY_TURN = np.pi / 2
"""What keeps its bearing while the robot turns this far is a part of the robot."""


class BodyTest(NamedTuple):
    sectors: np.ndarray
    heading: float
    began: float


class Watch:
    def __init__(self, settings: DriveSettings, sectors: int) -> None:
        self.settings = settings
        self.bearings = sector_bearings(sectors)
        self._body = np.zeros(sectors, bool)
        self.reset()

    def reset(self) -> None:
        """What it has learned of the body stays."""
        self.clock = Clock(self.settings.period)
        self._test: BodyTest | None = None
        self.forget_view()

    def forget_view(self) -> None:
        """The poses that it is given from now on are in another frame."""
        self._last: tuple[View, np.ndarray, float] | None = None

    def usable(self, view: View, pose: np.ndarray) -> View | None:
        """The view itself if it shows the way ahead, or else for a short while what is left of the last that did."""
        if self.clock.frozen_for >= BLIND_SECONDS:
            return None
        if (view.within | ~np.isnan(view.nearest))[abs(self.bearings) <= SEEN_AHEAD + 1e-6].all():
            self._last = view, pose, self.clock.now
            return view
        if self._last is None or self.clock.now + self.clock.frozen_for - self._last[2] >= BLIND_SECONDS - 1e-6:
            return None
        view, then, _ = self._last
        return view.after(float(np.hypot(*(pose - then)[:2])), wrapped(pose[2] - then[2]))

    def hindrance(self, view: View, heading: float) -> float | None:
        """Where something within the robot would bar the way, a turn on the spot that shows whether it turns too.

        It is zero if the thing is straight ahead or the robot has failed to turn, and None if nothing is in the way.
        """
        if view.within[abs(self.bearings) <= STRAIGHT_AHEAD].any():
            return 0.0
        unexplained = view.within & ~self._body & (abs(self.bearings) <= np.pi / 2)
        if self._test and abs(wrapped(heading - self._test.heading)) >= BODY_TURN:
            self._body |= _widened(unexplained & _widened(self._test.sectors))
            unexplained &= ~self._body
            self._test = None
        if not unexplained.any():
            self._test = None
            return None
        self._test = self._test or BodyTest(unexplained, heading, self.clock.now)
        if self.clock.now - self._test.began > 1 + 2 * BODY_TURN / self.settings.turn_rate:
            return 0.0
        return -math.copysign(self.settings.turn_rate, self.bearings[self._test.sectors].sum())


def _widened(sectors: np.ndarray) -> np.ndarray:
    return sectors | np.roll(sectors, 1) | np.roll(sectors, -1)
