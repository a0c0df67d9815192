"""The robot in training, compiled."""

from collections.abc import Callable

import jax
import numpy as np

from subgoal.core.compiling import use_cache
from subgoal.core.rows import take
from subgoal.core.values import Observation, Step, Tasks
from subgoal.envs.drive.robot import Drive


class DriveSimulator:
    """It senses keep-out areas as walls, as a policy does once it has laid them over its scan."""

    def __init__(self, drive: Drive, training_tasks: Callable[[], Tasks]) -> None:
        use_cache()
        self.drive = drive
        self._training_tasks = training_tasks
        self._move = jax.jit(drive.move)
        self._scan = jax.jit(lambda state: drive.scan(state, drive.maze.map.blocked))

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        """Positions alone. A robot starts facing the way that its task does."""
        tasks = self._training_tasks()
        start, goal = take(tasks, rng.choice(len(tasks.start), count, replace=count > len(tasks.start)))
        return Tasks(start[:, :2], goal[:, :2])

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        known = self._training_tasks().start
        state = np.pad(known[abs(tasks.start[:, None] - known[:, :2]).sum(-1).argmin(1)], ((0, 0), (0, 2)))
        senses = self.drive.senses(state, self.drive.scan(state, self.drive.maze.map.blocked))
        return Observation(tasks.start.copy(), senses, tasks.goal.copy())

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self.start(self.draw(len(robots), rng), robots)

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        drive = self.drive
        state = np.concatenate([seen.pose, seen.senses[:, :1], seen.senses[:, 1:3] * drive.limits], 1)
        moved, contact = self._move(state, action * drive.limits, rng.standard_normal(action.shape, np.float32))
        ranges, state, contact = map(np.asarray, (self._scan(moved), moved, contact))
        after = Observation(seen.pose.copy(), seen.senses.copy(), seen.goal)
        after.pose[moving] = state[moving, :2]
        after.senses[moving] = drive.senses(state, ranges)[moving]
        penalty = drive.settings.reversing * np.minimum(action[:, 0], 0)
        return Step(after, contact, np.zeros_like(contact), penalty)

    def over(self, robots: int) -> np.ndarray:
        return np.zeros(robots, bool)
