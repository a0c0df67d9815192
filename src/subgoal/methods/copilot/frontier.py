"""The default curriculum for a simulator that chooses its own tasks and cannot be put anywhere else."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from subgoal.config.parts import FrontierSettings, SubtaskSettings
from subgoal.core.plans import Cost, Planner
from subgoal.core.values import Metrics, PlannerUpdate
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Robots, blank
from subgoal.methods.copilot.layers import EXPLORING, LayerSchedule, ScheduleState

MOST_MISSES = 2
"""Time-outs after which a journey is given up."""
MOST_STALLS = 3
"""Sub-tasks in a row that leave a robot where it was, after which it is reset. It has probably fallen."""


class ExploringPlanner(Planner, Protocol):
    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """A batch of one pose at the edge of what is known, or of none."""


@dataclass(eq=False)
class FrontierState:
    ladder: ScheduleState
    goal: np.ndarray  # robot: where its journey leads
    task_goal: np.ndarray  # the simulator's goal when it was last set out for
    misses: np.ndarray
    probes: np.ndarray  # random goals tried since the last journey
    stalls: np.ndarray


class Frontier:
    """An episode is a journey to the simulator's goal, then random nearby goals and journeys to little-known places."""

    def __init__(
        self, settings: FrontierSettings, subtask: SubtaskSettings, world: World, simulator: Simulator
    ) -> None:
        self.settings, self.subtask, self.world, self.simulator = settings, subtask, world, simulator
        self.schedule = LayerSchedule(settings, subtask, world)

    def init(self, rng: np.random.Generator) -> tuple[FrontierState, Robots]:
        seen = blank(self.world, self.settings.robots, self.world.space.size)
        misses, probes, stalls = np.zeros((3, self.settings.robots), int)
        state = FrontierState(self.schedule.init(), seen.goal.copy(), seen.goal.copy(), misses, probes, stalls)
        return state, Robots.waiting(seen, self.schedule.most_patience)

    def begin_round(
        self, state: FrontierState, robots: Robots, last: bool, rng: np.random.Generator
    ) -> PlannerUpdate | None:
        return self.schedule.planner_update(state.ladder, robots, last)

    def direct(
        self, state: FrontierState, planner: ExploringPlanner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
        """Gives every waiting robot a sub-task."""
        if robots.busy.all():
            return
        waiting = np.flatnonzero(~robots.busy)
        over = self.simulator.over(len(robots.busy))
        space = self.world.space
        self.schedule.record(state.ladder, robots, waiting[~over[waiting]])
        state.stalls[waiting] = np.where(robots.stalled(space), state.stalls + 1, 0)[waiting]
        done = np.flatnonzero(over | (state.stalls >= MOST_STALLS))
        if len(done):
            robots.restart(done, self.simulator.reset(done, rng))
            state.stalls[done] = 0
        changed = space.distance(state.task_goal, robots.seen.goal) > self.world.tolerance
        straight = [
            robot
            for robot in waiting.tolist()
            if self._next(state, planner, robots, robot, robot in done or changed[robot], rng)
        ]
        self.schedule.explore(state.ladder, robots, waiting, rng)
        for robot in straight:
            robots.course.follow(robot, robots.seen.goal[robot, None], self.subtask.patience)
        robots.busy[:] = True

    def metrics(self, state: FrontierState) -> Metrics:
        return self.schedule.metrics(state.ladder)

    def _next(
        self,
        state: FrontierState,
        planner: ExploringPlanner,
        robots: Robots,
        robot: int,
        new_task: bool,
        rng: np.random.Generator,
    ) -> bool:
        """Moves a robot on. Returns whether it should aim straight at a new goal that no landmark joins."""
        level = state.ladder.level
        if new_task:
            state.task_goal[robot] = robots.seen.goal[robot]
            self._set_out(state, planner, robots, robot, robots.seen.goal[robot], rng)
            return bool(level[robot] == EXPLORING)
        if level[robot] == EXPLORING:
            state.probes[robot] += 1
            if state.probes[robot] >= self.settings.probes and len(frontier := planner.frontier(rng)):
                goal = self.world.space.in_context(frontier[0], robots.seen.pose[robot])
                self._set_out(state, planner, robots, robot, goal, rng)
            return False
        state.misses[robot] += not robots.reached[robot] and level[robot] == 0
        if state.misses[robot] >= MOST_MISSES or (robots.reached[robot] and not len(robots.course.ahead[robot])):
            level[robot] = EXPLORING
        else:
            self.schedule.go_on(state.ladder, planner, robots, robot, state.goal[robot])
        return False

    def _set_out(
        self,
        state: FrontierState,
        planner: ExploringPlanner,
        robots: Robots,
        robot: int,
        goal: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        state.goal[robot] = goal
        state.misses[robot] = 0
        state.probes[robot] = 0
        self.schedule.begin(state.ladder, planner, robots, robot, goal, rng)
