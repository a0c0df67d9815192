"""Experience for the baselines that act: plain episodes, with no planner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from subgoal.config.parts import SubtaskSettings
from subgoal.core.rows import join, take
from subgoal.core.values import Observation, Transitions
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Explorer, Robots, blank, by_episode, gather, no_experience

Aim = Callable[[Observation, np.random.Generator], np.ndarray]


class RolloutState(NamedTuple):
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

    def init(self, robots: int, goal_size: int) -> RolloutState:
        waiting = Robots.waiting(blank(self.world, robots, goal_size), self.subtask.patience)
        return RolloutState(waiting, no_experience(self.world)[0], np.zeros(0, int))

    def run(
        self, crew: RolloutState, actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, np.ndarray]:
        """The steps as they were taken, and the number of each one's episode."""
        direct = partial(self._direct, rng)
        return gather(self.simulator, self.world, self.subtask, crew.robots, direct, actor, steps, rng)[:2]

    def whole(
        self, crew: RolloutState, actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[RolloutState, Transitions]:
        """Only the episodes that have ended, so that hindsight can look to their ends."""
        new, numbers = self.run(crew, actor, steps, rng)
        rows = join([crew.held, new])
        numbers = np.concatenate([crew.episodes, numbers])
        held = np.isin(numbers, crew.robots.episode_numbers)
        return RolloutState(crew.robots, take(rows, held), numbers[held]), by_episode(take(rows, ~held), numbers[~held])

    def _direct(self, rng: np.random.Generator, robots: Robots) -> None:
        if robots.busy.all():
            return
        waiting = np.flatnonzero(~robots.busy)
        done = self.simulator.over(len(robots.busy)) | (robots.episode == 0)
        if self.lifetime is not None:
            done |= (robots.age >= self.lifetime) | (robots.reached & (self.aim is None))
        if len(which := waiting[done[waiting]]):
            robots.restart(which, self.simulator.reset(which, rng))
        seen = take(robots.seen, waiting)
        aims = self.aim(seen, rng) if self.aim else self.world.space.completed(seen.goal, seen.pose)
        for robot, aim in zip(waiting.tolist(), aims, strict=True):
            robots.course.follow(robot, aim[None], self.subtask.patience)
        robots.busy[:] = True
