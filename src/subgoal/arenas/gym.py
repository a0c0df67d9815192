"""The arena of a Gymnasium environment."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config import ANT_MAZE, AgentSettings, Config, Hardship, LandmarkPlannerSettings
from subgoal.envs.build import maze_of
from subgoal.errors import InputError, SimulatorError
from subgoal.evaluation import Episode, mean_return
from subgoal.maps.occupancy import Map
from subgoal.outside import ant
from subgoal.outside.ant_walls import AntClearance
from subgoal.outside.contract import Report, Subject, examine
from subgoal.outside.interface import GymInterface
from subgoal.outside.measure import describe, measure
from subgoal.outside.measures import Measures
from subgoal.outside.simulator import GymSimulator
from subgoal.outside.source import Maker, Source, maker
from subgoal.policy import Policy
from subgoal.storage import RunFolder
from subgoal.types import NoMap, Tasks

TRIAL_STEPS = 2400
MEASURING_STREAM = 4
SEEKING_ENTROPY = 0.1


class GymArena:
    """It makes the environment only when asked for its simulator, so a policy loads without one."""

    def __init__(self, config: Config, measures: Measures, walls: np.ndarray | None, source: Source | None) -> None:
        self.config, self.measures, self.walls, self._source = _with_measures(config, measures), measures, walls, source
        self.interface, self.first_steps, self._given = GymInterface(measures), measures.env_steps, config
        self.maze = None if walls is None else maze_of(Config(), Map(walls.astype(np.uint8)))
        self.goal_size, self.step_limit = self.interface.space.size, measures.step_limit
        self.world = self.interface.world(NoMap() if self.maze is None else AntClearance(self.maze, measures))

    @classmethod
    def measured(cls, config: Config, source: Source, report: Report) -> "GymArena":
        """Checks and measures the environment. Raises InputError if it cannot be trained on."""
        if config.map is not None and config.task != ANT_MAZE:
            raise InputError(f"--map is for the mazes and {ANT_MAZE}; pass an environment's own with --env-kwargs")
        walls = ant.walls_of(config) if config.task == ANT_MAZE else None
        rng = np.random.default_rng([config.seed, MEASURING_STREAM])
        subject = Subject(_maker(config, walls, source), config.success_key)
        try:
            steps = int(np.clip(config.budget // 20, 20, TRIAL_STEPS))
            findings = examine(subject, report, steps, subject.step_limit or config.gym.step_limit, rng)
            arena = cls(config, measure(subject, findings, config, rng), walls, source)
        except (InputError, SimulatorError) as error:
            subject.copies.close()
            raise InputError(str(error)) from error
        arena.subject = subject
        report.notes += describe(arena.measures)
        return arena

    @classmethod
    def stored(cls, folder: RunFolder, config: Config, source: Source | None) -> "GymArena":
        measures = folder.measures(Measures)
        return cls(config, measures, folder.map().blocked if config.task == ANT_MAZE else None, source)

    def create(self, folder: RunFolder) -> None:
        if self.first_steps >= self.config.budget:
            raise InputError(f"steps must exceed the {self.first_steps:,} that measuring this environment takes")
        folder.create(self._given, self.maze.map if self.maze else None, self.measures.model_dump())

    @cached_property
    def make(self) -> Maker:
        task = self.config.task
        if self._source is None and ":" in task:
            raise InputError(f"this run trained on your own code, {task}; name it again with --env (env= in Python)")
        return _maker(self.config, self.walls, self._source or task)

    @cached_property
    def subject(self) -> Subject:
        subject, measures = Subject(self.make, self.config.success_key), self.measures
        (first,) = subject.copies.run([(0, 0)])
        sizes = len(first.observation) + len(first.desired), len(first.desired), subject.bounds[0].tolist()
        if sizes != (len(measures.sense_scale) + self.world.space.size, measures.goal_size, measures.action_low):
            subject.copies.close()
            raise InputError("this environment's spaces differ from those that the run trained on")
        return subject

    @cached_property
    def simulator(self) -> GymSimulator:
        return GymSimulator(self.subject, self.interface, self.world, self.config.gym, self.config.seed)

    def seeds(self, count: int) -> list[int]:
        """Of the test resets."""
        return [self.config.seed_of_test(number) for number in range(count)]

    def test(
        self, policy: Policy, episodes: int | None = None, file: Path | None = None, hardship: Hardship | None = None
    ) -> list[Episode]:
        if file is not None:
            raise InputError("--tasks is for the mazes; a Gymnasium environment chooses its own")
        return self.simulator.play(policy, self.seeds(episodes or self.config.gym.test_tasks), whole=True)

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        """Saves steps where only success is wanted: episodes stop at it, and during the run there are fewer."""
        count = self.config.gym.test_tasks
        return self.simulator.play(policy, self.seeds(count if final else -(-count // 5)), whole=False)

    def summary(self, episodes: list[Episode]) -> dict[str, Any]:
        return {
            "final_success_rate": float(np.mean([bool(episode.final_success) for episode in episodes])),
            "mean_return": mean_return(episodes),
        }

    @cached_property
    def example(self) -> Tasks:
        """Of the first test tasks, the one whose ends lie furthest apart."""
        raw = self.simulator.resets(self.seeds(min(self.config.gym.test_tasks, 16)))
        seen = self.interface.encode(*raw[:3])
        furthest = self.world.space.distance(seen.pose, seen.goal).argmax()
        return Tasks(self.interface.start_of(raw.observation, raw.achieved)[furthest], raw.desired[furthest])

    def demonstrate(self, policy: Policy) -> list[Episode]:
        return self.simulator.play(policy, self.seeds(min(self.config.gym.test_tasks, 4)), whole=False)

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return f"the {end} ({', '.join(f'{value:g}' for value in place)}) is inside a wall or too near one"

    def keep(self, folder: RunFolder) -> None:
        """Stores a tolerance that the success flag has corrected."""
        if self.world.tolerance != self.measures.tolerance:
            self.measures = self.measures.model_copy(update={"tolerance": self.world.tolerance})
            folder.write_measures(self.measures.model_dump())

    def close(self) -> None:
        if "simulator" in vars(self):
            self.simulator.pool.close()
        if "subject" in vars(self):
            self.subject.copies.close()


def _maker(config: Config, walls: np.ndarray | None, source: Source) -> Maker:
    return maker(source if walls is None else partial(ant.make, walls), config.env_kwargs)


def _with_measures(config: Config, measures: Measures) -> Config:
    planner = config.planner
    if isinstance(planner, LandmarkPlannerSettings):
        planner = replace(planner, spacing=measures.spacing, reach=max(planner.reach, 3 * measures.spacing))
    # A robot whose actions had to be tamed is one that falls when it lunges for a waypoint.
    passing = config.subtask.passing * (1.5 if measures.action_share < 1 else 1)
    subtask = replace(config.subtask, patience=measures.patience, passing=passing)
    curriculum = replace(config.curriculum, robots=measures.instances)
    baseline: Any = config.baseline
    baseline = baseline and replace(baseline, robots=measures.instances)
    agent = _for_an_object(config.agent) if measures.object_goal else config.agent
    return replace(config, agent=agent, planner=planner, subtask=subtask, curriculum=curriculum, baseline=baseline)


def _for_an_object(agent: AgentSettings) -> AgentSettings:
    """The agent stays noisy, to find it. Its place is hidden: that seldom changes, and so would name the episode."""
    view = "local" if agent.view in ("located", "both") else agent.view
    return replace(agent, view=view, entropy=max(agent.entropy, SEEKING_ENTROPY))
