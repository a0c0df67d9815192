"""The arena of the compiled mazes."""

from functools import cached_property
from pathlib import Path

import numpy as np

from subgoal.config import Config, MasterySettings, RoamingSettings
from subgoal.envs.interface import MazeInterface
from subgoal.envs.maze import Maze
from subgoal.envs.task_files import read_tasks
from subgoal.envs.tasks import TaskSource, step_limits
from subgoal.errors import InputError
from subgoal.evaluation import Episode, play
from subgoal.maps.grid import fewest_moves
from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.storage import RunFolder
from subgoal.types import Simulator, Tasks

QUICK_TEST = 32


class MazeArena:
    first_steps = 0

    def __init__(self, config: Config, walls: np.ndarray | None = None) -> None:
        self.config, self.maze = config, Maze.of(config, walls)
        self.world, self.interface = self.maze.world, MazeInterface(self.maze.world)
        self._tasks = TaskSource(self.maze, config.maze_seed)

    def create(self, folder: RunFolder) -> None:
        if isinstance(self.config.curriculum, RoamingSettings):
            raise InputError(f"the roaming curriculum is for Gymnasium environments; use {MasterySettings.kind}")
        _ = self.test_tasks  # a map that admits no task is refused before anything is written
        folder.create(self.config, self.maze.walls, None)

    @cached_property
    def simulator(self) -> Simulator:
        from subgoal.envs.simulator import MazeSimulator  # imports JAX, which planning and acting do without

        return MazeSimulator(self.maze, lambda: self._tasks.draw("train", self.config.maze.train_tasks))

    @cached_property
    def test_tasks(self) -> Tasks:
        return self._tasks.draw("test", self.config.maze.test_tasks)

    def test(self, policy: Policy, episodes: int | None = None, file: Path | None = None) -> list[Episode]:
        if file is None:
            return self._play(policy, self._tasks.draw("test", episodes) if episodes else self.test_tasks)
        tasks = read_tasks(file, self.maze)
        if episodes and episodes > len(tasks.start):
            raise InputError(f"{file} holds {len(tasks.start)} tasks, fewer than the {episodes} episodes asked for")
        return self._play(policy, take(tasks, slice(episodes)))

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        """Tests during the run take only the first few tasks, which saves a quarter of its time."""
        return self._play(policy, take(self.test_tasks, slice(None if final else QUICK_TEST)))

    @cached_property
    def example(self) -> Tasks:
        return take(self._examples, 0)

    def demonstrate(self, policy: Policy) -> list[Episode]:
        return self._play(policy, self._examples)

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return self.maze.why_blocked(end, place)

    def keep(self, folder: RunFolder) -> None:
        """Training changes nothing here."""

    def close(self) -> None:
        """It holds nothing open."""

    @cached_property
    def _examples(self) -> Tasks:
        """The four test tasks with the longest routes, whatever the policy makes of them."""
        return take(self.test_tasks, np.argsort(-fewest_moves(self.maze.walls, *self.test_tasks), kind="stable")[:4])

    def _play(self, policy: Policy, tasks: Tasks) -> list[Episode]:
        return play(policy, self.simulator, tasks, step_limits(self.maze, tasks))
