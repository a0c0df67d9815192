"""An office of 20 × 12 m, with trouble on the way. It shares no code with the navigator's own simulator."""

import math
from dataclasses import dataclass, replace

import numpy as np
from classical import CELL, Costmap, Robot, Tuning

SCENARIOS = (
    "as mapped",
    "closed door",
    "pallet",
    "box in the corridor",
    "crossing person",
    "270° laser",
    "300 ms of delay",
)
TICK = 0.02
RANGE_MIN, RANGE_MAX = 0.16, 3.5
NOISE = 0.05
PERSON = 0.25
CORRIDOR = 5.2, 6.8


@dataclass(frozen=True)
class Person:
    """Stands until the robot is near, then walks across its way without looking."""

    start: np.ndarray
    end: np.ndarray
    crossing: np.ndarray
    speed: float


@dataclass(frozen=True)
class Task:
    start: np.ndarray
    goal: np.ndarray
    boxes: np.ndarray  # left, bottom, right, top
    route: np.ndarray
    person: Person | None = None
    field_of_view: float = math.tau
    delay: float = 0.0


def rasterised(boxes: np.ndarray) -> np.ndarray:
    blocked = np.zeros((240, 400), bool)
    for left, bottom, right, top in np.rint(boxes / CELL).astype(int).clip(0):
        blocked[bottom:top, left:right] = True
    return blocked


def gaps_to(boxes: np.ndarray, places: np.ndarray) -> np.ndarray:
    outside = np.maximum(boxes[:, :2] - places[..., None, :], places[..., None, :] - boxes[:, 2:]).clip(0)
    return np.hypot(outside[..., 0], outside[..., 1]).min(-1)


class Office:
    """Four rooms on each side of a corridor of 1.6 m. Each has a door to it, a door to the next room, and two desks."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.seed = seed
        walls = [[0, 0, 20, 0.1], [0, 11.9, 20, 12], [0, 0, 0.1, 12], [19.9, 0, 20, 12]]
        doors, desks = [], []
        for bottom, top, facing in (0.1, CORRIDOR[0] - 0.1, CORRIDOR[0] - 0.1), (CORRIDOR[1] + 0.1, 11.9, CORRIDOR[1]):
            sides = np.array([0, 5, 10, 15, 20]) + np.pad(rng.uniform(-0.7, 0.7, 3), 1)
            for left, right in zip(sides, sides[1:], strict=False):  # noqa: RUF007
                x, y = rng.uniform([left + 0.5, bottom + 0.5], [right - 1.5, top - 1.5])
                walls += [[left, facing, x, facing + 0.1], [x + 0.9, facing, right, facing + 0.1]]
                doors.append([x, facing, x + 0.9, facing + 0.1])
                if left:
                    walls += [[left, bottom, left + 0.1, y], [left, y + 0.9, left + 0.1, top]]
                    doors.append([left, y, left + 0.1, y + 0.9])
                corners = rng.uniform([left + 1, bottom + 0.9], [right - 2.2, top - 1.6], (2, 2))
                desks += [[x, y, x + 1.2, y + 0.6] for x, y in corners]
        self.boxes, self.doors = (np.round(np.array(each) / CELL) * CELL for each in (walls + desks, doors))
        self.blocked = rasterised(self.boxes)

    def tasks(self, scenario: str, count: int) -> list[Task]:
        """Each has a way through, and its trouble lies on the map's best route."""
        rng = np.random.default_rng([self.seed, SCENARIOS.index(scenario)])
        tasks = []
        while len(tasks) < count:
            start, goal = rng.uniform(0, [20, 12], (2, 2))
            if gaps_to(self.boxes, np.stack([start, goal])).min() < 0.4 or not 6 < math.dist(start, goal) < 14:
                continue
            route = _route(self.boxes, start, goal)
            task = Task(np.append(start, rng.uniform(-math.pi, math.pi)), goal, self.boxes, route)
            task = route is not None and self._troubled(task, scenario, rng)
            if task and (task.boxes is self.boxes or _route(task.boxes, start, goal) is not None):
                tasks.append(task)
        return tasks

    def _troubled(self, task: Task, scenario: str, rng: np.random.Generator) -> Task | None:
        route = task.route
        number = rng.integers(50, len(route) - 40)
        place = route[number]

        def with_box(box) -> Task:
            return replace(task, boxes=np.concatenate([self.boxes, [box]]))

        if scenario == "closed door":
            passed = [door for door in self.doors if gaps_to(door[None], route).min() < 0.05]
            return with_box(passed[rng.integers(len(passed))]) if passed else None
        if scenario == "pallet":
            return with_box([*(place - [0.6, 0.4]), *(place + [0.6, 0.4])])  # noqa: RUF005
        if scenario == "box in the corridor":
            middle = np.array([place[0], sum(CORRIDOR) / 2])
            return with_box([*(middle - 0.15), *(middle + 0.15)]) if math.dist(place, middle) < 0.3 else None
        if scenario == "crossing person":
            angle = math.atan2(*(route[number + 5] - route[number - 5])[::-1]) + rng.choice([-1, 1]) * rng.uniform(
                1, 2.1
            )
            way = place + np.linspace(-2, 1.5, 36)[:, None] * [math.cos(angle), math.sin(angle)]
            apart = np.hypot(*(route[:, None] - way[[0, -1]]).T).min() > 1
            person = Person(way[0], way[-1], place, rng.uniform(0.5, 1.1))
            return replace(task, person=person) if apart and gaps_to(self.boxes, way).min() > PERSON else None
        changes = {"270° laser": {"field_of_view": 1.5 * math.pi}, "300 ms of delay": {"delay": 0.3}}
        return replace(task, **changes.get(scenario, {}))


