"""The benchmark's tasks: pairs of free poses that can be joined, and the steps allowed for each."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from subgoal import motion
from subgoal.envs.maze import Maze
from subgoal.errors import InputError
from subgoal.maps import grid
from subgoal.replay import join, take
from subgoal.types import Tasks

BENCHMARK_CELLS = 15 * 15
MOST_ROUTE_CELLS = 70_000
Split = Literal["train", "test"]
SPLITS = {"train": 1, "test": 2}


class TaskSource:
    """Draws tasks that depend on the maze and its seed alone, so that all methods meet the same ones."""

    def __init__(self, maze: Maze, seed: int) -> None:
        self.maze, self.seed = maze, seed

    def draw(self, split: Split, count: int) -> Tasks:
        """Uniform over the pairs that can be joined and are not solved at the start. More tasks extend fewer."""
        rng, world = np.random.default_rng([self.seed, SPLITS[split]]), self.maze.world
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
        if not len(poses := motion.fitting(maze.world, whole, maze.world.tolerance / 2 * (end == "goal"))):
            raise InputError(maze.why_blocked(end, given))
        return place, poses[0]

    def routes(self, tasks: Tasks) -> np.ndarray:
        """A length that each task's route cannot fall far short of: a king's moves, on a coarser grid if need be."""
        walls, cell = self._coarse
        return np.nan_to_num(grid.fewest_moves(walls, tasks.start / cell, tasks.goal / cell), posinf=0) * cell

    def step_limits(self, tasks: Tasks) -> np.ndarray:
        return self.limits_for(np.zeros(len(tasks.start)) if self._small else self.routes(tasks))

    def limits_for(self, routes: np.ndarray) -> np.ndarray:
        settings = self.maze.settings
        return np.maximum(settings.step_limit, 3 * (routes / settings.step) * (not self._small)).astype(int)

    @property
    def _small(self) -> bool:
        return bool(self.maze.map.size.prod() <= BENCHMARK_CELLS)

    @cached_property
    def _coarse(self) -> tuple[np.ndarray, float]:
        """The cells that the robot's (x, y) cannot lie in, and their size."""
        closed, cell = self._regions == 0, 1.0
        if not self.maze.exact:
            closed, cell = closed[:-1, :-1] & closed[:-1, 1:] & closed[1:, :-1] & closed[1:, 1:], self.maze.field.pitch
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
        space, clearance, cell = self.maze.space, self.maze.world.clearance, 1 / self.maze.settings.step
        spacing = 0.08 * space.size * cell
        poses = motion.thin_out(space, clearance.scatter(1.5 * spacing, np.random.default_rng(0)), spacing)
        pairs = motion.neighbour_pairs(space, poses, 0, 12, 2 * cell)
        pairs = pairs[clearance(*poses[pairs.T]) > 0]
        graph = coo_array((np.ones(len(pairs)), pairs.T), (len(poses), len(poses)))
        return poses, connected_components(graph, directed=False)[1]

    def _parts(self, poses: np.ndarray) -> list[set[int]]:
        """The parts of the roadmap that each pose can move to."""
        (nodes, parts), world = self._roadmap, self.maze.world
        index, sizes = world.space.index(nodes), np.bincount(parts)

        def visible(pose: np.ndarray, count: int) -> set[int]:
            nearest = np.atleast_1d(index.query(world.space.lattice(pose), min(count, len(nodes)))[1])
            return set(parts[nearest[world.clearance(pose, nodes[nearest]) > 0]])

        def reachable(pose: np.ndarray) -> set[int]:
            found = visible(pose, 8)
            if not any(sizes[part] > 8 for part in found):  # a cramped pose is hard, which is no reason to drop it
                found = found.union(*(visible(step, 64) for step in motion.way_out(world, pose)))
            return found

        return [reachable(pose) if len(nodes) else set() for pose in poses]
