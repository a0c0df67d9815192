"""A run, opened: its maze, its tasks and its latest policy."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from subgoal import parts
from subgoal.config import Config
from subgoal.envs.maze import Maze
from subgoal.envs.tasks import TaskSource, step_limits
from subgoal.evaluation import Episode, play
from subgoal.maps.grid import fewest_moves
from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.storage import RunFolder
from subgoal.types import Mode, Simulator, Tasks


class Run:
    def __init__(self, folder: RunFolder, config: Config, maze: Maze) -> None:
        self.folder, self.config, self.maze = folder, config, maze
        self.tasks = TaskSource(maze, config.maze_seed)

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        folder = RunFolder.existing(path)
        config = folder.config()
        return cls(folder, config, Maze.of(config, folder.walls()))

    @cached_property
    def simulator(self) -> Simulator:
        from subgoal.envs.simulator import MazeSimulator  # imports JAX, which planning and acting do without

        return MazeSimulator(self.maze, lambda: self.tasks.draw("train", self.config.maze.train_tasks))

    @cached_property
    def test_tasks(self) -> Tasks:
        return self.tasks.draw("test", self.config.maze.test_tasks)

    @cached_property
    def examples(self) -> Tasks:
        """The test tasks that pictures show: the four with the longest routes, whatever the policy makes of them."""
        return take(self.test_tasks, np.argsort(-fewest_moves(self.maze.walls, *self.test_tasks), kind="stable")[:4])

    def policy(self, planner: Mode = "full", weights: Any = None) -> Policy:
        """With the given weights, or the last checkpoint's."""
        world = self.maze.world
        weights = weights or self.folder.restore("weights", parts.untrained(self.config, world))
        return Policy(self.config, world, weights, planner)

    def play(self, policy: Policy, tasks: Tasks) -> list[Episode]:
        return play(policy, self.simulator, tasks, step_limits(self.maze, tasks))
