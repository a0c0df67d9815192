"""What the default curricula share: layers that open with success, and random nearby goals.

The state, like the robots', is changed in place.
"""

from dataclasses import dataclass

import numpy as np

from subgoal.config.parts import FrontierSettings, MasterySettings, SubtaskSettings
from subgoal.core.plans import Planner
from subgoal.core.values import Metrics, PlannerUpdate, Tasks
from subgoal.core.world import World
from subgoal.experience.rollout import Robots
from subgoal.planning.tree import coarsen

EXPLORING = -1
MEMORY = 100
"""Roughly how many attempts a level's success is averaged over."""


@dataclass(eq=False)
class ScheduleState:
    rounds: int
    level: np.ndarray  # robot: layers above the leaves, or EXPLORING
    success: np.ndarray  # level


@dataclass(frozen=True, eq=False)
class LayerSchedule:
    settings: MasterySettings | FrontierSettings
    subtask: SubtaskSettings
    world: World

    def init(self) -> ScheduleState:
        return ScheduleState(0, np.full(self.settings.robots, EXPLORING), np.zeros(self._driven))

    @property
    def most_patience(self) -> int:
        return self.subtask.patience << (self._driven - 1)

    def planner_update(self, state: ScheduleState, robots: Robots, last: bool) -> PlannerUpdate | None:
        due = last or state.rounds % self.settings.update_every == 0
        state.rounds += 1
        return PlannerUpdate(Tasks(robots.seen.pose, robots.seen.goal), 1.0, last) if due else None

    def record(self, state: ScheduleState, robots: Robots, ended: np.ndarray) -> None:
        for robot in ended[state.level[ended] != EXPLORING]:
            state.success[state.level[robot]] += (robots.reached[robot] - state.success[state.level[robot]]) / MEMORY

    def metrics(self, state: ScheduleState) -> Metrics:
        return {"open_layers": self._open_levels(state), "leaf_success": float(state.success[0])}

    def begin(
        self,
        state: ScheduleState,
        planner: Planner,
        robots: Robots,
        robot: int,
        goal: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Sets out for a goal. Each open level is half as likely as the one below, since tests ask for the leaves."""
        odds = 0.5 ** np.arange(self._open_levels(state))
        self._plan(state, planner, robots, robot, goal, int(rng.choice(len(odds), p=odds / odds.sum())), False)

    def go_on(self, state: ScheduleState, planner: Planner, robots: Robots, robot: int, goal: np.ndarray) -> None:
        """Takes the next sub-task, or after a time-out plans again one layer finer."""
        if robots.reached[robot] and len(robots.course.ahead[robot]):
            robots.course.advance(robot)
        else:
            missed = not robots.reached[robot] and state.level[robot] == 0
            self._plan(state, planner, robots, robot, goal, max(state.level[robot] - 1, 0), missed)

    def explore(self, state: ScheduleState, robots: Robots, waiting: np.ndarray, rng: np.random.Generator) -> None:
        """Random nearby goals, free ones if a few tries find any. Some lie behind a wall, which is worth learning.

        On open floor every other robot takes any goal, since a waypoint may turn out to lie in something unmapped.
        """
        if len(which := waiting[state.level[waiting] == EXPLORING]):
            tries = self.world.space.near(np.repeat(robots.seen.pose[which], 8, 0), self.settings.spread, rng)
            first_free = (self.world.clearance(tries, tries) > 0).reshape(-1, 8).argmax(1)
            if self.world.sight:
                first_free[which % 2 == 1] = 0
            for robot, goal in zip(which, tries[8 * np.arange(len(which)) + first_free], strict=True):
                robots.course.follow(robot, goal[None], self.subtask.patience)
                robots.worth[robot] = 1

    @property
    def _driven(self) -> int:
        return min(self.settings.levels, self.settings.driven)

    def _open_levels(self, state: ScheduleState) -> int:
        return 1 + int(np.cumprod(state.success[:-1] >= self.settings.mastery).sum())

    def _plan(
        self,
        state: ScheduleState,
        planner: Planner,
        robots: Robots,
        robot: int,
        goal: np.ndarray,
        level: int,
        missed: bool,
    ) -> None:
        pose = robots.seen.pose[robot]
        plan = planner(pose, goal, np.stack([pose, robots.course.waypoint[robot]])[None][: 1 if missed else 0])
        state.level[robot] = level if len(plan.waypoints) else EXPLORING
        if len(plan.waypoints):
            layer = coarsen(plan.depths, level)[1:]
            robots.course.follow(robot, plan.waypoints[layer], self.subtask.patience << level)
            robots.worth[robot] = 1 / len(layer)
