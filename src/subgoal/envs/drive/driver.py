"""From a real robot's pose and laser to a command. It passes on no motion that it has no grounds for."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subgoal.core.motion import fitting
from subgoal.core.space import numbers
from subgoal.core.values import Tasks
from subgoal.envs.drive.adapter import DriveAdapter
from subgoal.envs.drive.clock import Clock
from subgoal.envs.drive.controller import DriveController, safe_speeds, sector_bearings, turn_through
from subgoal.envs.drive.laser import Scan, View, read_scan
from subgoal.envs.drive.robot import Drive, wrapped
from subgoal.envs.surroundings import Arrays, Manifest, Surroundings, stored_maze
from subgoal.policy.policy import Policy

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


class Driver:
    def __init__(self, drive: Drive, policy: Policy, act: Callable[[Mapping[str, ArrayLike], int], np.ndarray]) -> None:
        self.drive, self.policy, self._act = drive, policy, act
        self._bearings = sector_bearings(drive.settings.sectors)
        self._body = np.zeros(drive.settings.sectors, bool)
        self.reset()

    def reset(self) -> None:
        self.status: DriveStatus = "moving"
        self._clock = Clock(self.drive.settings.period)
        self._last: tuple[View, np.ndarray, float] | None = None
        self._test: BodyTest | None = None

    def command(
        self, pose: ArrayLike, velocity: ArrayLike, scan: Iterable[Any], goal: ArrayLike, stamp: float | None
    ) -> tuple[float, float]:
        """`scan` holds the fields of a `Scan`."""
        state = np.append(numbers("pose", pose, 3), numbers("velocity", velocity, 2))
        task = self.policy.adapter.task(state[:3], goal)
        ticks = self._clock.advance(stamp)
        view = self._view(Scan(*scan), state)
        if fault := self._misplaced(task):
            return self._stop(fault)
        if view is None:
            return self._stop("no_scan")
        if view.within[abs(self._bearings) <= STRAIGHT_AHEAD].any():
            return self._stop("blocked")
        if (turn := self._look_for_body(view, state[2])) is not None:
            self.status = "moving" if turn else "blocked"
            return 0.0, turn
        observation = {"observation": np.append(state, self._readings(view, state)), "desired_goal": goal}
        speed, turn_rate = self._act(observation, ticks).tolist()
        self.status = self.policy.status
        return self._grounded(speed, turn_rate, view, task.start, state)

    def _stop(self, status: DriveStatus) -> tuple[float, float]:
        self.status = status
        return 0.0, 0.0

    def _misplaced(self, task: Tasks) -> DriveStatus | None:
        world, own = self.policy.world, self.drive.maze.map
        if not (own.covers(task.start) and own.covers(task.goal)):
            return "off_map"
        if not len(self.policy.beside(task.start)):
            return "start_in_wall"
        return None if len(fitting(world, task.goal, world.tolerance / 2)) else "goal_in_wall"

    def _view(self, scan: Scan, state: np.ndarray) -> View | None:
        """A scan is usable if it shows the way ahead."""
        view = read_scan(scan, self.drive.settings.sectors, self.drive.maze.radius)
        if self._clock.frozen_for >= BLIND_SECONDS:
            return None
        if (view.within | ~np.isnan(view.nearest))[abs(self._bearings) <= SEEN_AHEAD + 1e-6].all():
            self._last = view, state, self._clock.now
            return view
        if self._last is None or self._clock.now + self._clock.frozen_for - self._last[2] >= BLIND_SECONDS - 1e-6:
            return None
        view, then, _ = self._last
        return view.after(float(np.hypot(*(state - then)[:2])), wrapped(state[2] - then[2]))

    def _look_for_body(self, view: View, heading: float) -> float | None:
        """Where something within the disc would bar the way, a turn on the spot that shows whether it turns too.

        It is zero if the robot has failed to turn, and None if there is nothing to find out.
        """
        settings = self.drive.settings
        unexplained = view.within & ~self._body & (abs(self._bearings) <= np.pi / 2)
        if self._test and abs(wrapped(heading - self._test.heading)) >= BODY_TURN:
            self._body |= _widened(unexplained & _widened(self._test.sectors))
            unexplained &= ~self._body
            self._test = None
        if not unexplained.any():
            self._test = None
            return None
        self._test = self._test or BodyTest(unexplained, heading, self._clock.now)
        if self._clock.now - self._test.began > 1 + 2 * BODY_TURN / settings.turn_rate:
            return 0.0
        return -math.copysign(settings.turn_rate, self._bearings[self._test.sectors].sum())

    def _readings(self, view: View, state: np.ndarray) -> np.ndarray:
        """For the agent, which has always seen all round. The map stands in where the laser does not reach."""
        settings, own = self.drive.settings, self.drive.maze.map
        readings = view.nearest
        if (unseen := np.isnan(readings) | (view.open & (readings < settings.max_range))).any():
            mapped = self.drive.scan(own.inward(state[None, :3]), own.walls)[0]
            readings = np.where(unseen, np.fmax(readings, mapped), readings)
        return readings.clip(settings.min_range, settings.max_range)

    def _grounded(
        self, speed: float, turn_rate: float, view: View, place: np.ndarray, state: np.ndarray
    ) -> tuple[float, float]:
        """Keeps the speed to what the laser shows to be free. A robot that cannot see behind it turns round instead."""
        settings = self.drive.settings
        period = max(self._clock.interval, settings.period)
        unseen = np.isnan(view.nearest)
        if speed < 0 and (unseen | view.within)[abs(self._bearings) > np.pi / 2 + 1e-6].any():
            assert isinstance(self.policy.controller, DriveController)
            x, y = self.policy.controller.follower.route.waypoint[0] - place
            bearing = wrapped(np.arctan2(y, x) - self.drive.maze.map.inward(state[:3])[2])
            return 0.0, float(turn_through(settings, bearing, period)) if abs(bearing) > SEEN_AHEAD else turn_rate
        gaps = np.where(unseen, np.inf, view.nearest - self.drive.maze.radius)
        (backwards,), (forwards,) = safe_speeds(settings, gaps[None], period)
        return float(np.clip(speed, backwards, forwards)) + 0.0, turn_rate


def _widened(sectors: np.ndarray) -> np.ndarray:
    return sectors | np.roll(sectors, 1) | np.roll(sectors, -1)


def drive_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    drive = Drive(stored_maze(manifest, arrays), manifest.config.drive)
    return Surroundings(drive.world, DriveAdapter(drive), partial(Driver, drive))
