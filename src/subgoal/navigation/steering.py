"""The navigator's agent: what it sees, and what its outputs mean. For one robot, on NumPy and JAX alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.networks import MLP
from ..core.shapes import Features, MoverStates, Numbers, Outputs, Points, Poses, Scalar, Velocities
from ..core.space import namespace
from .chart import GAPS
from .routes import Course
from .shape import Shape, length_of, placed_at, rotated, seen_from

if TYPE_CHECKING:
    from subgoal.config.tasks import DriveSettings

SHORTEST_TICK = 0.1
"""Seconds. A robot that is commanded more often takes a share of each of the agent's steps."""
RINGS = (12, 1.0), (14, 1.0), (14, 0.8), (12, 0.55), (10, 0.4), (8, 0.3)
"""From near to far, how many probes a ring has, and what share of the full circle they span."""
FEELERS = np.radians([-90, -50, -20, 20, 50, 90])
"""The ways in which it feels finely what a short move would do to its gap."""
WAYPOINTS = 8
WATCHED = 2
"""Moving things that the agent is told of."""
BRAKING = 0.8
"""The share of the limit of acceleration that a stop counts on."""


class PilotWeights(NamedTuple):
    net: MLP
    prices: np.ndarray
    """What a metre costs this agent, for each of `chart.GAPS`."""

    def agent(self, view: Features) -> Outputs:
        """In double precision, so that an export makes the very same choices."""
        return self.net(view.astype(float))


