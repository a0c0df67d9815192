"""Curricula: which layer of which tree each robot attempts next, and when the planner has a lesson.

Their states, like the robots', are changed in place.
"""

from dataclasses import dataclass

import numpy as np

from subgoal.config import BottomUpSettings, MasterySettings, SubtaskSettings
from subgoal.planners.tree import coarsen
from subgoal.replay import take
from subgoal.rollout import Robots
from subgoal.types import Lesson, Metrics, Planner, Simulator, Tasks, World

EXPLORING = -1
MEMORY = 100
"""Roughly how many attempts a level's success is averaged over."""


@dataclass(eq=False)
class MasteryState:
    rounds: int
    level: np.ndarray  # robot: layers above the leaves, or EXPLORING
    success: np.ndarray  # level


@dataclass(frozen=True, eq=False)
class Mastery:
    """Robots follow the leaves at first, and each coarser layer once the one below is mastered."""

    settings: MasterySettings
    subtask: SubtaskSettings
    world: World
    simulator: Simulator

    def init(self, rng: np.random.Generator) -> tuple[MasteryState, Robots]:
        settings = self.settings
        seen = self.simulator.start(self.simulator.draw(settings.robots, rng))
        robots = Robots.waiting(seen, self.subtask.patience << (settings.levels - 1))
        robots.age[:] = rng.integers(settings.lifetime, size=settings.robots)  # so that they do not restart together
        return MasteryState(0, np.full(settings.robots, EXPLORING), np.zeros(settings.levels)), robots

    def begin_round(self, state: MasteryState, robots: Robots, last: bool, rng: np.random.Generator) -> Lesson | None:
        due = last or state.rounds % self.settings.lesson_every == 0
        state.rounds += 1
        return Lesson(Tasks(robots.seen.pose, robots.seen.goal), 1.0) if due else None

    def direct(self, state: MasteryState, planner: Planner, rng: np.random.Generator, robots: Robots) -> None:
        """Gives every waiting robot a sub-task."""
        waiting, seen, course = np.flatnonzero(~robots.busy), robots.seen, robots.course
        for robot in waiting[state.level[waiting] != EXPLORING]:
            state.success[state.level[robot]] += (robots.reached[robot] - state.success[state.level[robot]]) / MEMORY
        arrived = self.world.space.distance(seen.pose, seen.goal) <= self.world.tolerance
        lifetime = np.where(state.level == EXPLORING, self.settings.explorer_lifetime, self.settings.lifetime)
        done = waiting[(arrived | (robots.age >= lifetime))[waiting]]
        if len(done):
            robots.restart(self.simulator, done, self.simulator.draw(len(done), rng))
        explorers = round(self.settings.explorers * self.settings.robots)
        state.level[waiting[waiting < explorers]] = EXPLORING
        for robot in waiting[waiting >= explorers]:
            if robot in done:
                self._plan(state, planner, robots, robot, self._level(state, rng))
            elif robots.reached[robot] and len(course.ahead[robot]):
                course.advance(robot)
            else:
                self._plan(state, planner, robots, robot, max(state.level[robot] - 1, 0))
        self._explore(robots, waiting[state.level[waiting] == EXPLORING], rng)
        robots.busy[:] = True

    def metrics(self, state: MasteryState) -> Metrics:
        return {"open_layers": self._open_levels(state), "leaf_success": float(state.success[0])}

    def _open_levels(self, state: MasteryState) -> int:
        return 1 + int(np.cumprod(state.success[:-1] >= self.settings.mastery).sum())

    def _level(self, state: MasteryState, rng: np.random.Generator) -> int:
        """Each open level is half as likely as the one below, since the leaves are what a test asks for."""
        odds = 0.5 ** np.arange(self._open_levels(state))
        return int(rng.choice(len(odds), p=odds / odds.sum()))

    def _plan(self, state: MasteryState, planner: Planner, robots: Robots, robot: int, level: int) -> None:
        pose = robots.seen.pose[robot]
        failed = robots.age[robot] > 0 and not robots.reached[robot] and state.level[robot] == 0
        missed = np.stack([pose, robots.course.waypoint[robot]])[None][: int(failed)]
        plan = planner(pose, robots.seen.goal[robot], missed)
        state.level[robot] = level if len(plan.waypoints) else EXPLORING
        if len(plan.waypoints):
            layer = coarsen(plan.depths, level)[1:]
            robots.course.follow(robot, plan.waypoints[layer], self.subtask.patience << level)
            robots.worth[robot] = 1 / len(layer)

    def _explore(self, robots: Robots, which: np.ndarray, rng: np.random.Generator) -> None:
        """Random nearby goals, free ones if a few tries find any. Some lie behind a wall, which is worth learning."""
        if len(which):
            tries = self.world.space.near(np.repeat(robots.seen.pose[which], 8, 0), self.settings.spread, rng)
            first_free = (self.world.clearance(tries, tries) > 0).reshape(-1, 8).argmax(1)
            for robot, goal in zip(which, tries[8 * np.arange(len(which)) + first_free], strict=True):
                robots.course.follow(robot, goal[None], self.subtask.patience)
                robots.worth[robot] = 1


