"""Tests the robot. Success is judged from its true state, whatever the policy is told or believes."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import jax
import numpy as np

from subgoal.config.tasks import Disturbances
from subgoal.core.compiling import use_cache
from subgoal.core.rows import take
from subgoal.core.values import Tasks
from subgoal.envs.drive.adapter import DriveAdapter
from subgoal.envs.drive.robot import Drive
from subgoal.envs.episodes import Episode
from subgoal.navigation.fleet import Fleet
from subgoal.navigation.laser import Scan
from subgoal.navigation.pilot import Pilot
from subgoal.navigation.shape import Shape, placed_at
from subgoal.policy.policy import Policy

BEAMS = 240
HALF_BOX = 0.15
DRIFT_SECONDS = 2.0
"""How long an error in the pose persists."""
FAR_AWAY = 1e6


@dataclass(frozen=True, eq=False)
class Boxes:
    """Squares along the map's axes, that each robot has to itself."""

    centres: np.ndarray  # robot, box, x and y

    @classmethod
    def on_plans(cls, drive: Drive, policy: Policy, tasks: Tasks, count: int, rng: np.random.Generator) -> "Boxes":
        """At waypoints that leave the robot room on every side, and lie well away from the ends and each other."""
        maze = drive.maze
        centres = np.full((len(tasks.start), count, 2), FAR_AWAY, np.float32)
        room = 2**0.5 * HALF_BOX + 2.5 * maze.radius
        for number, (start, goal) in enumerate(zip(*tasks, strict=True) if count else ()):
            places = rng.permutation(policy.plan_within(Tasks(start[:2], goal[:2])).waypoints)
            for end in (start, goal):
                places = places[np.linalg.norm(places - end[:2], axis=1) > room]
            places = places[maze.field.least(*places.T) > room]
            for box in range(count):
                if len(places):
                    centres[number, box] = places[0]
                    places = places[np.linalg.norm(places - places[0], axis=1) > 2 * room]
        return cls(centres)

    def touched(self, shape: Shape, states: np.ndarray) -> np.ndarray:
        polygon = len(shape.corners)
        points = placed_at(states[:, None, :3], shape.outline(0.02) if polygon else np.zeros((1, 2)))
        outside = np.maximum(abs(points[:, :, None] - self.centres[:, None]) - HALF_BOX, 0)
        return np.linalg.norm(outside, axis=-1).min((1, 2), initial=np.inf) <= (0 if polygon else shape.outer)

    def cast(self, places: np.ndarray, cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
        """Distances by robot and ray."""
        way = np.stack([cos.T, sin.T], -1)[:, :, None] + 1e-12
        middle = (self.centres - places[:, None])[:, None] / way
        half = HALF_BOX / abs(way)
        enter, leave = (middle - half).max(-1), (middle + half).min(-1)
        return np.where((enter <= leave) & (leave > 0), enter, np.inf).min(-1, initial=np.inf)


class RoadTest:
    def __init__(self, drive: Drive) -> None:
        use_cache()
        self.drive = drive
        self.adapter = DriveAdapter(drive)
        self._move = jax.jit(drive.move)
        self._scan = jax.jit(lambda state: drive.scan(state, drive.maze.map.walls))
        self._cast = jax.jit(lambda laser, cos, sin: drive.ranges(laser, cos, sin, drive.maze.map.walls))

    def __call__(self, policy: Policy, tasks: Tasks, limits: np.ndarray, disturbances: Disturbances) -> list[Episode]:
        drive = self.drive
        count = len(limits)
        rng = np.random.default_rng(0)
        boxes = Boxes.on_plans(drive, policy, tasks, disturbances.boxes, rng)
        controller = policy.follower(count)
        state = np.pad(tasks.start, ((0, 0), (0, 2)))
        goal = drive.maze.map.outward(tasks.goal)
        outcomes = np.full(count, "moving", object)
        steps = np.zeros(count, int)
        states = [tasks.start]
        commands = deque(
            np.zeros((disturbances.delay + round(drive.settings.delay / drive.settings.period), count, 2), np.float32)
        )
        kept = np.exp(-drive.settings.period / DRIFT_SECONDS)
        error = rng.standard_normal((count, 2))
        while (active := outcomes == "moving").any():
            error = kept * error + (1 - kept**2) ** 0.5 * rng.standard_normal((count, 2))
            reported = drive.maze.map.outward(
                state + np.pad(error * disturbances.pose_error / 2**0.5, ((0, 0), (0, 3)))
            )
            if isinstance(controller, Fleet):
                commands.append(controller.each(active, partial(self._piloted, state, reported, goal, boxes, rng)))
            else:
                observed = self._observed(state, reported, boxes)
                commands.append(controller.act(self.adapter.encode(observed, observed[:, :3], goal), active))
            outcomes[active & (steps >= limits)] = "timeout"
            given_up = active & np.isin(controller.status, ("no_route", "stuck"))
            outcomes[given_up] = controller.status[given_up]
            active = outcomes == "moving"
            noise = rng.standard_normal((count, 2), np.float32)
            moved, contact = map(np.asarray, self._move(state, commands.popleft(), noise))
            contact = contact | boxes.touched(drive.shape, moved)
            state = np.where(active[:, None], moved, state)
            outcomes[active & drive.arrived(state, tasks.goal)] = "arrived"
            outcomes[active & contact] = "contact"
            steps += active
            states.append(state[:, :3])
        paths = np.stack(states, 1)
        episodes = [Episode(*take(tasks, i), paths[i, : steps[i] + 1].copy(), outcomes[i]) for i in range(count)]
        if isinstance(controller, Fleet):
            return [
                replace(episode, vetoes=pilot.vetoes)
                for episode, pilot in zip(episodes, controller.pilots, strict=True)
            ]
        return episodes

    def _piloted(
        self,
        state: np.ndarray,
        reported: np.ndarray,
        goal: np.ndarray,
        boxes: Boxes,
        rng: np.random.Generator,
        robot: int,
        pilot: Pilot,
    ) -> np.ndarray:
        """The navigator gets a whole scan, from the laser's own mount."""
        settings = self.drive.settings
        width = settings.field_of_view / BEAMS
        first = (width - settings.field_of_view) / 2
        angles = state[robot, 2] + settings.laser[2] + np.float32(first + width * np.arange(BEAMS)[:, None])
        rays = np.cos(angles), np.sin(angles)
        laser = placed_at(state[[robot], :3], np.array(settings.laser[:2], np.float32))
        ranges = np.minimum(self._cast(laser, *rays), Boxes(boxes.centres[[robot]]).cast(laser, *rays))[0]
        ranges = np.where(
            ranges < settings.max_range - 1e-4, ranges + settings.range_noise * rng.standard_normal(BEAMS), np.inf
        )
        scan = Scan(ranges, first, width, settings.min_range, settings.max_range)
        return pilot.command(reported[robot, :3], reported[robot, 3:], scan, goal[robot], None, settings.laser)

    def _observed(self, state: np.ndarray, reported: np.ndarray, boxes: Boxes) -> np.ndarray:
        drive = self.drive
        ranges = np.asarray(self._scan(state))
        if boxes.centres.size:
            ranges = np.minimum(ranges, drive.by_sector(boxes.cast(state[:, :2], *drive.directions(state))))
        return self.adapter.fenced(np.concatenate([reported, ranges], 1))