@dataclass(frozen=True, eq=False)
class Steering:
    settings: DriveSettings
    shape: Shape

    @cached_property
    def tick(self) -> float:
        return max(self.settings.period, SHORTEST_TICK)

    @cached_property
    def limits(self) -> np.ndarray:
        return np.array([self.settings.speed, self.settings.turn_rate], np.float32)

    @cached_property
    def accelerations(self) -> np.ndarray:
        return np.array([self.settings.acceleration, self.settings.turn_acceleration], np.float32)

    @cached_property
    def far(self) -> float:
        """How far ahead the agent feels."""
        speed = self.settings.speed
        return self.shape.outer + max(1.0, speed * (0.6 + 2 * self.tick) + speed**2 / (2 * self.settings.acceleration))

    @cached_property
    def spacing(self) -> float:
        """Of a route's points."""
        return max(self.shape.half_width / 2.5, 0.05)

    @cached_property
    def stride(self) -> float:
        return max(self.settings.speed * self.tick, 2 * self.spacing)

    @cached_property
    def sensing_range(self) -> float:
        """The distance from an obstacle beyond which all is the same to the agent."""
        return self.shape.half_width + float(GAPS[-1])

    @cached_property
    def foresight(self) -> float:
        """Seconds for which a mover is expected to keep its velocity: more than the robot needs to cross its way."""
        return float(np.clip(1 + 2 * (self.shape.outer + 0.3) / self.settings.speed, 2.5, 5))

    @cached_property
    def ahead(self) -> np.ndarray:
        """How far along the route each of its waypoints is."""
        return np.append(0, np.geomspace(2.5 * self.spacing, 1.6 * self.far, WAYPOINTS - 1)).astype(np.float32)

    @cached_property
    def probes(self) -> np.ndarray:
        """The points of the robot's frame at which it feels the distance to the nearest obstacle."""
        radii = np.geomspace(max(0.7 * self.shape.half_width, 0.05), self.far, len(RINGS))
        angles = [np.pi * share * (2 * np.arange(count) + 1 - count) / count for count, share in RINGS]
        rings = [
            radius * np.stack([np.cos(ring), np.sin(ring)], -1) for radius, ring in zip(radii, angles, strict=True)
        ]
        feelers = 0.07 * np.stack([np.cos(FEELERS), np.sin(FEELERS)], -1)
        return np.concatenate([self.shape.discs[0], feelers, *rings]).astype(np.float32)

    @cached_property
    def inputs(self) -> int:
        return len(self.probes) + len(self.shape.discs[1]) + len(FEELERS) + 3 * WAYPOINTS + 4 + 7 * WATCHED

    def view(
        self,
        pose: Poses,
        velocity: Velocities,
        waypoints: Points,
        movers: MoverStates,
        room: Callable[[Points], Numbers],
    ) -> Features:
        """`room` gives the distance from places to the nearest obstacle. It holds no position, so any map will do."""
        xp = namespace(pose)
        radii = np.append(self.shape.discs[1], [self.shape.half_width] * len(FEELERS)).astype(np.float32)
        distances = xp.minimum(room(xp.concatenate([placed_at(pose, self.probes), waypoints])), self.sensing_range)
        gaps = distances[: len(radii)] - radii
        route = seen_from(pose, waypoints)
        bearing = xp.arctan2(route[2:3, 1], route[2:3, 0] + 1e-6)
        left = length_of(route[-1:]) / self.ahead[-1]
        way = 2 * route / (self.ahead[:, None] + 2.5 * self.spacing)
        parts = [
            2 * (1 - distances / self.sensing_range),
            2.5 - 2.5 * xp.tanh(gaps / 0.12),
            way.ravel(),
            bearing / 2,
            2 - 2 * left,
        ]
        return xp.concatenate([*parts, 2 * velocity / self.limits, self._watching(pose, movers)])

    def wish(self, outputs: Outputs) -> Velocities:
        """A share of each limit. It overshoots them a little, so that the agent can stand still or go flat out."""
        squashed = namespace(outputs).tanh(outputs)
        return squashed * np.array([0.53, 1.03], np.float32) + np.array([0.5, 0], np.float32)

    def fastest(self, pose: Poses, goal: Points, left: Numbers) -> Scalar:
        """The speed from which the robot can stop so far ahead, and turn to its goal without circling it."""
        xp = namespace(pose)
        way = seen_from(pose, goal)
        sine = xp.where(way[0] > 0, abs(way[1]) / length_of(way), 1)
        turning = 0.3 * self.settings.turn_rate * left / (sine + 1e-3)
        return xp.minimum(turning, self.braking(left))

    def braking(self, left: Numbers) -> Numbers:
        return namespace(left).minimum(
            (0.8 * self.settings.acceleration * left + 1e-9) ** 0.5, left / (2.5 * self.tick)
        )

    def change(self, velocity: Velocities, wish: Velocities, fastest: Scalar) -> Velocities:
        """Of the command, in a tick. It keeps to the limits of acceleration."""
        xp = namespace(wish)
        target = xp.stack([xp.minimum(wish[0] * self.limits[0], fastest), wish[1] * self.limits[1]])
        most = self.accelerations * self.tick
        return most * xp.tanh((target - velocity) / most)

    def stopping(self, command: Velocities, held: float) -> Numbers:
        """The seconds at this velocity that cover the way to a stop, if the robot keeps to its arc as it brakes."""
        return held + (abs(command) / self.accelerations).max(-1) / (2 * BRAKING)

    def margin(self, speed: Numbers) -> Numbers:
        """The gap that the safety check keeps."""
        return 0.01 + 0.03 * abs(speed)

    def way_of(self, movers: MoverStates, place: Points) -> Points:
        """From a place to the nearest point that each will pass. A mover is x, y, its velocity, and its radius."""
        offset = movers[..., :2] - place
        travel = self.foresight * movers[..., 2:4]
        share = (-(offset * travel).sum(-1) / length_of(travel) ** 2).clip(0, 1)
        return offset + share[..., None] * travel

    def beside(self, movers: MoverStates, place: Points) -> Numbers:
        """The gap between the robot and the way of each."""
        return length_of(self.way_of(movers, place)) - movers[..., 4] - self.shape.outer

    def left(self, course: Course, along: Numbers, place: Points) -> Numbers:
        return namespace(place).maximum(course.length - along, length_of(course.points[-1] - place))

    def _watching(self, pose: Poses, movers: MoverStates) -> Features:
        """A mover fades from the agent's view as its way gets further off."""
        xp = namespace(pose)
        way = self.way_of(movers, pose[:2])
        gap = self.beside(movers, pose[:2])
        nearness = (1 - gap / (self.far + 0.5)).clip(0, 1.2)[:, None]
        offset = movers[:, :2] - pose[:2]
        vectors = way / (length_of(way)[:, None] + 0.2), offset / (length_of(offset)[:, None] + 1), movers[:, 2:4]
        features = xp.concatenate([nearness, *(rotated(vector, -pose[2]) for vector in vectors)], -1)
        return (2 * nearness * features)[xp.argsort(gap)[:WATCHED]].ravel()