@dataclass(eq=False)
class BottomUpState:
    episodes: int
    tasks: Tasks
    trees: list[np.ndarray]  # for each task, the waypoints of this episode's tree
    depths: list[np.ndarray]
    level: np.ndarray  # task: how many layers it has begun


@dataclass(frozen=True, eq=False)
class BottomUp:
    """Algorithms 2 and 3. An episode is a lesson, then every layer of each task's tree from the leaves up."""

    settings: BottomUpSettings
    subtask: SubtaskSettings
    world: World
    simulator: Simulator

    def init(self, rng: np.random.Generator) -> tuple[BottomUpState, Robots]:
        tasks = self.simulator.draw(self.settings.robots, rng)
        trees, depths = [start[None] for start in tasks.start], [np.zeros(1, int) for _ in tasks.start]
        state = BottomUpState(0, tasks, trees, depths, np.ones(self.settings.robots, int))
        return state, Robots.waiting(self.simulator.start(tasks), self.subtask.patience)

    def begin_round(self, state: BottomUpState, robots: Robots, last: bool, rng: np.random.Generator) -> Lesson | None:
        if any(robots.busy[robot] or self._has_more(state, robots, robot) for robot in range(self.settings.robots)):
            return None
        episode = state.episodes % self.settings.episodes
        if episode == 0:
            state.tasks = self.simulator.draw(self.settings.robots, rng)
        state.episodes += 1
        state.level[:] = 0
        return Lesson(state.tasks, episode / max(self.settings.episodes - 1, 1))

    def direct(self, state: BottomUpState, planner: Planner, rng: np.random.Generator, robots: Robots) -> None:
        """The next sub-task starts where the robot really is; the next layer starts afresh."""
        for robot in np.flatnonzero(~robots.busy).tolist():
            robots.busy[robot] = self._has_more(state, robots, robot)
            if len(robots.course.ahead[robot]):
                robots.course.advance(robot)
            elif robots.busy[robot]:
                self._begin_layer(state, planner, robots, robot)

    def metrics(self, state: BottomUpState) -> Metrics:
        return {"episodes": state.episodes}

    def _has_more(self, state: BottomUpState, robots: Robots, robot: int) -> bool:
        return bool(len(robots.course.ahead[robot]) or state.level[robot] <= state.depths[robot].max())

    def _begin_layer(self, state: BottomUpState, planner: Planner, robots: Robots, robot: int) -> None:
        start, goal = take(state.tasks, robot)
        if state.level[robot] == 0:
            plan = planner(start, goal, np.zeros((0, 2, len(start)), np.float32))
            if len(plan.waypoints):
                state.trees[robot], state.depths[robot] = plan.waypoints, plan.depths
            else:
                state.trees[robot] = np.stack([start, self.world.space.completed(goal, start)])
                state.depths[robot] = np.zeros(2, int)
        layer = state.trees[robot][coarsen(state.depths[robot], state.level[robot])[1:]]
        robots.restart(self.simulator, np.array([robot]), take(state.tasks, [robot]))
        robots.course.follow(robot, layer, self.subtask.patience)
        robots.worth[robot] = 1 / len(layer)
        state.level[robot] += 1
