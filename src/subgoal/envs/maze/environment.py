"""A robot on a map as a run's environment."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from subgoal.config import Config
from subgoal.config.tasks import Disturbances
from subgoal.core.rows import take
from subgoal.core.values import Results, Tasks
from subgoal.core.world import Adapter, Simulator, World
from subgoal.envs.episodes import Episode, task_id
from subgoal.envs.family import EvalOptions, Exported, History, Report, Stored
from subgoal.envs.maze.adapter import MazeAdapter, maze_surroundings
from subgoal.envs.maze.goal_env import MapEnv, MazeEnv
from subgoal.envs.maze.task_files import read_tasks
from subgoal.envs.maze.tasks import Split, TaskSource
from subgoal.maps.build import Robot, maze_of
from subgoal.maps.occupancy import Map
from subgoal.maps.survey import notes
from subgoal.maps.symmetries import symmetries
from subgoal.policy.policy import Policy

QUICK_TEST = 32
BATCH = 100


class MapEnvironment(ABC):
    """Its simulators import JAX, which planning and acting do without, so they are made on first use."""

    first_steps = 0
    step_limit = None
    world: World
    adapter: Adapter
    goal_size: int

    def __init__(self, config: Config, robot: Robot, stored: Map | None = None) -> None:
        self.robot = robot
        self.maze = maze_of(config, robot, stored)
        self.config = replace(config, maze=self.maze.settings)
        self.coordinates = self.maze.space.names
        self.source = TaskSource(self.maze, config.maze_seed)

    @property
    @abstractmethod
    def simulator(self) -> Simulator: ...

    @abstractmethod
    def make(self, split: Split = "test", render_mode: str | None = None) -> MapEnv:
        """A split's tasks as a Gymnasium environment."""

    @abstractmethod
    def exported(self) -> Exported: ...

    @abstractmethod
    def play(self, policy: Policy, tasks: Tasks, limits: np.ndarray, disturbances: Disturbances) -> list[Episode]:
        """An episode for each task, side by side."""

    def described(self, report: Report) -> Self:
        """Says how the map was read and what was decided from it. Refuses one that admits no task."""
        settings = self.maze.settings
        limit = f"{settings.step_limit:,}"
        if settings.route_allowance:
            limit += f", or {settings.route_allowance:g} times those of the shortest route"
        _ = self.test_tasks
        if self.config.method == Config.method:
            report.notes.append(f"Landmarks: {settings.landmarks}  (--maze.landmarks)")
        report.notes += [
            f"Steps for a task: {limit}  (--maze.step-limit, --maze.route-allowance)",
            *notes(self.maze.map),
        ]
        return self

    @cached_property
    def test_tasks(self) -> Tasks:
        return self.source.draw("test", self.config.maze.test_tasks)

    @cached_property
    def train_tasks(self) -> Tasks:
        return self.source.draw("train", self.config.maze.train_tasks)

    @cached_property
    def example(self) -> Tasks:
        return Tasks(*map(self.maze.map.outward, take(self.test_tasks, self._longest[0])))

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        if test.tasks:
            tasks = read_tasks(test.tasks, self.source, test.episodes)
        else:
            tasks = self.source.draw("test", test.episodes) if test.episodes else self.test_tasks
        outward = self.maze.map.outward
        return [
            replace(episode, start=outward(episode.start), goal=outward(episode.goal), states=outward(episode.states))
            for episode in self._in_batches(policy, tasks, self.source.step_limits(tasks), test)
        ]

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        return self._chosen(policy, slice(None if final else QUICK_TEST))

    def summary(self, episodes: list[Episode], final: bool) -> Results:
        """With the paths' lengths, a report can compare runs on the tasks that both solved."""
        if not final:
            return {}
        return {"path_lengths": [self._length(episode) if episode.success else None for episode in episodes]}

    def training_tasks(self) -> Iterable[int]:
        return map(task_id, *map(self.maze.map.outward, self.train_tasks))

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return self.maze.why_blocked(end, place)

    def to_store(self) -> Stored:
        return Stored(self.maze.map)

    def draw(self, policy: Policy, history: History, folder: Path) -> list[Path]:
        from subgoal.envs.maze.pictures import draw_maze

        episodes = self._chosen(policy, self._longest)
        plan = policy.plan_within(self.adapter.task(*self.example))
        return draw_maze(self.maze, episodes, plan, history.trees, folder)

    def film(self, policy: Policy, path: Path) -> None:  # noqa: B027
        """`draw` has written the animation."""

    def close(self) -> None:  # noqa: B027
        """It holds nothing open."""

    @cached_property
    def _routes(self) -> np.ndarray:
        return self.source.routes(self.test_tasks)

    @property
    def _longest(self) -> np.ndarray:
        """The four test tasks with the longest routes, whatever the policy makes of them."""
        return np.argsort(-self._routes, kind="stable")[:4]

    def _length(self, episode: Episode) -> float:
        """In steps at full speed."""
        poses = episode.states[:, : self.world.space.size]
        return round(float(self.world.space.distance(poses[:-1], poses[1:]).sum()), 2)

    def _chosen(self, policy: Policy, chosen: slice | np.ndarray) -> list[Episode]:
        limits = self.source.limits_for(self._routes[chosen])
        return self._in_batches(policy, take(self.test_tasks, chosen), limits, EvalOptions())

    def _in_batches(self, policy: Policy, tasks: Tasks, limits: np.ndarray, test: EvalOptions) -> list[Episode]:
        episodes = []
        for first in range(0, len(limits), BATCH):
            batch = slice(first, first + BATCH)
            episodes += self.play(policy, take(tasks, batch), limits[batch], test.disturbances)
        return episodes