def _route(boxes: np.ndarray, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
    """Through gaps of at least 0.6 m."""
    return Costmap(rasterised(boxes), (0, 0), Robot(radius=0.325), Tuning()).route(start, goal)


def scanned(boxes: np.ndarray, person: np.ndarray | None, pose: np.ndarray, angles: np.ndarray) -> np.ndarray:
    ways = np.stack([np.cos(angles + pose[2]), np.sin(angles + pose[2])]) + 1e-12
    offsets = boxes - np.tile(pose[:2], 2)
    offsets = offsets[(offsets[:, :2] < RANGE_MAX).all(1) & (offsets[:, 2:] > -RANGE_MAX).all(1)]
    first, second = offsets.T[:2, :, None] / ways[:, None], offsets.T[2:, :, None] / ways[:, None]
    enter, leave = np.minimum(first, second).max(0), np.maximum(first, second).min(0)
    ranges = np.where((enter <= leave) & (enter > 0), enter, np.inf).min(0, initial=np.inf)
    if person is not None:
        along = (person - pose[:2]) @ ways
        chord = along**2 - math.dist(person, pose[:2]) ** 2 + PERSON**2
        ranges = np.where((chord > 0) & (along > 0), np.minimum(ranges, along - np.sqrt(abs(chord))), ranges)
    return np.where(ranges <= RANGE_MAX, ranges, np.inf)


def episode(driver, task: Task, robot: Robot, seed: int) -> dict:
    """Roughness is the mean angular acceleration. The track has x, y, speed and turn rate at every tick."""
    rng = np.random.default_rng(seed)
    angles = np.radians(np.arange(-180, 180.0))
    angles = angles[abs(angles) <= task.field_of_view / 2]
    laser = {"angle_min": angles[0], "angle_increment": math.radians(1), "range_min": RANGE_MIN, "range_max": RANGE_MAX}
    x, y, heading = task.start
    speed = turn_rate = walked = 0.0
    ticks = round(robot.period / TICK)
    commands = [(0.0, 0.0)] * round(task.delay / TICK)
    track, person, outcome = [], task.person and task.person.start, "timeout"
    most = robot.acceleration * TICK, robot.turn_acceleration * TICK
    for call in range(round((30 + 6 * len(task.route) * CELL / robot.speed) / robot.period)):
        pose = np.array([x, y, heading])
        ranges = scanned(task.boxes, person, pose, angles)
        command = driver.drive(pose, (speed, turn_rate), ranges, task.goal, **laser, stamp=call * robot.period)
        if driver.status == "arrived" and math.dist((x, y), task.goal) <= 0.25:
            outcome = "arrived"
            break
        commands += [
            tuple(np.clip(command, -robot.limits, robot.limits) * (1 + NOISE * rng.standard_normal(2)))
        ] * ticks
        for wanted in commands[call * ticks :][:ticks]:
            speed += min(max(wanted[0] - speed, -most[0]), most[0])
            turn_rate += min(max(wanted[1] - turn_rate, -most[1]), most[1])
            heading += turn_rate * TICK
            x += speed * TICK * math.cos(heading - turn_rate * TICK / 2)
            y += speed * TICK * math.sin(heading - turn_rate * TICK / 2)
            track.append((x, y, speed, turn_rate))
        places = np.array(track[-ticks:])[:, :2]
        gap = gaps_to(task.boxes, places).min()
        if walker := task.person:
            due = (
                math.dist((x, y), walker.crossing) / robot.speed
                <= math.dist(walker.start, walker.crossing) / walker.speed
            )
            walked += walker.speed * robot.period * bool(walked or due)
            then, person = (
                person,
                walker.start + (walker.end - walker.start) * min(walked / math.dist(walker.start, walker.end), 1),
            )
            gap = min(gap, np.hypot(*(places - np.linspace(then, person, ticks + 1)[1:]).T).min() - PERSON)
        if gap <= robot.radius:
            outcome = "contact"
            break
    *_, speeds, turn_rates = np.transpose(track)
    return {
        "outcome": outcome,
        "seconds": len(track) * TICK,
        "roughness": abs(np.diff(turn_rates)).mean() / TICK,
        "metres": abs(speeds).sum() * TICK,
        "reversed": -speeds.clip(None, 0).sum() * TICK,
        "track": np.array(track),
    }
