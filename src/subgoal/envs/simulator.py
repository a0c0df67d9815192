"""The maze, compiled."""

from collections.abc import Callable
from functools import cache

import jax
import numpy as np

from subgoal.envs.maze import Maze
from subgoal.replay import take
from subgoal.types import Observation, Tasks


class MazeSimulator:
    def __init__(self, maze: Maze, training_tasks: Callable[[], Tasks]) -> None:
        self.maze, self._training_tasks = maze, cache(training_tasks)

        @jax.jit
        def step(pose: jax.Array, action: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
            pose, contact = maze.move(pose, action)
            return pose, maze.sense(pose), contact

        self._step = step

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        tasks = self._training_tasks()
        return take(tasks, rng.choice(len(tasks.start), count, replace=count > len(tasks.start)))

    def start(self, tasks: Tasks) -> Observation:
        return Observation(tasks.start.copy(), self.maze.sense(tasks.start), tasks.goal.copy())

    def step(self, seen: Observation, action: np.ndarray) -> tuple[Observation, np.ndarray]:
        pose, senses, contact = map(np.array, self._step(seen.pose, action))
        return Observation(pose, senses, seen.goal), contact
