"""A robot on a map: its motion, its senses and its collision query, as pure functions for NumPy and JAX.

Poses are measured from the map's corner; `Map.outward` puts them in the user's frame.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.shapes import Actions, Flags, Numbers, Poses, Ranges
from ..core.space import Space, namespace, rows_of
from ..core.world import World
from .bodies import Body
from .field import Field
from .geometry import SKIN, cast, compass, swept_clearance
from .medial_axis import SIGHT, medial_axis
from .occupancy import FREE, GREY, KEEPOUT, UNKNOWN, WALL, Map
from .overlap import Overlap

if TYPE_CHECKING:
    from subgoal.config.tasks import MazeSettings

QUERY_PIECE = 0.2
"""The collision query cuts a motion into pieces that move at most this many cells and turn this many radians."""
STEP_PIECE = 0.03
"""The same for the simulator, which must tell a near miss from a contact."""
FAULTS = {
    WALL: "is inside a wall",
    UNKNOWN: "is in unknown space, which counts as a wall",
    GREY: "is in unknown space (grey 205), which counts as a wall",
    KEEPOUT: "is in a keep-out area",
}


@dataclass(frozen=True, eq=False)
class Maze:
    map: Map
    field: Field
    body: Body
    radius: float
    settings: MazeSettings

    @property
    def exact(self) -> bool:
        return self.map.exact_for(self.radius)

    @cached_property
    def space(self) -> Space:
        settings, names = self.settings, self.body.coordinates
        width, height = self.map.size
        turn = settings.step / settings.cells_per_radian
        axes = {"x": (0, width, settings.step), "y": (0, height, settings.step), "heading": (-np.pi, np.pi, turn)}
        joint = -settings.joint_limit, settings.joint_limit, turn
        low, high, step = np.array([axes.get(name, joint) for name in names], np.float32).T.copy()
        return Space(names, low, high, np.array([name == "heading" for name in names]), step, np.arange(len(names)) < 2)

    @cached_property
    def world(self) -> World:
        tolerance = self.settings.tolerance / self.settings.step
        sight = SIGHT if self.settings.landmarks == "sparse" and self.space.size == 2 else 0.0
        return World(self.space, self.settings.rays, self.space.size, tolerance, Clearance(self), sight=sight)

    @property
    def goal_size(self) -> int:
        return self.space.size if self.settings.goal == "pose" else 2

    def checked(self, name: str, values: ArrayLike) -> np.ndarray:
        return self.space.checked(name, values, self.map.inward)

    def checked_goals(self, values: Any) -> np.ndarray:
        """A batch of them, left in the user's frame."""
        goals = rows_of("goal", values, len(self.checked("goal", values[0])))
        for number in self.space.doubtful(self.map.inward(goals)):
            self.checked("goal", goals[number])
        return goals

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform poses whose (x, y) lies in a free cell. The body may still touch a wall."""
        poses = self.space.sample(count, rng)
        rows, columns = np.divmod(rng.choice(self._free_cells, count), self.map.cells.shape[1])
        poses[:, :2] = (np.stack([columns, rows], 1) + rng.random((count, 2))) * self.map.resolution
        return poses

    def why_blocked(self, name: str, given: ArrayLike) -> str:
        """Explains why no free pose fits a user's pose or position."""
        place = np.array(given, float)
        own, swapped = self.map.inward(np.stack([place[:2], place[1::-1]]))
        kind = int(self.map.kind_at(own))
        subject = f"the {name} ({', '.join(f'{value:.10g}' for value in place)})"
        if kind == FREE:
            return f"{subject} has the robot touching a wall" + (" or a keep-out area" if self.map.has_keepout else "")
        if self.map.covers(own):
            fault = FAULTS.get(kind, "is inside a wall or in unknown space")
        else:
            fault = "is off the map" if self.map.metric else "is off the {:g}×{:g} map".format(*self.map.size)
        if self.map.kind_at(swapped) == FREE:
            fault += "; with x and y swapped it is free" + ("" if self.map.metric else " (x is the column)")
        return f"{subject} {fault}"

    def sense(self, pose: Poses, walls: np.ndarray) -> Ranges:
        """Range readings for a batch of poses, as shares of the longest."""
        x, y, limit = (value / self.map.resolution for value in (pose[:, 0], pose[:, 1], self.settings.ray_range))
        return cast(walls, x, y, *compass(self.settings.rays), limit) / limit

    def move(self, pose: Poses, action: Actions) -> tuple[Poses, Flags]:
        """One step for a batch of robots: their next poses, and who stayed put for fear of touching a wall."""
        xp = namespace(pose)
        goal = self.space.confine(pose + xp.clip(action, -1, 1) * self.space.step)
        contact = self.touches(pose, goal)
        return xp.where(contact[:, None], pose, goal), contact

    def touches(self, pose: Poses, goal: Poses) -> Flags:
        """For motions of at most a step in each coordinate."""
        pieces = math.ceil(self.sweep(self.space.step) / min(STEP_PIECE, self.piece / 2))
        shares = np.linspace(0, 1, pieces + 1, dtype=np.float32)[:, None, None]
        way = (pose + shares * self.space.difference(pose, goal)).reshape(-1, self.space.size)
        return self.piece_clearance(way[: -len(pose)], way[len(pose) :]).reshape(pieces, -1).min(0) <= 0

    def sweep(self, change: np.ndarray) -> np.ndarray:
        """Bounds both the travel and the turn of any link under a change of pose."""
        change = abs(change)
        turn = change[..., 2:3].sum(-1) + change[..., 3:].max(-1, initial=0)
        return np.maximum(np.hypot(change[..., 0], change[..., 1]) + turn * self.body.arm, turn)

    @property
    def piece(self) -> float:
        return QUERY_PIECE if self.exact else self.field.pitch

    def piece_clearance(self, start: Poses, end: Poses) -> Numbers:
        """For motions no longer than `piece` whose headings are not wrapped."""
        xp = namespace(start)
        body = self.body
        links = body.links(xp.stack([xp.stack([start[:, axis], end[:, axis]]) for axis in range(self.space.size)]))
        if self.exact:
            return swept_clearance(self.map.blocked, links, body.length, body.width, body.arm)
        # A link lies within half its width of its middle line. Axes: point on that line, end, link, motion.
        gaps = math.ceil(body.length / self.field.pitch)
        along = np.linspace(-body.length / 2, body.length / 2, gaps + 1, dtype=np.float32)[:, None, None, None]
        x, y = links.x + along * xp.cos(links.angle), links.y + along * xp.sin(links.angle)
        stretch = xp.hypot(x[:, 1:] - x[:, :1], y[:, 1:] - y[:, :1]) + body.length / max(gaps, 1)
        bulge = abs(links.angle[1] - links.angle[0]).max(0) ** 2 * (body.arm + body.length / 2) / 8
        return self.field.least(x, y, stretch).min((0, 1, 2)) - bulge - (self.radius + body.width / 2 + SKIN)

    @cached_property
    def _free_cells(self) -> np.ndarray:
        return np.flatnonzero(~self.map.blocked)


