"""The check on every command: the robot must be able to stop, touching nothing, in what it has seen to be free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .memory import Memory
from .shape import driven, least_distances, length_of, placed_at, seen_from
from .steering import Steering

HELD = 1.5
"""Intervals for which a command is taken to hold before the robot brakes."""
LOOK_EVERY = 0.08
"""Metres along the way to a stop."""
ELBOW_ROOM = 0.15
"""In metres, what it leaves of its own half of the gap to something ahead that moves."""
SHUFFLES = np.array([(way, turn) for way in (1, -1) for turn in (0, 0.15, -0.15, 0.4, -0.4)])
SHUFFLE_SECONDS = 0.8
SLOWER = np.linspace(1, 0, 6)
ASIDE = np.array([0, -0.15, 0.15, -0.4, 0.4, -1, 1])
"""The speeds and turn rates that are tried in place of a vetoed command, as shares of what can be reached."""


@dataclass(frozen=True, eq=False)
class Safety:
    """For one moment."""

    steering: Steering
    memory: Memory
    pose: np.ndarray
    points: np.ndarray
    now: float
    interval: float

    def allows(self, commands: np.ndarray) -> np.ndarray:
        """A robot that is within the margin already may go on, if it gets no nearer."""
        shape, settings = self.steering.shape, self.steering.settings
        seconds = self.steering.stopping(commands, HELD * max(self.interval, settings.period))
        speeds = abs(commands) @ [1, shape.outer if len(shape.corners) else 0]
        travel = (speeds * seconds).max()
        shares = np.linspace(0.02, 1, min(4 + int(travel / LOOK_EVERY), 30))
        poses = driven(self.pose, commands[:, None], seconds[:, None] * shares)
        margins = self.steering.margin(speeds)
        points, present = self._within(travel + margins.max())
        # A reading that noise has put too near excuses only itself.
        excused = np.minimum(present, present.min(initial=np.inf) + 4 * settings.range_noise) - 1e-9
        gaps = shape.gap(seen_from(poses[:, :, None], points)).min(1)
        allowed = (gaps >= np.minimum(margins[:, None], excused)).all(1)
        sweeps = np.column_stack([commands[:, 0], speeds - abs(commands[:, 0])])
        allowed &= (sweeps * (seconds + settings.delay)[:, None] <= self._own_halves).all(1)
        if (moving := allowed & (commands[:, 0] != 0)).any():
            allowed[moving] = self._in_sight(poses[moving], commands[moving, 0] > 0)
        return allowed

    def _within(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The points that lie so near to the outline, and their gaps."""
        shape, place = self.steering.shape, self.pose[:2]
        points = [self.points[length_of(self.points - place) <= shape.outer + reach]]
        points.append(self.memory.hits_near(place, shape.outer + LOOK_EVERY))
        if len(shape.corners):  # one could slip between two points of the lattice
            points.append(self.memory.chart.faces_near(place, shape.outer + LOOK_EVERY))
        near = np.concatenate(points)
        gaps = shape.gap(seen_from(self.pose, near))
        return near[gaps <= reach], gaps[gaps <= reach]

    @cached_property
    def _own_halves(self) -> np.ndarray:
        """How far it may go on, and a corner swing. What has lately moved needs the other half of the gap."""
        points = seen_from(self.pose, self.memory.stirring)
        halves = self.steering.shape.gap(points).clip(0) / 2
        ahead = points[:, 0] > 0
        onward = halves[ahead] * length_of(points[ahead]) / points[ahead, 0] - ELBOW_ROOM
        return np.array([max(onward.min(initial=np.inf), 0), halves.min(initial=np.inf)])

    def instead(self, command: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The nearest command that it allows. With none, the robot brakes along the arc that was last allowed."""
        limits = self.steering.limits
        most = self.steering.accelerations * self.interval
        slowest = np.clip(0, last[0] - most[0], last[0] + most[0])
        turns = np.append(command[1] + ASIDE * most[1], 0).clip(last[1] - most[1], last[1] + most[1])
        others = np.stack(np.meshgrid(slowest + SLOWER * (command[0] - slowest), turns.clip(-limits[1], limits[1])), -1)
        others = others.reshape(-1, 2)
        others = others[(((others - command) / limits) ** 2).sum(1).round(12).argsort(kind="stable")]
        if not slowest:  # standing still is always allowed, but would leave the agent where it is for ever
            others = others[(others[:, 0] != 0) | (command[0] == 0)]
        for some in np.array_split(others, 4):
            if len(some) and (allowed := self.allows(some)).any():
                return some[allowed.argmax()]
        if not slowest and command[0] > 0:
            away = np.array([0, np.clip(self._turn_away(), last[1] - most[1], last[1] + most[1])])
            if self.allows(away[None])[0]:
                return away
        return braked(last, most)

    def room_to_turn(self, last: np.ndarray, backing: np.ndarray) -> np.ndarray | None:
        """A slow move that gains room to turn on the spot. None if it has enough, as a disc always does, or gains none.

        `backing` is the speed at which the robot may reverse, and how far.
        """
        steering = self.steering
        targets = SHUFFLES * [backing[0], steering.limits[1]]
        targets = targets[(targets[:, 0] > 0) | (backing[1] > 0)]
        places = driven(self.pose, targets, SHUFFLE_SECONDS)[:, :2]
        present, *rooms = least_distances(np.concatenate([self.pose[None, :2], places]), self.points)
        if not len(steering.shape.corners) or present >= steering.shape.outer + LOOK_EVERY:
            return None
        most = steering.accelerations * self.interval
        commands = targets.clip(last - most, last + most)
        gains = np.where(self.allows(commands), rooms - present, 0)
        return commands[gains.argmax()] if gains.max() > 0.01 else None

    def _turn_away(self) -> float:
        """From the nearest thing ahead."""
        points = seen_from(self.pose, self.points)
        points = points[points[:, 0] > 0]
        side = points[self.steering.shape.gap(points).argmin(), 1] if len(points) else 0
        return -0.4 * float(np.copysign(self.steering.limits[1], side))

    def _in_sight(self, poses: np.ndarray, forwards: np.ndarray) -> np.ndarray:
        """Whether the leading end of the robot stays in space that it sees to be free."""
        shape = self.steering.shape
        rear, front = shape.ends
        edge = np.array([[0.7, -0.6], [1, 0], [0.7, 0.6]]) * [1, shape.half_width]
        edges = edge * np.where(forwards[:, None], [front, 1], [rear, 1])[:, None, None]
        places = placed_at(poses[:, :, None], edges)
        free = self.memory.seen_free(places, lately=False)
        if not free[forwards].all():  # a narrow laser has just passed what lies beside the robot's nose
            free[forwards] = self.memory.seen_free(places[forwards], lately=True)
        if not free.all():
            free |= shape.gap(seen_from(self.pose, places)) < -1e-9
        return np.asarray(free.all((1, 2)))


def braked(command: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Slower by as much as can be, on the same arc."""
    return command * max(1 - (most / np.maximum(abs(command), 1e-9)).min(), 0)