class MazeEnvironment(MapEnvironment):
    def __init__(self, config: Config, robot: Robot, stored: Map | None = None) -> None:
        super().__init__(config, robot, stored)
        world = self.maze.world if config.collision_query else self.maze.world.unmapped()
        self.world = replace(world, symmetries=symmetries(world.space.size, world.senses))
        self.adapter = MazeAdapter(self.maze)
        self.goal_size = self.maze.goal_size

    @cached_property
    def simulator(self) -> Simulator:
        from subgoal.envs.maze.simulator import MazeSimulator

        return MazeSimulator(self.maze, lambda: self.train_tasks)

    def make(self, split: Split = "test", render_mode: str | None = None) -> MapEnv:
        return MazeEnv(self.config, self.source, split, render_mode)

    def exported(self) -> Exported:
        observation = [*self.maze.space.names, f"{self.config.maze.rays} ranges"]
        return Exported(self.make(), maze_surroundings, {"body": self.robot.body, "observation": observation})

    def play(self, policy: Policy, tasks: Tasks, limits: np.ndarray, disturbances: Disturbances) -> list[Episode]:
        """An episode ends at the first contact, after which it could be no success."""
        seen = self.simulator.start(tasks, np.arange(len(limits)))
        follower = policy.follower(len(limits))
        outcomes = np.full(len(limits), "moving", object)
        steps = np.zeros(len(limits), int)
        states = [seen.pose]
        rng = np.random.default_rng(0)
        while (active := outcomes == "moving").any():
            action = follower.act(seen, active)
            outcomes[active] = follower.status[active]
            outcomes[(outcomes == "moving") & (steps >= limits)] = "timeout"
            active = outcomes == "moving"
            seen, contact, *_ = self.simulator.step(seen, action, np.flatnonzero(active), rng)
            outcomes[active & contact] = "contact"
            steps += active
            states.append(seen.pose)
        paths = np.stack(states, 1)
        return [Episode(*take(tasks, i), paths[i, : steps[i] + 1].copy(), outcomes[i]) for i in range(len(limits))]
