"""From a real robot's pose and laser to a command of copilot's. It passes on no motion without grounds."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subgoal.core.motion import fitting
from subgoal.core.space import numbers
from subgoal.core.values import Tasks
from subgoal.envs.drive.adapter import DriveAdapter
from subgoal.envs.drive.controller import DriveController, safe_speeds
from subgoal.envs.drive.robot import Drive
from subgoal.envs.surroundings import Arrays, Manifest, Surroundings, stored_maze
from subgoal.navigation.laser import Scan, View, read_scan
from subgoal.navigation.shape import turn_through, wrapped
from subgoal.navigation.traction import Traction
from subgoal.navigation.watch import SEEN_AHEAD, DriveStatus, Watch
from subgoal.policy.policy import Policy


class Driver:
    def __init__(self, drive: Drive, policy: Policy, act: Callable[[Mapping[str, ArrayLike], int], np.ndarray]) -> None:
        self.drive, self.policy, self._act = drive, policy, act
        self._watch = Watch(drive.settings, drive.settings.sectors)
        self.reset()

    def reset(self) -> None:
        self.status: DriveStatus = "moving"
        self._watch.reset()
        self._traction = Traction(self.drive.maze.radius)
        self._sent = np.zeros(2)
        self._goal = np.zeros(0)

    def command(
        self, pose: ArrayLike, velocity: ArrayLike, scan: Iterable[Any], goal: ArrayLike, stamp: float | None
    ) -> tuple[float, float]:
        """`scan` holds the fields of a `Scan`. Once it has arrived or is stuck, it stays until the goal changes."""
        state = np.append(numbers("pose", pose, 3), numbers("velocity", velocity, 2))
        task = self.policy.adapter.task(state[:3], goal)
        wanted = np.array(goal, float)
        if wanted.shape != self._goal.shape or abs(wanted - self._goal).max() > self.drive.settings.tolerance / 100:
            self._goal = wanted
            self._traction = Traction(self.drive.maze.radius)
        elif self.status in ("arrived", "stuck"):
            return 0.0, 0.0
        command = self._decide(state, task, scan, goal, stamp)
        self._sent = np.array(command)
        return command

    def _decide(
        self, state: np.ndarray, task: Tasks, scan: Iterable[Any], goal: ArrayLike, stamp: float | None
    ) -> tuple[float, float]:
        ticks = self._watch.clock.advance(stamp)
        read = read_scan(Scan(*scan).checked(), self.drive.settings.sectors, self.drive.maze.radius)
        view = self._watch.usable(read, state)
        if fault := self._misplaced(task):
            return self._stop(fault)
        if view is None:
            return self._stop("no_scan")
        if (turn := self._watch.hindrance(view, state[2])) is not None:
            self.status = "moving" if turn else "blocked"
            return 0.0, turn
        if self._traction.holds(state[:3], self._sent, self._watch.clock.present, self._watch.clock.interval):
            return self._stop("stuck")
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
        period = max(self._watch.clock.interval, settings.period)
        unseen = np.isnan(view.nearest)
        if speed < 0 and (unseen | view.within)[abs(self._watch.bearings) > np.pi / 2 + 1e-6].any():
            assert isinstance(self.policy.controller, DriveController)
            x, y = self.policy.controller.follower.route.waypoint[0] - place
            bearing = wrapped(np.arctan2(y, x) - self.drive.maze.map.inward(state[:3])[2])
            return 0.0, float(turn_through(settings, bearing, period)) if abs(bearing) > SEEN_AHEAD else turn_rate
        gaps = np.where(unseen, np.inf, view.nearest - self.drive.maze.radius)
        (backwards,), (forwards,) = safe_speeds(settings, gaps[None], period)
        return float(np.clip(speed, backwards, forwards)) + 0.0, turn_rate


def drive_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    drive = Drive(stored_maze(manifest, arrays), manifest.config.drive)
    return Surroundings(drive.world, DriveAdapter(drive), partial(Driver, drive))
