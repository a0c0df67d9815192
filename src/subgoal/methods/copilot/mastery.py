"""The default curriculum on a maze, where a robot can be given a new task at any time."""

import numpy as np

from subgoal.config.parts import MasterySettings, SubtaskSettings
from subgoal.core.plans import Cost, Planner
from subgoal.core.rows import take
from subgoal.core.values import Metrics, PlannerUpdate, Tasks
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Robots
from subgoal.methods.copilot.layers import EXPLORING, LayerSchedule, ScheduleState

CRAMPED_OF = 6


class Mastery:
    """Robots follow the leaves at first, and each coarser layer once the one below is mastered."""

    def __init__(self, settings: MasterySettings, subtask: SubtaskSettings, world: World, simulator: Simulator) -> None:
        self.settings, self.world, self.simulator = settings, world, simulator
        self.schedule = LayerSchedule(settings, subtask, world)

    def init(self, rng: np.random.Generator) -> tuple[ScheduleState, Robots]:
        count = self.settings.robots
        seen = self.simulator.start(self.simulator.draw(count, rng), np.arange(count))
        robots = Robots.waiting(seen, self.schedule.most_patience)
        robots.age[:] = rng.integers(self.settings.lifetime, size=count)  # so that they do not restart together
        return self.schedule.init(), robots

    def begin_round(
        self, state: ScheduleState, robots: Robots, last: bool, rng: np.random.Generator
    ) -> PlannerUpdate | None:
        return self.schedule.planner_update(state, robots, last)

    def direct(
        self, state: ScheduleState, planner: Planner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
        """Gives every waiting robot a sub-task."""
        settings = self.settings
        waiting = np.flatnonzero(~robots.busy)
        explorers = round(settings.explorers * settings.robots)
        self.schedule.record(state, robots, waiting)
        arrived = self.world.space.distance(robots.seen.pose, robots.seen.goal) <= self.world.tolerance
        lifetime = np.where(state.level == EXPLORING, settings.explorer_lifetime, settings.lifetime)
        done = waiting[(arrived | (robots.age >= lifetime))[waiting]]
        if len(done):
            robots.restart(done, self.simulator.start(self._draw(done < explorers, rng), done))
        for robot in waiting[waiting >= explorers]:
            if robot in done:
                self.schedule.begin(state, planner, robots, robot, robots.seen.goal[robot], rng)
            else:
                self.schedule.go_on(state, planner, robots, robot, robots.seen.goal[robot])
        self.schedule.explore(state, robots, waiting, rng)
        robots.busy[:] = True

    def metrics(self, state: ScheduleState) -> Metrics:
        return self.schedule.metrics(state)

    def _draw(self, exploring: np.ndarray, rng: np.random.Generator) -> Tasks:
        """On open floor a robot seldom meets a wall, so there an explorer takes the most cramped of several starts."""
        tries = CRAMPED_OF if self.world.sight else 1
        tasks = self.simulator.draw(tries * len(exploring), rng)
        choice = self.world.clearance(tasks.start, tasks.start).reshape(-1, tries).argmin(1) if tries > 1 else 0
        return take(tasks, tries * np.arange(len(exploring)) + np.where(exploring, choice, 0))
