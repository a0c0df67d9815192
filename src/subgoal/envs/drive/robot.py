"""The robot's motion and its laser, as pure functions for NumPy and JAX.

A state is x, y, heading, speed and turn rate. Plans are made of positions alone: a disc can turn wherever it stands,
and what that takes is for the cost model to learn.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...core.shapes import Directions, DriveStates, Flags, Points, Poses, Ranges, Senses, Velocities
from ...core.space import namespace
from ...core.world import World
from ...maps.bodies import point
from ...maps.geometry import cast, is_wall
from ...maps.maze import Maze
from ...navigation.shape import AIM, STILL, Shape, placed_at, wrapped

if TYPE_CHECKING:
    from subgoal.config.tasks import DriveSettings

RAYS = 72
"""Of the simulated laser, at least."""


@dataclass(frozen=True, eq=False)
class Drive:
    maze: Maze
    """Of poses with a heading, as tasks are."""
    settings: DriveSettings

    @cached_property
    def floor(self) -> Maze:
        """Of positions."""
        return replace(self.maze, body=point(self.maze.settings))

    @cached_property
    def world(self) -> World:
        world = self.floor.world
        return replace(world, senses=3 + self.settings.sectors, tolerance=AIM * world.tolerance)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.settings, self.maze.radius)

    @cached_property
    def limits(self) -> np.ndarray:
        return np.array([self.settings.speed, self.settings.turn_rate], np.float32)

    def move(self, state: DriveStates, command: Velocities, noise: Velocities) -> tuple[DriveStates, Flags]:
        """The next states, from standard normal noise, and who stopped dead for fear of touching a wall.

        The robot travels the chord of its arc.
        """
        xp = namespace(state)
        settings = self.settings
        wanted = xp.clip(command, -self.limits, self.limits) * (1 + settings.noise * noise)
        most = settings.period * np.array([settings.acceleration, settings.turn_acceleration], np.float32)
        velocity = xp.clip(wanted, state[:, 3:] - most, state[:, 3:] + most)
        travel = velocity[:, :1] * settings.period
        turn = velocity[:, 1:] * settings.period
        course = state[:, 2:3] + turn / 2
        place = state[:, :2] + travel * xp.sinc(turn / (2 * np.pi)) * xp.concatenate(
            [xp.cos(course), xp.sin(course)], 1
        )
        moved = xp.concatenate([place, wrapped(state[:, 2:3] + turn), velocity], 1)
        if self.settings.footprint:
            contact = self._outline_touches(state[:, :3], xp.concatenate([place - state[:, :2], turn], 1))
        else:
            contact = self.floor.touches(state[:, :2], place)
        return xp.where(contact[:, None], state * (np.arange(5) < 3), moved), contact

    def _outline_touches(self, pose: Poses, change: Poses) -> Flags:
        """No point of the outline moves by more than half a cell between two looks."""
        cell = self.maze.map.resolution
        spacing = min(cell / 2, 0.025)
        fastest = self.settings.speed + self.settings.turn_rate * self.shape.outer
        shares = np.linspace(0, 1, 2 + int(fastest * self.settings.period / spacing), dtype=np.float32)[1:]
        poses = pose[:, None] + shares[:, None] * change[:, None]
        points = namespace(pose).floor(placed_at(poses[:, :, None], self.shape.outline(spacing)) / cell)
        return is_wall(self.maze.map.blocked, points[..., 0], points[..., 1]).any((1, 2))

    def directions(self, state: DriveStates) -> tuple[Directions, Directions]:
        """Cosines and sines of the rays, by ray and robot. The first sector lies about the heading."""
        xp = namespace(state)
        each = -(-RAYS // self.settings.sectors)
        count = each * self.settings.sectors
        angle = state[:, 2] + (np.arange(count, dtype=np.float32)[:, None] - (each - 1) / 2) * (2 * np.pi / count)
        return xp.cos(angle), xp.sin(angle)

    def scan(self, state: DriveStates, walls: np.ndarray) -> Ranges:
        """The nearest reading in each sector, in metres."""
        return self.by_sector(self.ranges(state, *self.directions(state), walls))

    def ranges(self, places: Points, cos: Directions, sin: Directions, walls: np.ndarray) -> Ranges:
        """By robot and ray."""
        cell = self.maze.map.resolution
        return cell * cast(walls, places[:, 0] / cell, places[:, 1] / cell, cos, sin, self.settings.max_range / cell)

    def by_sector(self, readings: Ranges) -> Ranges:
        settings = self.settings
        return (
            readings.reshape(len(readings), settings.sectors, -1).min(-1).clip(settings.min_range, settings.max_range)
        )

    def senses(self, state: DriveStates, ranges: Ranges) -> Senses:
        """The heading, then network input: the velocity, and how close each sector's wall is to the robot's rim."""
        gap = np.maximum(ranges - self.maze.radius, 0) / self.maze.settings.step
        return np.concatenate([state[..., 2:3], state[..., 3:] / self.limits, 6 / (2 + gap) - 0.5], -1)

    def gaps(self, senses: np.ndarray) -> np.ndarray:
        """From the rim to each sector's nearest reading, in metres."""
        return (6 / (senses[..., 3:] + 0.5) - 2) * self.maze.settings.step

    def arrived(self, state: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Standing still at the goal."""
        return self.near(state, goal) & (abs(state[..., 3:]) < STILL).all(-1)

    def near(self, pose: np.ndarray, goal: np.ndarray) -> np.ndarray:
        facing = abs(wrapped(goal[..., 2:3] - pose[..., 2:3])) <= self.settings.heading_tolerance
        return (np.linalg.norm(goal[..., :2] - pose[..., :2], axis=-1) <= self.settings.tolerance) & facing.all(-1)
