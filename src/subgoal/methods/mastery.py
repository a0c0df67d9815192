"""The default curriculum on a maze, where a robot can be given a new task at any time."""

import numpy as np

from subgoal.config import MasterySettings, SubtaskSettings
from subgoal.methods.ladder import EXPLORING, Ladder, LadderState
from subgoal.replay import take
from subgoal.rollout import Robots
from subgoal.types import Cost, Lesson, Metrics, Planner, Simulator, Tasks, World

CRAMPED_OF = 6


class Mastery:
    """Robots follow the leaves at first, and each coarser layer once the one below is mastered."""

    def __init__(self, settings: MasterySettings, subtask: SubtaskSettings, world: World, simulator: Simulator) -> None:
        self.settings, self.world, self.simulator = settings, world, simulator
        self.ladder = Ladder(settings, subtask, world)

    def init(self, rng: np.random.Generator) -> tuple[LadderState, Robots]:
        count = self.settings.robots
        seen = self.simulator.start(self.simulator.draw(count, rng), np.arange(count))
        robots = Robots.waiting(seen, self.ladder.most_patience)
        robots.age[:] = rng.integers(self.settings.lifetime, size=count)  # so that they do not restart together
        return self.ladder.init(), robots

    def begin_round(self, state: LadderState, robots: Robots, last: bool, rng: np.random.Generator) -> Lesson | None:
        return self.ladder.lesson(state, robots, last)

    def direct(
        self, state: LadderState, planner: Planner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
        """Gives every waiting robot a sub-task."""
        settings, waiting = self.settings, np.flatnonzero(~robots.busy)
        explorers = round(settings.explorers * settings.robots)
        self.ladder.record(state, robots, waiting)
        arrived = self.world.space.distance(robots.seen.pose, robots.seen.goal) <= self.world.tolerance
        lifetime = np.where(state.level == EXPLORING, settings.explorer_lifetime, settings.lifetime)
        done = waiting[(arrived | (robots.age >= lifetime))[waiting]]
        if len(done):
            robots.restart(done, self.simulator.start(self._draw(done < explorers, rng), done))
        for robot in waiting[waiting >= explorers]:
            if robot in done:
                self.ladder.begin(state, planner, robots, robot, robots.seen.goal[robot], rng)
            else:
                self.ladder.go_on(state, planner, robots, robot, robots.seen.goal[robot])
        self.ladder.explore(state, robots, waiting, rng)
        robots.busy[:] = True

    def metrics(self, state: LadderState) -> Metrics:
        return self.ladder.metrics(state)

    def _draw(self, exploring: np.ndarray, rng: np.random.Generator) -> Tasks:
        """On open floor a robot seldom meets a wall, so there an explorer takes the most cramped of several starts."""
        tries = CRAMPED_OF if self.world.sight else 1
        tasks = self.simulator.draw(tries * len(exploring), rng)
        choice = self.world.clearance(tasks.start, tasks.start).reshape(-1, tries).argmin(1) if tries > 1 else 0
        return take(tasks, tries * np.arange(len(exploring)) + choice * exploring)
