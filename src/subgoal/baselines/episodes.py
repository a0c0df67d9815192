"""Experience for the baselines that act: plain episodes, with no planner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from subgoal.config import SubtaskSettings
from subgoal.replay import join, take
from subgoal.rollout import Robots, blank, by_episode, gather, no_experience
from subgoal.types import Arena, Observation, Simulator, Transitions, World

Aim = Callable[[Observation, np.random.Generator], np.ndarray]
Explorer = Callable[[Observation, np.ndarray], np.ndarray]


class Crew(NamedTuple):
    robots: Robots
    held: Transitions  # of the episodes that are still going on
    episodes: np.ndarray  # the number of each held step's


@dataclass(frozen=True, eq=False)
class Episodes:
    world: World
    simulator: Simulator
    subtask: SubtaskSettings
    """A robot that arrives, or runs out of patience, is given an aim again."""
    lifetime: int | None
    """Steps after which a robot is reset. None leaves that to the simulator."""
    aim: Aim | None = None
    """By default the task's goal. With a lifetime, reaching that ends the episode."""

    @classmethod
    def of(cls, arena: Arena, subtask: SubtaskSettings, lifetime: int, aim: Aim | None = None) -> "Episodes":
        """The lifetime holds only where the simulator ends no episode by itself."""
        return cls(arena.world, arena.simulator, subtask, None if arena.step_limit else lifetime, aim)

    def init(self, robots: int, goal_size: int) -> Crew:
        waiting = Robots.waiting(blank(self.world, robots, goal_size), self.subtask.patience)
        return Crew(waiting, no_experience(self.world)[0], np.zeros(0, int))

    def run(self, crew: Crew, actor: Explorer, steps: int, rng: np.random.Generator) -> tuple[Transitions, np.ndarray]:
        """The steps as they were taken, and the number of each one's episode."""
        direct = partial(self._direct, rng)
        return gather(self.simulator, self.world, self.subtask, crew.robots, direct, actor, steps, rng)[:2]

    def whole(self, crew: Crew, actor: Explorer, steps: int, rng: np.random.Generator) -> tuple[Crew, Transitions]:
        """Only the episodes that have ended, so that hindsight can look to their ends."""
        new, numbers = self.run(crew, actor, steps, rng)
        rows, numbers = join([crew.held, new]), np.concatenate([crew.episodes, numbers])
        held = np.isin(numbers, crew.robots.episode_numbers)
        return Crew(crew.robots, take(rows, held), numbers[held]), by_episode(take(rows, ~held), numbers[~held])

    def _direct(self, rng: np.random.Generator, robots: Robots) -> None:
        if robots.busy.all():
            return
        waiting, done = np.flatnonzero(~robots.busy), self.simulator.over(len(robots.busy)) | (robots.episode == 0)
        if self.lifetime is not None:
            done |= (robots.age >= self.lifetime) | (robots.reached & (self.aim is None))
        if len(which := waiting[done[waiting]]):
            robots.restart(which, self.simulator.reset(which, rng))
        seen = take(robots.seen, waiting)
        aims = self.aim(seen, rng) if self.aim else self.world.space.completed(seen.goal, seen.pose)
        for robot, aim in zip(waiting.tolist(), aims, strict=True):
            robots.course.follow(robot, aim[None], self.subtask.patience)
        robots.busy[:] = True
