"""The benchmark's tasks: pairs of free poses that can be joined, and the steps allowed for each."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from subgoal.core import motion
from subgoal.core.rows import join, take
from subgoal.core.values import Tasks
from subgoal.errors import InputError
from subgoal.maps import grid
from subgoal.maps.maze import Maze
from subgoal.maps.occupancy import FREE

MOST_ROUTE_CELLS = 70_000
POSTURES_TRIED = 128
Split = Literal["train", "test"]
SPLITS = {"train": 1, "test": 2}


class TaskSource:
    """Draws tasks that depend on the maze and its seed alone, so that all methods meet the same ones."""

    def __init__(self, maze: Maze, seed: int) -> None:
        self.maze, self.seed = maze, seed

    def draw(self, split: Split, count: int) -> Tasks:
        """Uniform over the pairs that can be joined and are not solved at the start. More tasks extend fewer."""
        rng = np.random.default_rng([self.seed, SPLITS[split]])
        world = self.maze.world
        found: list[Tasks] = []
        calls = world.clearance.calls
        while (total := sum(len(tasks.start) for tasks in found)) < count:
            if len(found) >= 20 + 20 * total:
                raise InputError("the map has too little connected room for this robot to be given a task")
            poses = self.maze.sample(512, rng)
            poses = poses[world.clearance(poses, poses) > 0]
            start, goal = poses[: len(poses) // 2 * 2].reshape(2, -1, world.space.size)
            apart = world.space.distance(start, goal[:, : self.maze.goal_size if self.maze.body.length else 2])
            apart = apart > world.tolerance
            found.append(take(Tasks(start, goal[:, : self.maze.goal_size]), apart & self.joined(start, goal)))
        world.clearance.calls = calls  # no method made these checks
        return take(join(found), slice(count))

    def joined(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Whether a route is known between free poses. For a body, a dense roadmap decides."""
        joined = self.same_region(start, goal)
        if self.maze.body.length and joined.any():
            parts = [self._parts(poses[joined]) for poses in (start, goal)]
            joined[joined] = [bool(first & second) for first, second in zip(*parts, strict=True)]
        return joined

    def same_region(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Whether the robot's (x, y) can get from one free pose to the other."""
        regions = self._region(start)
        return (regions == self._region(goal)) & (regions > 0)

    def fitted(self, end: str, given: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A user's start or goal in our frame, and a free pose that fits it. Raises InputError if none does."""
        maze = self.maze
        place = maze.checked(end, given)
        whole = place if maze.body.length else np.pad(place, (0, maze.space.size - len(place)))
        leeway = maze.world.tolerance / 2 if end == "goal" else 0
        if not len(poses := motion.fitting(maze.world, whole, leeway)):
            raise InputError(maze.why_blocked(end, given))
        return place, poses[0]

    def plainly_free(self, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A quick `fitted` for a batch, which may miss a cramped place. Returns poses, and which are free."""
        maze = self.maze
        space = self.maze.space
        size = given.shape[1]
        rng = np.random.default_rng(0)
        poses = np.zeros((len(given), space.size), np.float32)
        poses[:, :size] = maze.map.inward(np.nan_to_num(given, nan=-1e30).clip(-1e30, 1e30))
        within = (poses >= space.low) & (poses < space.high) | space.wraps & (abs(poses) < 1e3)
        untried = np.flatnonzero(within.all(1))
        untried = untried[maze.map.kind_at(poses[untried]) == FREE]
        free = np.zeros(len(given), bool)
        for _ in range(POSTURES_TRIED if maze.body.length and size < space.size else 1):
            poses[untried, size:] = space.sample(len(untried), rng)[:, size:]
            free[untried] = maze.world.clearance(poses[untried], poses[untried]) > 0
            untried = untried[~free[untried]]
        return poses, free

    def routes(self, tasks: Tasks) -> np.ndarray:
        """A length that each task's route cannot fall far short of: a king's moves, on a coarser grid if need be."""
        walls, cell = self._coarse
        return np.nan_to_num(grid.fewest_moves(walls, tasks.start / cell, tasks.goal / cell), posinf=0) * cell

    def step_limits(self, tasks: Tasks) -> np.ndarray:
        return self.limits_for(self.routes(tasks) if self.maze.settings.route_allowance else np.zeros(len(tasks.start)))

    def limits_for(self, routes: np.ndarray) -> np.ndarray:
        settings = self.maze.settings
        return np.maximum(settings.step_limit, (settings.route_allowance or 0) * (routes / settings.step)).astype(int)

    @cached_property
    def _coarse(self) -> tuple[np.ndarray, float]:
        """The cells that the robot's (x, y) cannot lie in, and their size."""
        closed = self._regions == 0
        cell = 1.0
        if not self.maze.exact:
            closed = closed[:-1, :-1] & closed[:-1, 1:] & closed[1:, :-1] & closed[1:, 1:]
            cell = self.maze.field.pitch
        side = math.ceil((np.count_nonzero(~closed) / MOST_ROUTE_CELLS) ** 0.5)
        return grid.coarsened(closed, side), side * cell

    @cached_property
    def _regions(self) -> np.ndarray:
        """Of the cells, or of the field's lattice points."""
        maze = self.maze
        return grid.regions(maze.map.blocked) if maze.exact else grid.roomy_regions(maze.field, maze.radius)

    def _region(self, poses: np.ndarray) -> np.ndarray:
        if self.maze.exact:
            return self._regions[grid.cells(poses)]
        rows, columns = grid.cells(poses / self.maze.field.pitch)
        return np.max([self._regions[rows + down, columns + right] for down, right in np.ndindex(2, 2)], 0)

    @cached_property
    def _roadmap(self) -> tuple[np.ndarray, np.ndarray]:
        """Poses, and the connected part that each lies in."""
        space = self.maze.space
        clearance = self.maze.world.clearance
        cell = 1 / self.maze.settings.step
        spacing = 0.08 * space.size * cell
        poses = motion.thin_out(space, clearance.scatter(1.5 * spacing, np.random.default_rng(0)), spacing)
        pairs = motion.neighbour_pairs(space, poses, 0, 12, 2 * cell)
        pairs = pairs[clearance(*poses[pairs.T]) > 0]
        graph = coo_array((np.ones(len(pairs)), pairs.T), (len(poses), len(poses)))
        return poses, connected_components(graph, directed=False)[1]

    def _parts(self, poses: np.ndarray) -> list[set[int]]:
        """The parts of the roadmap that each pose can move to."""
        (nodes, parts), world = self._roadmap, self.maze.world
        index = world.space.index(nodes)
        sizes = np.bincount(parts)

        def visible(pose: np.ndarray, count: int) -> set[int]:
            nearest = np.atleast_1d(index.query(world.space.lattice(pose), min(count, len(nodes)))[1])
            return set(parts[nearest[world.clearance(pose, nodes[nearest]) > 0]])

        def reachable(pose: np.ndarray) -> set[int]:
            found = visible(pose, 8)
            if not any(sizes[part] > 8 for part in found):  # a cramped pose is hard, which is no reason to drop it
                found = found.union(*(visible(step, 64) for step in motion.way_out(world, pose)))
            return found

        return [reachable(pose) if len(nodes) else set() for pose in poses]