def strew(maze: Maze, spacing: float, rng: np.random.Generator) -> np.ndarray:
    """Random free poses all over the map, roomiest first, enough to be thinned out to the given spacing."""
    density = max(1, (spacing * maze.settings.step) ** -2) * 3 * maze.space.size**2.5
    poses = maze.sample(int(density * maze.map.free_area), rng)
    clearance = maze.world.clearance(poses, poses)
    order = np.argsort(-clearance, kind="stable")
    return poses[order[clearance[order] > 0]]


@dataclass(eq=False)
class Clearance:
    """The maze's collision query, for motions of any length."""

    maze: Maze
    calls: int = 0

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        start, end = np.broadcast_arrays(np.atleast_2d(start), end)
        self.calls += len(start)
        clearance = np.zeros(len(start), np.float32)
        for first in range(0, len(start), 256):  # batches that fit the processor's cache
            batch = slice(first, first + 256)
            clearance[batch] = self._least(start[batch], self.maze.space.difference(start[batch], end[batch]))
        return clearance / self.maze.settings.step

    def overlap(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        self.calls += len(start)
        return self._overlap(start, end, margin * self.maze.settings.step)

    @cached_property
    def _overlap(self) -> Overlap:
        maze = self.maze
        return Overlap(maze.map, maze.space, maze.body, maze.radius)

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        maze = self.maze
        if maze.world.sight:
            return medial_axis(maze.field, maze.space, maze.radius, spacing, rng)
        return strew(maze, spacing, rng)

    def _least(self, start: np.ndarray, change: np.ndarray) -> np.ndarray:
        pieces = (self.maze.sweep(change) / self.maze.piece).astype(int) + 1
        firsts = np.cumsum(pieces) - pieces
        motion = np.repeat(np.arange(len(start)), pieces)
        stride = (change / pieces[:, None].astype(np.float32))[motion]
        begin = start[motion] + stride * (np.arange(len(motion)) - firsts[motion])[:, None].astype(np.float32)
        return np.minimum.reduceat(self.maze.piece_clearance(begin, begin + stride), firsts)
