"""The maze, compiled."""

from collections.abc import Callable

import jax
import numpy as np

from subgoal.core.compiling import use_cache
from subgoal.core.rows import take
from subgoal.core.values import Observation, Step, Tasks
from subgoal.envs.maze.adapter import centred
from subgoal.maps.maze import Maze

PART = 32
"""Robots are stepped so many at a time, unless they are a crowd. Training and every test then share one compilation."""


class MazeSimulator:
    """It senses keep-out areas as walls, as a policy does once it has laid them over its readings."""

    def __init__(self, maze: Maze, training_tasks: Callable[[], Tasks]) -> None:
        use_cache()
        self.maze = maze
        self._training_tasks = training_tasks

        @jax.jit
        def step(pose: jax.Array, action: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
            pose, contact = maze.move(pose, action)
            return pose, maze.sense(pose, maze.map.blocked), contact

        self._step = step

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        tasks = self._training_tasks()
        return take(tasks, rng.choice(len(tasks.start), count, replace=count > len(tasks.start)))

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        return Observation(
            tasks.start.copy(), centred(self.maze.sense(tasks.start, self.maze.map.blocked)), tasks.goal.copy()
        )

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self.start(self.draw(len(robots), rng), robots)

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        after = Observation(seen.pose.copy(), seen.senses.copy(), seen.goal)
        contact = np.zeros(len(action), bool)
        size = PART if len(action) <= 4 * PART else len(action)
        for first in range(0, len(moving), size):
            part = np.resize(moving[first : first + size], size)
            after.pose[part], ranges, contact[part] = self._step(seen.pose[part], action[part])
            after.senses[part] = centred(np.asarray(ranges))
        return Step(after, contact, np.zeros_like(contact), np.zeros(len(contact), np.float32))

    def over(self, robots: int) -> np.ndarray:
        return np.zeros(robots, bool)
