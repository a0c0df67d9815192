"""The default curriculum for a simulator that chooses its own tasks and cannot be put anywhere else."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from subgoal.config import RoamingSettings, SubtaskSettings
from subgoal.methods.ladder import EXPLORING, Ladder, LadderState
from subgoal.rollout import Robots, blank
from subgoal.types import Cost, Lesson, Metrics, Planner, Simulator, World

MOST_MISSES = 2
"""Time-outs after which a journey is given up."""
MOST_STALLS = 3
"""Sub-tasks in a row that leave a robot where it was, after which it is reset. It has probably fallen."""


class Guide(Planner, Protocol):
    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """A batch of one pose at the edge of what is known, or of none."""


@dataclass(eq=False)
class RoamingState:
    ladder: LadderState
    goal: np.ndarray  # robot: where its journey leads
    task_goal: np.ndarray  # the simulator's goal when it was last set out for
    misses: np.ndarray
    probes: np.ndarray  # random goals tried since the last journey
    stalls: np.ndarray


class Roaming:
    """An episode is a journey to the simulator's goal, then random nearby goals and journeys to little-known places."""

    def __init__(self, settings: RoamingSettings, subtask: SubtaskSettings, world: World, simulator: Simulator) -> None:
        self.settings, self.subtask, self.world, self.simulator = settings, subtask, world, simulator
        self.ladder = Ladder(settings, subtask, world)

    def init(self, rng: np.random.Generator) -> tuple[RoamingState, Robots]:
        seen = blank(self.world, self.settings.robots, self.world.space.size)
        misses, probes, stalls = np.zeros((3, self.settings.robots), int)
        state = RoamingState(self.ladder.init(), seen.goal.copy(), seen.goal.copy(), misses, probes, stalls)
        return state, Robots.waiting(seen, self.ladder.most_patience)

    def begin_round(self, state: RoamingState, robots: Robots, last: bool, rng: np.random.Generator) -> Lesson | None:
        return self.ladder.lesson(state.ladder, robots, last)

    def direct(self, state: RoamingState, planner: Guide, cost: Cost, rng: np.random.Generator, robots: Robots) -> None:
        """Gives every waiting robot a sub-task."""
        if robots.busy.all():
            return
        waiting, over, space = np.flatnonzero(~robots.busy), self.simulator.over(len(robots.busy)), self.world.space
        self.ladder.record(state.ladder, robots, waiting[~over[waiting]])
        state.stalls[waiting] = ((state.stalls + 1) * robots.stalled(space))[waiting]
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
        self.ladder.explore(state.ladder, robots, waiting, rng)
        for robot in straight:
            robots.course.follow(robot, robots.seen.goal[robot, None], self.subtask.patience)
        robots.busy[:] = True

    def metrics(self, state: RoamingState) -> Metrics:
        return self.ladder.metrics(state.ladder)

    def _next(
        self, state: RoamingState, planner: Guide, robots: Robots, robot: int, new_task: bool, rng: np.random.Generator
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
                self._set_out(
                    state,
                    planner,
                    robots,
                    robot,
                    self.world.space.in_context(frontier[0], robots.seen.pose[robot]),
                    rng,
                )
            return False
        state.misses[robot] += not robots.reached[robot] and level[robot] == 0
        if state.misses[robot] >= MOST_MISSES or (robots.reached[robot] and not len(robots.course.ahead[robot])):
            level[robot] = EXPLORING
        else:
            self.ladder.go_on(state.ladder, planner, robots, robot, state.goal[robot])
        return False

    def _set_out(
        self,
        state: RoamingState,
        planner: Guide,
        robots: Robots,
        robot: int,
        goal: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        state.goal[robot], state.misses[robot], state.probes[robot] = goal, 0, 0
        self.ladder.begin(state.ladder, planner, robots, robot, goal, rng)
