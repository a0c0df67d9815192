"""One robot's navigator: from a pose and a scan to a command. Poses and goals are in the user's frame."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..core.space import numbers
from .body import Body
from .dodging import dodge
from .graph import ChartGraph
from .guide import Guide
from .lag import Lag
from .laser import Scan, read_scan
from .memory import Memory
from .query import goal_of
from .safety import HELD, Safety, braked
from .shape import (
    AIM,
    aligned,
    at_rest,
    least_distances,
    length_of,
    seen_from,
    turn_through,
    wrapped,
)
from .sight import sight_of
from .steering import WATCHED, Steering
from .traction import Traction
from .watch import DriveStatus, Watch

SECTORS = 24
"""Of a scan, for telling whether it is usable."""
POSE_LEEWAY = 0.22
"""In metres. A pose that overlaps a wall by more says nothing of where the robot is."""
STAND_OFF = 0.4
"""From what bars the way, where the robot waits."""
FIRST_WAIT = 20.0
"""Seconds after which a blocked robot doubts what it can no longer see. Each wait is twice the one before."""
STALE = 60.0
"""Seconds after which a mark that is out of sight no longer counts for a new goal."""
MOST_STALLS = 6
BACKING = 0.25
"""In m/s."""
MOST_BACKING = 0.35
"""In metres."""
CLOSELY = 0.45
"""In metres, the gap within which it passes a corner closely."""
PINNED_SECONDS = 0.5
"""Of vetoes at a crawl, after which a robot that has no room to turn makes some."""
NO_MOVERS = np.tile([1e6, 1e6, 0, 0, 0], (WATCHED, 1))


class Pilot:
    _ended: DriveStatus | None
    """That it has arrived or is stuck, which holds until the goal changes."""

    def __init__(self, steering: Steering, agent: Callable[[np.ndarray], np.ndarray], graph: ChartGraph) -> None:
        self.steering = steering
        self.agent = agent
        self.graph = graph
        self._watch = Watch(steering.settings, SECTORS)
        self._body = Body(steering.shape, steering.settings.range_noise)
        self.reset()

    def reset(self) -> None:
        """Forgets the route and all that it has seen, but for its own body."""
        self.status: DriveStatus = "moving"
        self.commands = 0
        """Those that the agent has given."""
        self.vetoes = 0
        """Those of them that the safety check changed."""
        self.memory = Memory(self.graph.chart)
        self.guide = Guide(self.steering, self.graph)
        self.lag = Lag(self.steering.settings.delay, self.steering.limits)
        self._watch.reset()
        self._mount = np.zeros(3)
        self._sighted = False
        self._blocked_at = 0.0
        self._goal = np.full(2, np.inf)  # in the user's frame
        self._begin()

    def use(self, graph: ChartGraph, same_place: bool) -> None:
        """Takes a new map. On one of the same place it keeps what it has seen, and its goal."""
        self.graph = graph
        if not same_place:
            return self.reset()
        self.memory = self.memory.on(graph.chart)
        self.guide = Guide(self.steering, graph)
        self._watch.forget_view()
        self._traction = Traction(self.steering.shape.outer)
        self._headway = np.full(2, np.inf), 0.0

    def command(
        self, pose: ArrayLike, velocity: ArrayLike, scan: Scan, goal: ArrayLike, stamp: float | None, mount: ArrayLike
    ) -> np.ndarray:
        """A speed and a turn rate. `mount` is the pose on the robot that the scan was taken from."""
        own = self.graph.chart.map
        inner = own.inward(numbers("pose", pose, 3))
        measured = numbers("velocity", velocity, 2)
        goal = goal_of(goal)
        self._mount = np.array(mount, float)
        scan = scan.checked()
        clock = self._watch.clock
        clock.advance(stamp)
        scan = self._body.masked(scan, self._mount, fresh=not clock.repeats)
        self.lag.note(measured, clock.present)
        self._take(goal)
        self.status, command = self._decide(inner, measured, scan, own.inward(goal))
        if self.status in ("arrived", "stuck"):
            self._ended = self.status
        command = command if self.status == "moving" else np.zeros(2)
        self.lag.send(command, clock.present + clock.interval)
        return command + 0.0

    def act(self, observed: ArrayLike, goal: ArrayLike) -> np.ndarray:
        """For the Gymnasium environment, which has the nearest reading in each sector about the robot's centre."""
        settings = self.steering.settings
        observed = numbers("observation", observed, 5 + settings.sectors)
        scan = Scan(observed[5:], 0.0, 2 * np.pi / settings.sectors, 0.0, settings.max_range)
        return self.command(observed[:3], observed[3:5], scan, goal, None, np.zeros(3)).astype(np.float32)

    def _take(self, goal: np.ndarray) -> None:
        """A goal that has barely moved is the same one."""
        settings = self.steering.settings
        turned = (
            len(goal) != len(self._goal)
            or abs(wrapped(goal[2:] - self._goal[2:])).sum() > settings.heading_tolerance / 100
        )
        if turned or length_of(goal[:2] - self._goal[:2]) > settings.tolerance / 100:
            self._goal = goal
            self._begin()
            self.guide.restart(np.full(2, np.inf))
            self.memory.forget(self._watch.clock.now - STALE)

    def _begin(self) -> None:
        self._ended = None
        self._traction = Traction(self.steering.shape.outer)
        self._docked = False
        self._aligned = False
        self._stalls = 0
        self._backed = 0.0
        self._wait = FIRST_WAIT
        self._stalled_at = np.full(2, np.inf)
        self._pinned = 0.0
        self._headway = np.full(2, np.inf), 0.0
        """The place and the time at which it last made any."""

    def _decide(
        self, pose: np.ndarray, velocity: np.ndarray, scan: Scan, goal: np.ndarray
    ) -> tuple[DriveStatus, np.ndarray]:
        chart, settings, clock = self.graph.chart, self.steering.settings, self._watch.clock
        stop = np.zeros(2)
        read = read_scan(scan, SECTORS)
        view = self._watch.usable(read, pose)
        if self._ended:
            return self._ended, stop
        if not (chart.map.covers(pose) and chart.map.covers(goal)):
            return "off_map", stop
        if (start := chart.fitting(pose[:2], POSE_LEEWAY - chart.pitch)) is None:
            return "start_in_wall", stop
        if (end := chart.fitting(goal[:2], settings.tolerance * AIM / 2)) is None:
            return "goal_in_wall", stop
        if view is None:
            return "no_scan", stop
        if self._body.unsure:
            return "moving", stop
        if view is read and not (clock.repeats and self._sighted):
            self.memory.see(sight_of(scan, self._mount, settings.max_range, pose, clock.now))
            self._sighted = True
        if not self._sighted:
            return "no_scan", stop
        held = self._traction.holds(pose, self.lag.last, clock.present, clock.interval)
        if not length_of(end - self.guide.goal) <= settings.tolerance / 100:
            self.guide.restart(end)
        pose = self.lag.ahead(pose, clock.present)
        points = self.memory.near(pose[:2], self._reach)
        safety = Safety(self.steering, self.memory, pose, points, clock.now, clock.interval)
        if (turn := self._watch.hindrance(view, pose[2])) is not None:
            return ("moving", self._checked(safety, self._towards([0, turn]))) if turn else ("blocked", stop)
        if held:
            return "stuck", stop
        slow = abs(self.lag.last[0]) < 0.1 * settings.speed
        self._docked = length_of(goal[:2] - pose[:2]) <= (0.9 if self._docked or slow else AIM) * settings.tolerance
        if self._stalls >= MOST_STALLS:
            if (length_of(self.memory.marks - pose[:2]) < self.steering.shape.outer + STAND_OFF).any():
                return self._wait_for_a_way(pose, clock.now)
            if self.status != "blocked":
                return self._halt("stuck")
            self._stalls = 0
        if self._docked:
            return self._dock(safety, velocity, wrapped(goal[2:] - pose[2]).sum())
        return self._travel(safety, start)

    def _travel(self, safety: Safety, start: np.ndarray) -> tuple[DriveStatus, np.ndarray]:
        steering, guide = self.steering, self.guide
        pose, now = safety.pose, safety.now
        movers = self.memory.movers.at(self._watch.clock.present + self.lag.delay)
        if (course := guide.follow(pose, start, self.memory.marks, now)) is None:
            return self._halt("no_route")
        open_for = guide.open_for - guide.along - STAND_OFF
        if open_for < steering.stride:
            return self._wait_for_a_way(pose, now)
        if (length_of(movers[:, :2] - pose[:2]) < steering.far + 1).any():
            self._headway = pose[:2], now
        if self._stalled(pose, now):
            guide.give_up_here(self.memory.marks)
            self._pinned = PINNED_SECONDS
        last = self.lag.last
        self._backed = max(self._backed - last[0] * safety.interval, 0)
        backing = np.array([min(BACKING, steering.settings.speed), max(MOST_BACKING - self._backed, 0)])
        if self._pinned >= PINNED_SECONDS:
            if (shuffle := safety.room_to_turn(last, backing)) is not None:
                return "moving", shuffle
            self._pinned = 0.0
        waypoints = course.at(guide.along + steering.ahead)
        watched = np.concatenate([movers, NO_MOVERS])
        view = steering.view(pose, last, waypoints, watched, lambda places: least_distances(places, safety.points))
        wish = steering.wish(self.agent(view)).clip([0, -1], 1) * min(1.5 * steering.tick / safety.interval, 1)
        fastest = steering.fastest(pose, guide.goal, steering.left(course, guide.along, pose[:2]))
        fastest = min(fastest, steering.braking(open_for))
        wish *= min(self._at_corners(pose) / max(wish[0] * steering.settings.speed, 1e-9), 1)  # on the same arc
        command = last + steering.change(last, wish, fastest) * min(safety.interval / steering.tick, 1)
        escape = dodge(safety, movers, command, last, backing) if len(movers) else None
        checked = self._checked(safety, command if escape is None else self._towards(escape))
        held_back = checked is not command and abs(checked[0]) < 0.1 * steering.settings.speed
        self._pinned = self._pinned + safety.interval if held_back else max(self._pinned - safety.interval / 2, 0)
        self.commands += 1
        self.vetoes += checked is not command
        return "moving", checked

    def _at_corners(self, pose: np.ndarray) -> float:
        """The speed from which it can slow down for the next corner that it will pass closely."""
        settings, shape = self.steering.settings, self.steering.shape
        x, y = seen_from(pose, self.memory.corners).T
        ahead = x[(x > 0) & (abs(y) < shape.half_width + CLOSELY)].min(initial=np.inf) - shape.outer - CLOSELY / 2
        return float(np.sqrt(settings.corner_speed**2 + settings.acceleration * max(ahead, 0)))

    def _dock(self, safety: Safety, velocity: np.ndarray, error: float) -> tuple[DriveStatus, np.ndarray]:
        """Stops, and turns to the goal's heading."""
        settings = self.steering.settings
        self._aligned = aligned(settings, error, self._aligned)
        if self._aligned:
            self._headway = safety.pose[:2], safety.now
            return self._halt("arrived" if at_rest(velocity) else "moving")
        self._stalled(safety.pose, safety.now)
        turn = turn_through(settings, error, max(safety.interval, self.steering.tick))
        return "moving", self._checked(safety, self._towards(np.append(0, turn)))

    def _wait_for_a_way(self, pose: np.ndarray, now: float) -> tuple[DriveStatus, np.ndarray]:
        if self.status != "blocked":
            self._blocked_at = now
        elif now - self._blocked_at > self._wait:
            self.memory.forget(self._blocked_at)
            self._blocked_at = now
            self._wait *= 2
            self._stalls = 0
        self._headway = pose[:2], now
        return self._halt("blocked")

    def _stalled(self, pose: np.ndarray, now: float) -> bool:
        """Counts the times in a row that it has stayed about one place for longer than a half turn needs."""
        settings = self.steering.settings
        about = max(self.steering.shape.outer, 1.2 * BACKING)
        place, since = self._headway
        if length_of(pose[:2] - place) > about:
            self._headway = pose[:2], now
        elif now - since > 1.5 + 1.2 * np.pi / settings.turn_rate + 2 * about / settings.speed:
            self._stalls = 1 + self._stalls * (length_of(pose[:2] - self._stalled_at) < 4 * about)
            self._stalled_at = pose[:2]
            self._headway = pose[:2], now
            return True
        return False

    def _halt(self, status: DriveStatus) -> tuple[DriveStatus, np.ndarray]:
        """It brakes within its limits before it says why."""
        command = braked(self.lag.last, self.steering.accelerations * self._watch.clock.interval)
        return "moving" if command.any() else status, command

    def _towards(self, velocity: ArrayLike) -> np.ndarray:
        most = self.steering.accelerations * self._watch.clock.interval
        return np.clip(velocity, self.lag.last - most, self.lag.last + most)

    def _checked(self, safety: Safety, command: np.ndarray) -> np.ndarray:
        return command if safety.allows(command[None])[0] else safety.instead(command, self.lag.last)

    @property
    def _reach(self) -> float:
        """As far as the agent feels, and as a stop may take."""
        steering = self.steering
        stop = steering.limits[0] * steering.stopping(steering.limits, HELD * self._watch.clock.interval)
        return float(max(steering.ahead[-1] + steering.sensing_range, stop + steering.shape.outer + 0.2))
