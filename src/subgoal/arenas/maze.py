"""The arena of the compiled mazes."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config import DRIVE, Config, Hardship
from subgoal.drive.env import DriveEnv
from subgoal.drive.interface import DriveInterface
from subgoal.drive.robot import Drive
from subgoal.envs.build import maze_of
from subgoal.envs.goal_env import MapEnv, MazeEnv
from subgoal.envs.interface import MazeInterface
from subgoal.envs.task_files import read_tasks
from subgoal.envs.tasks import Split, TaskSource
from subgoal.errors import InputError
from subgoal.evaluation import Episode, play
from subgoal.maps.occupancy import Map
from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.storage import RunFolder
from subgoal.types import Interface, Simulator, Tasks

QUICK_TEST = 32
BATCH = 100


class MazeArena:
    """Its simulators import JAX, which planning and acting do without, so they are made on first use."""

    first_steps = 0
    step_limit = None

    def __init__(self, config: Config, stored: Map | None = None) -> None:
        self.config, self.maze = config, maze_of(config, stored)
        self.drive = Drive(self.maze, config.drive) if config.task == DRIVE else None
        self.world = (self.drive or self.maze).world
        self.world = self.world if config.collision_query else self.world.unmapped()
        self.goal_size = 2 if self.drive else self.maze.goal_size
        self.interface: Interface = DriveInterface(self.drive) if self.drive else MazeInterface(self.maze)
        self.source = TaskSource(self.maze, config.maze_seed)

    def create(self, folder: RunFolder) -> None:
        _ = self.test_tasks  # a map that admits no task is refused before anything is written
        folder.create(self.config, self.maze.map, None)

    @cached_property
    def simulator(self) -> Simulator:
        from subgoal.compiling import use_cache
        from subgoal.drive.simulator import DriveSimulator
        from subgoal.envs.simulator import MazeSimulator

        use_cache()

        def tasks() -> Tasks:
            return self.source.draw("train", self.config.maze.train_tasks)

        return DriveSimulator(self.drive, tasks) if self.drive else MazeSimulator(self.maze, tasks)

    def make(self, split: Split = "test", render_mode: str | None = None) -> MapEnv:
        """A split's tasks as a Gymnasium environment."""
        return (DriveEnv if self.drive else MazeEnv)(self.config, self.source, split, render_mode)

    @cached_property
    def test_tasks(self) -> Tasks:
        return self.source.draw("test", self.config.maze.test_tasks)

    def test(
        self, policy: Policy, episodes: int | None = None, file: Path | None = None, hardship: Hardship | None = None
    ) -> list[Episode]:
        """In the user's frame."""
        if file is None:
            tasks = self.source.draw("test", episodes) if episodes else self.test_tasks
        else:
            tasks = take(read_tasks(file, self.source), slice(episodes))
            if episodes and episodes > len(tasks.start):
                raise InputError(f"{file} holds {len(tasks.start)} tasks, fewer than the {episodes} episodes asked for")
        outward = self.maze.map.outward
        return [
            replace(episode, start=outward(episode.start), goal=outward(episode.goal), states=outward(episode.states))
            for episode in self._play(policy, tasks, self.source.step_limits(tasks), hardship)
        ]

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        """Tests during the run take only the first few tasks, which saves a quarter of its time."""
        chosen = slice(None if final else QUICK_TEST)
        return self._play(policy, take(self.test_tasks, chosen), self.source.limits_for(self._routes[chosen]))

    def summary(self, episodes: list[Episode]) -> dict[str, Any]:
        """What a test reports besides success."""
        return {}

    @cached_property
    def example(self) -> Tasks:
        """In the user's frame."""
        return Tasks(*map(self.maze.map.outward, take(self.test_tasks, self._longest[0])))

    def demonstrate(self, policy: Policy) -> list[Episode]:
        limits = self.source.limits_for(self._routes[self._longest])
        return self._play(policy, take(self.test_tasks, self._longest), limits)

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return self.maze.why_blocked(end, place)

    def keep(self, folder: RunFolder) -> None:
        """Training changes nothing here."""

    def close(self) -> None:
        """It holds nothing open."""

    @cached_property
    def _routes(self) -> np.ndarray:
        return self.source.routes(self.test_tasks)

    @property
    def _longest(self) -> np.ndarray:
        """The four test tasks with the longest routes, whatever the policy makes of them."""
        return np.argsort(-self._routes, kind="stable")[:4]

    @cached_property
    def _trial(self) -> Any:
        from subgoal.arenas.drive_trial import Trial

        return self.drive and Trial(self.drive)

    def _play(
        self, policy: Policy, tasks: Tasks, limits: np.ndarray, hardship: Hardship | None = None
    ) -> list[Episode]:
        episodes: list[Episode] = []
        for first in range(0, len(limits), BATCH):
            batch = take(tasks, slice(first, first + BATCH)), limits[first : first + BATCH]
            episodes += (
                self._trial(policy, *batch, hardship or Hardship())
                if self.drive
                else play(policy, self.simulator, *batch)
            )
        return episodes
