"""A robot in a maze: its motion, its senses and its collision query, as pure functions for NumPy and JAX."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from subgoal.config import Config, MazeSettings
from subgoal.envs.robots import BODIES, Body
from subgoal.errors import InputError
from subgoal.maps import geometry, grid
from subgoal.maps.files import read_map
from subgoal.space import AnyArray, Space
from subgoal.types import World

MOST_FREE_CELLS = {"maze-point": 16_384, "maze-rigid": 4096, "maze-snake": 1024}
USUAL_SPACING = 0.45
"""Of landmarks, in cells. Closer ones are more, so the limit on free cells falls."""
QUERY_PIECE = 0.2
"""The collision query cuts a motion into pieces that move at most this many cells and turn this many radians."""
STEP_PIECE = 0.03
"""The same for the simulator, which must tell a near miss from a contact."""


@dataclass(frozen=True, eq=False)
class Maze:
    walls: np.ndarray
    body: Body
    settings: MazeSettings

    @classmethod
    def of(cls, config: Config, walls: np.ndarray | None = None) -> "Maze":
        """The maze that a config names, or its robot among the given walls."""
        if walls is None and config.map is not None:
            walls = read_map(Path(config.map).expanduser())
        elif walls is None:
            walls = grid.backtracker(config.maze.size, np.random.default_rng(config.maze_seed))
        body = BODIES[config.task](config.maze)
        closeness = min(getattr(config.planner, "spacing", np.inf) * config.maze.step / USUAL_SPACING, 1)
        most = round(MOST_FREE_CELLS[config.task] * closeness ** len(body.coordinates))
        if (free := np.count_nonzero(~walls)) > most:
            fix = " with landmarks this close; raise planner.spacing" if closeness < 1 else ""
            raise InputError(f"the map has {free:,} free cells; the limit for {config.task} is {most:,}{fix}")
        return cls(walls, body, config.maze)

    @cached_property
    def space(self) -> Space:
        settings, names = self.settings, self.body.coordinates
        height, width = self.walls.shape
        turn = settings.step / settings.cells_per_radian
        axes = {"x": (0, width, settings.step), "y": (0, height, settings.step), "heading": (-np.pi, np.pi, turn)}
        joint = -settings.joint_limit, settings.joint_limit, turn
        low, high, step = np.array([axes.get(name, joint) for name in names], np.float32).T.copy()
        return Space(names, low, high, np.array([name == "heading" for name in names]), step, np.arange(len(names)) < 2)

    @cached_property
    def world(self) -> World:
        tolerance = self.settings.tolerance / self.settings.step
        return World(self.space, self.settings.rays, self.space.size, tolerance, Clearance(self))

    @property
    def goal_size(self) -> int:
        return self.space.size if self.settings.goal == "pose" else 2

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform poses whose (x, y) lies in a free cell. The body may still touch a wall."""
        poses = self.space.sample(count, rng)
        poses[:, :2] = rng.choice(np.argwhere(~self.walls)[:, ::-1], count) + rng.random((count, 2))
        return poses

    def why_blocked(self, name: str, place: np.ndarray) -> str:
        """Explains why no free pose fits a pose or position."""
        (height, width), (x, y) = self.walls.shape, place[:2]
        subject = f"the {name} ({', '.join(f'{value:g}' for value in place)})"
        if 0 <= x < width and 0 <= y < height and not self.walls[int(y), int(x)]:
            return f"{subject} has the robot touching a wall"
        fault = "is inside a wall" if 0 <= x < width and 0 <= y < height else f"is off the {width}×{height} map"
        swapped = 0 <= y < width and 0 <= x < height and not self.walls[int(x), int(y)]
        return f"{subject} {fault}" + ("; with x and y swapped it is free (x is the column)" if swapped else "")

    def sense(self, pose: AnyArray) -> AnyArray:
        """Range readings for a batch of poses, as shares of the longest."""
        limit = self.settings.ray_range
        return geometry.ranges(self.walls, pose[:, 0], pose[:, 1], self.settings.rays, limit) / limit

    def move(self, pose: AnyArray, action: AnyArray) -> tuple[AnyArray, AnyArray]:
        """One step for a batch of robots: their next poses, and who stayed put for fear of touching a wall."""
        xp = pose.__array_namespace__()
        goal = self.space.confine(pose + xp.clip(action, -1, 1) * self.space.step)
        pieces = math.ceil(self.sweep(self.space.step) / STEP_PIECE)
        shares = np.linspace(0, 1, pieces + 1, dtype=np.float32)[:, None, None]
        way = (pose + shares * self.space.difference(pose, goal)).reshape(-1, self.space.size)
        room = self.piece_clearance(way[: -len(pose)], way[len(pose) :])
        contact = room.reshape(pieces, -1).min(0) <= 0
        return xp.where(contact[:, None], pose, goal), contact

    def sweep(self, change: np.ndarray) -> np.ndarray:
        """Bounds both the travel and the turn of any link under a change of pose."""
        change = abs(change)
        turn = change[..., 2:3].sum(-1) + change[..., 3:].max(-1, initial=0)
        return np.maximum(np.hypot(change[..., 0], change[..., 1]) + turn * self.body.arm, turn)

    def piece_clearance(self, start: AnyArray, end: AnyArray) -> AnyArray:
        """In cells, for motions no longer than `QUERY_PIECE` whose headings are not wrapped."""
        links = self.body.links(start.__array_namespace__().stack([start.T, end.T], 1))
        return geometry.swept_clearance(self.walls, links, self.body.length, self.body.width, self.body.arm)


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

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        maze = self.maze
        per_cell = max(1, (spacing * maze.settings.step) ** -2) * 3 * maze.space.size**2.5
        poses = maze.sample(int(per_cell * np.count_nonzero(~maze.walls)), rng)
        clearance = self(poses, poses)
        order = np.argsort(-clearance, kind="stable")
        return poses[order[clearance[order] > 0]]

    def _least(self, start: np.ndarray, change: np.ndarray) -> np.ndarray:
        pieces = (self.maze.sweep(change) / QUERY_PIECE).astype(int) + 1
        firsts, motion = np.cumsum(pieces) - pieces, np.repeat(np.arange(len(start)), pieces)
        stride = (change / pieces[:, None].astype(np.float32))[motion]
        begin = start[motion] + stride * (np.arange(len(motion)) - firsts[motion])[:, None].astype(np.float32)
        return np.minimum.reduceat(self.maze.piece_clearance(begin, begin + stride), firsts)
