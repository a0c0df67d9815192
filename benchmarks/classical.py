"""A classical navigator in the manner of Nav2: a costmap, Dijkstra, and regulated pure pursuit or MPPI.

It is told the robot's delay, and steers from where the commands on their way will put it.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

CELL = 0.05
STEPS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


@dataclass(frozen=True)
class Robot:
    speed: float = 0.26
    turn_rate: float = 1.0
    acceleration: float = 2.5
    turn_acceleration: float = 3.2
    period: float = 0.2
    radius: float = 0.22
    rectangle: tuple[float, float] | None = None
    """Its length and width, in place of the disc."""

    @property
    def limits(self) -> np.ndarray:
        return np.array([self.speed, self.turn_rate])

    @property
    def most_change(self) -> np.ndarray:
        return self.period * np.array([self.acceleration, self.turn_acceleration])

    @property
    def half_width(self) -> float:
        return self.rectangle[1] / 2 if self.rectangle else self.radius


@dataclass(frozen=True)
class Tuning:
    inflation: float = 3.0
    """What a cell beside an obstacle costs more than a free one."""
    decay: float = 5.0
    """Of that cost, for each metre."""
    margin: float = 0.02
    lookahead: float = 0.5
    lookahead_seconds: float = 1.0
    tightest: float = 0.6
    """Pure pursuit slows on a tighter arc than this."""
    wary: float = 0.15
    """And with less room than this."""
    horizon: float = 3.0
    """Of MPPI, in seconds."""
    samples: int = 600
    spread: float = 0.3
    temperature: float = 0.3
    repulsion: float = 3.0
    alignment: float = 1.0


class Costmap:
    def __init__(self, blocked: np.ndarray, origin: tuple[float, float], robot: Robot, tuning: Tuning) -> None:
        self.mapped, self.origin, self.robot, self.tuning = blocked, np.array(origin), robot, tuning
        self.marked = np.zeros_like(blocked)
        self.room = self._distances(blocked)
        numbers = np.arange(blocked.size).reshape(blocked.shape)
        self._heads = np.stack([np.roll(numbers, (-down, -across), (0, 1)) for down, across in STEPS], -1)
        self._lengths = CELL * np.hypot(*np.transpose(STEPS))

    def cells(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        index = ((places - self.origin) / CELL).astype(int)
        return index[..., 1].clip(0, len(self.mapped) - 1), index[..., 0].clip(0, self.mapped.shape[1] - 1)

    def see(self, pose: np.ndarray, ranges: np.ndarray, angles: np.ndarray, range_max: float) -> None:
        """Clears along each beam and marks its end, as the obstacle layer does."""
        rows, columns = np.nonzero(self.marked)
        offsets = self.origin + CELL * (np.stack([columns, rows], -1) + 0.5) - pose[:2]
        bearings = (np.arctan2(offsets[:, 1], offsets[:, 0]) - pose[2] - angles[0]) % math.tau
        beams = np.rint(bearings / (angles[1] - angles[0])).astype(int)
        reach = np.append(np.minimum(ranges, range_max), 0)[beams.clip(0, len(ranges))]
        cleared = np.hypot(*offsets.T) < reach - 2 * CELL
        self.marked[rows[cleared], columns[cleared]] = False
        hit = ranges < min(range_max, 6)
        ways = np.stack([np.cos(angles + pose[2]), np.sin(angles + pose[2])], -1)
        self.marked[self.cells(pose[:2] + (ranges[hit, None] + 0.01) * ways[hit])] = True
        self.marked &= ~self.mapped
        row, column = self.cells(pose[:2])
        near = int((1.5 + 1.5 * self.robot.speed) / CELL)
        window = slice(max(row - near, 0), row + near), slice(max(column - near, 0), column + near)
        inner = slice(12, -12), slice(12, -12)
        self.room[window][inner] = self._distances((self.mapped | self.marked)[window])[inner]

    def gaps(self, poses: np.ndarray) -> np.ndarray:
        """From the robot's outline to the nearest obstacle."""
        if not self.robot.rectangle:
            return self._room_at(poses[..., 0], poses[..., 1]) - self.robot.radius
        x, y, cos, sin = poses[..., 0], poses[..., 1], np.cos(poses[..., 2]), np.sin(poses[..., 2])
        front, side = np.array(self.robot.rectangle) / 2
        gaps = self._room_at(x, y) - side
        for along, across in [(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0)]:
            along, across = along * (front - 0.07), across * (side - 0.07)
            gaps = np.minimum(
                gaps, self._room_at(x + along * cos - across * sin, y + along * sin + across * cos) - 0.09
            )
        return gaps

    def route(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """Smoothed, with a point about every cell."""
        self.room = self._distances(self.mapped | self.marked)
        gap = self.room - self.robot.half_width
        price = np.where(gap > -CELL / 2, 1 + self.tuning.inflation * np.exp(-self.tuning.decay * gap), np.inf)
        price += 20 * (gap < self.tuning.margin)
        row, column = self.cells(start)
        about = price[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
        np.minimum(about, 100, out=about)
        costs = (price.ravel()[self._heads] * self._lengths).ravel()
        graph = csr_array((costs, self._heads.ravel(), np.arange(0, costs.size + 1, len(STEPS))))
        first, last = (np.ravel_multi_index(self.cells(end), gap.shape) for end in (start, goal))
        before = dijkstra(graph, indices=first, return_predecessors=True)[1]
        nodes = [last]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        if nodes[-1] != first:
            return None
        points = self.origin + CELL * (np.stack(np.unravel_index(nodes[::-1], gap.shape)[::-1], -1) + 0.5)
        return np.concatenate([ndimage.gaussian_filter1d(points, 3, 0, mode="nearest"), [goal]])

    def _room_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        index = np.stack([y - self.origin[1], x - self.origin[0]]) / CELL - 0.5
        return ndimage.map_coordinates(self.room, index, order=1, mode="nearest")

    @staticmethod
    def _distances(walls: np.ndarray) -> np.ndarray:
        return CELL * (ndimage.distance_transform_edt(np.pad(~walls, 1))[1:-1, 1:-1] - 0.5)


def rolled(pose: np.ndarray, commands: np.ndarray, seconds: float) -> np.ndarray:
    """The pose after each of the commands along the last axis but one."""
    heading = pose[2] + np.cumsum(commands[..., 1], -1) * seconds
    course = heading - commands[..., 1] * seconds / 2
    x, y = (np.cumsum(commands[..., 0] * wave(course), -1) * seconds for wave in (np.cos, np.sin))
    return np.stack([pose[0] + x, pose[1] + y, heading], -1)


class Classical:
    """It plans every second, and at once if its route is blocked. When it gets nowhere it backs up."""

    def __init__(
        self, blocked: np.ndarray, origin: tuple[float, float], robot: Robot, tuning: Tuning, delay: float = 0.0
    ) -> None:
        self.costmap = Costmap(blocked, origin, robot, tuning)
        self.robot, self.tuning, self.delay = robot, tuning, delay
        self.status = "moving"
        self.sent = deque(np.zeros((1 + math.ceil(delay / robot.period), 2)), 1 + math.ceil(delay / robot.period))
        self.path, self.planned_at = None, -math.inf
        self.headway, self.backing_until = (np.full(2, np.inf), 0.0), 0.0
        self.rng = np.random.default_rng(0)

    def drive(self, pose, velocity, ranges, goal, angle_min, angle_increment, range_max, stamp, range_min=0.0):
        pose, goal, robot = np.array(pose), np.array(goal[:2]), self.robot
        self.costmap.see(pose, ranges, angle_min + angle_increment * np.arange(len(ranges)), range_max)
        if self.delay:
            ages = np.arange(self.delay - 0.01, 0, -0.02)
            pose = rolled(pose, np.array(self.sent)[-1 - (ages / robot.period).astype(int)], 0.02)[-1]
        self._keep_a_route(pose, goal, stamp)
        if math.dist(pose[:2], self.headway[0]) > 0.2:
            self.headway = pose[:2], stamp
        elif stamp - self.headway[1] > 2 + 4 / robot.turn_rate:
            self.headway, self.backing_until = (pose[:2], stamp), stamp + 1.2
            self.costmap.marked[:] = False
        there = math.dist(pose[:2], goal) < 0.15
        wish = np.zeros(2)
        if stamp < self.backing_until and self.clear(pose, np.array([-0.2, 0]), 0.6):
            wish = np.array([-0.2, 0])
        elif self.path is not None and not there:
            wish = self.control(pose).clip(-robot.limits, robot.limits)
        self.sent.append(wish.clip(self.sent[-1] - robot.most_change, self.sent[-1] + robot.most_change))
        self.status = "arrived" if there and not self.sent[-1].any() and max(map(abs, velocity)) < 0.05 else "moving"
        return tuple(self.sent[-1])

    def control(self, pose: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def clear(self, pose: np.ndarray, command: np.ndarray, seconds: float) -> bool:
        gaps = self.costmap.gaps(np.concatenate([[pose], rolled(pose, np.tile(command, (8, 1)), seconds / 8)]))
        return gaps.min() >= min(0.005, gaps[0])

    def along(self) -> np.ndarray:
        return np.append(0, np.cumsum(np.hypot(*np.diff(self.path, axis=0).T)))

    def _keep_a_route(self, pose: np.ndarray, goal: np.ndarray, now: float) -> None:
        blocked = False
        if self.path is not None:
            self.path = self.path[min(np.hypot(*(self.path[:40] - pose[:2]).T).argmin(), len(self.path) - 2) :]
            blocked = (self.costmap.room[self.costmap.cells(self.path[4:60])] < self.robot.half_width - CELL).any()
        if blocked or now - self.planned_at >= 1:
            self.path, self.planned_at = self.costmap.route(pose[:2], goal), now


class PurePursuit(Classical):
    """Regulated by curvature, by nearness to obstacles and by the goal (Macenski et al. 2023)."""

    def control(self, pose: np.ndarray) -> np.ndarray:
        robot, tuning = self.robot, self.tuning
        along = self.along()
        speed = self.sent[-1][0]
        furthest = max(tuning.lookahead, tuning.lookahead_seconds * speed)
        for lookahead in furthest * np.array([1, 0.7, 0.45, 0.25]):
            x, y = (np.interp(lookahead, along, axis) for axis in (self.path - pose[:2]).T)
            bearing = (math.atan2(y, x) - pose[2] + math.pi) % math.tau - math.pi
            if abs(bearing) > 0.785:
                break
            curvature = 2 * math.sin(bearing) / math.hypot(x, y)
            roomy = np.clip(self.costmap.gaps(pose[None])[0] / tuning.wary, 0.3, 1)
            wish = robot.speed * min(roomy, 1 / max(abs(curvature) * tuning.tightest, 1))
            wish = min(wish, math.sqrt(robot.acceleration * along[-1]), along[-1] / (2.5 * robot.period))
            wish = min(wish, robot.turn_rate / max(abs(curvature), 1e-6), speed + robot.most_change[0])
            command = np.array([wish, wish * curvature])
            braking = 2 * robot.period + max(speed, wish) / robot.acceleration
            if self.clear(pose, command, min(max(braking, 1), math.hypot(x, y) / max(wish, 1e-6))):
                return command
        turn = np.array(
            [0, math.copysign(min(math.sqrt(robot.turn_acceleration * abs(bearing)), 2 * abs(bearing)), bearing)]
        )
        return turn if self.clear(pose, turn, 0.3) else np.zeros(2)


class MPPI(Classical):
    """Model predictive path integral control (Williams et al. 2016), with critics like those of Nav2."""

    commands = None

    def control(self, pose: np.ndarray) -> np.ndarray:
        robot, tuning = self.robot, self.tuning
        steps = round(tuning.horizon / robot.period)
        before = (
            np.zeros((steps, 2)) if self.commands is None else np.concatenate([self.commands[1:], self.commands[-1:]])
        )
        knots = self.rng.standard_normal((tuning.samples // 2, 2, 4)) @ _blends(steps)
        tries = before + tuning.spread * robot.limits * np.concatenate([knots, -knots]).swapaxes(1, 2)
        tries[0], tries[1] = before, 0
        tries = tries.clip([0, -robot.turn_rate], robot.limits)
        last = self.sent[-1]
        for step in range(steps):
            last = tries[:, step] = tries[:, step].clip(last - robot.most_change, last + robot.most_change)
        costs = self._costs(pose, tries)
        weights = np.exp((costs.min() - costs) / tuning.temperature)
        self.commands = np.tensordot(weights / weights.sum(), tries, 1)
        if self.costmap.gaps(rolled(pose, self.commands[: steps // 3], robot.period)).min() < 0:
            self.commands = tries[costs.argmin()]
        return self.commands[0]

    def _costs(self, pose: np.ndarray, tries: np.ndarray) -> np.ndarray:
        robot, tuning = self.robot, self.tuning
        poses = rolled(pose, tries, robot.period)
        along = self.along()
        reach = robot.speed * tuning.horizon
        marks = np.linspace(0, min(along[-1], 1.2 * reach), 24)
        path = np.stack([np.interp(marks, along, axis) for axis in self.path.T], -1)
        looks = poses[:, np.linspace(0, poses.shape[1] - 1, 5).astype(int)[1:], None]
        off = np.hypot(looks[..., 0] - path[:, 0], looks[..., 1] - path[:, 1])
        left = (marks[-1] - marks + 1.5 * off).min(-1).mean(1)
        way = path[np.minimum(off[:, -1].argmin(-1) + 8, len(path) - 1)] - poses[:, -1, :2]
        askew = abs((np.arctan2(way[:, 1], way[:, 0]) - poses[:, -1, 2] + math.pi) % math.tau - math.pi)
        gaps = self.costmap.gaps(poses)
        floor = min(tuning.margin, self.costmap.gaps(pose[None])[0] - 1e-3)
        costs = 10 * (left + tuning.alignment * off.min(-1).mean(1)) / reach + 2 * (askew - 0.4).clip(0) * (
            along[-1] > reach
        )
        costs += tuning.repulsion * np.exp(-2 * tuning.decay * gaps.clip(0)).mean(1) + 1000 * (gaps < floor).mean(1)
        return (
            costs + 2 * abs(np.diff(tries[..., 1], prepend=self.sent[-1][1])).mean(1) / robot.period / robot.turn_rate
        )


def _blends(steps: int) -> np.ndarray:
    """Spreads noise at four moments smoothly over the horizon."""
    return np.stack([np.interp(np.linspace(0, 3, steps), range(4), row) for row in np.eye(4)])
