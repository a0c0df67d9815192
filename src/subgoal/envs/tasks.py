"""The benchmark's tasks: pairs of free poses that can be joined, and the steps allowed for each."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from subgoal import motion
from subgoal.envs.maze import Maze
from subgoal.errors import InputError
from subgoal.maps import grid
from subgoal.replay import join, take
from subgoal.types import Tasks

BENCHMARK_CELLS = 15 * 15
SPLITS = {"train": 1, "test": 2}


class TaskSource:
    """Draws tasks that depend on the maze and its seed alone, so that all methods meet the same ones."""

    def __init__(self, maze: Maze, seed: int) -> None:
        self.maze, self.seed = maze, seed

    def draw(self, split: Literal["train", "test"], count: int) -> Tasks:
        """Uniform over the pairs that can be joined and are not solved at the start. More tasks extend fewer."""
        rng, world = np.random.default_rng([self.seed, SPLITS[split]]), self.maze.world
        found: list[Tasks] = []
        while (total := sum(len(tasks.start) for tasks in found)) < count:
            if len(found) >= 20 + 20 * total:
                raise InputError("the map has too little connected room for this robot to be given a task")
            poses = self.maze.sample(512, rng)
            poses = poses[world.clearance(poses, poses) > 0]
            start, goal = poses[: len(poses) // 2 * 2].reshape(2, -1, world.space.size)
            apart = world.space.distance(start, goal[:, : self.maze.goal_size]) > world.tolerance
            found.append(take(Tasks(start, goal[:, : self.maze.goal_size]), apart & self.joined(start, goal)))
        return take(join(found), slice(count))

    def joined(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Whether a route is known between free poses. Exact for the point; for a body, a dense roadmap decides."""
        regions = grid.regions(self.maze.walls)
        joined = regions[grid.cells(start)] == regions[grid.cells(goal)]
        if self.maze.body.length and joined.any():
            parts = [self._parts(poses[joined]) for poses in (start, goal)]
            joined[joined] = [bool(first & second) for first, second in zip(*parts, strict=True)]
        return joined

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


def step_limits(maze: Maze, tasks: Tasks) -> np.ndarray:
    """The steps allowed for each task."""
    limits = np.full(len(tasks.start), maze.settings.step_limit)
    if maze.walls.size <= BENCHMARK_CELLS:
        return limits
    route = np.nan_to_num(grid.fewest_moves(maze.walls, *tasks), posinf=0) / maze.settings.step
    return np.maximum(limits, 3 * route).astype(int)
