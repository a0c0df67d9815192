"""The default curriculum for tasks that differ by their context. Its state, like the robots', is changed in place."""

from dataclasses import dataclass

import numpy as np

from subgoal.config.parts import DifficultySettings, SubtaskSettings
from subgoal.core.plans import Cost, Planner
from subgoal.core.rows import take
from subgoal.core.values import Metrics, PlannerUpdate, Tasks
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Robots, blank


@dataclass(eq=False)
class DifficultyState:
    rounds: int
    misses: np.ndarray  # robot
    episodes: int
    arrivals: float  # share of the latest episodes


@dataclass(frozen=True, eq=False)
class Difficulty:
    """A robot follows the leaves of its task's tree until it arrives, fails or stalls."""

    settings: DifficultySettings
    subtask: SubtaskSettings
    world: World
    simulator: Simulator

    def init(self, rng: np.random.Generator) -> tuple[DifficultyState, Robots]:
        seen = blank(self.world, self.settings.robots, self.world.space.size)
        state = DifficultyState(0, np.zeros(self.settings.robots, int), 0, 0.0)
        return state, Robots.waiting(seen, self.subtask.patience)

    def begin_round(
        self, state: DifficultyState, robots: Robots, last: bool, rng: np.random.Generator
    ) -> PlannerUpdate | None:
        due = last or state.rounds % self.settings.update_every == 0
        state.rounds += 1
        return PlannerUpdate(self.simulator.draw(self.settings.robots, rng), 1.0, last) if due else None

    def direct(
        self, state: DifficultyState, planner: Planner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
        """Gives every waiting robot a sub-task."""
        if robots.busy.all():
            return
        waiting = np.flatnonzero(~robots.busy)
        space = self.world.space
        seen = robots.seen
        state.misses[waiting] = np.where(robots.stalled(space), state.misses + 1, 0)[waiting]
        arrived = space.distance(seen.pose, seen.goal) <= self.world.tolerance
        done = waiting[(arrived | self.simulator.over(len(arrived)) | (state.misses >= self.settings.misses))[waiting]]
        if len(done):
            for robot in done[robots.episode[done] > 0]:
                state.episodes += 1
                state.arrivals += (float(arrived[robot]) - state.arrivals) / min(state.episodes, 100)
            robots.restart(done, self.simulator.start(self._choose(cost, len(done), rng), done))
            state.misses[done] = 0
            robots.reached[done] = False
        for robot in waiting.tolist():
            if robots.reached[robot] and len(robots.course.ahead[robot]):
                robots.course.advance(robot)
            else:
                pose = robots.seen.pose[robot]
                goal = robots.seen.goal[robot]
                route = planner(pose, goal, np.zeros((0, 2, space.size), np.float32)).waypoints[1:]
                robots.course.follow(robot, route if len(route) else goal[None], self.subtask.patience)
        robots.busy[:] = True

    def metrics(self, state: DifficultyState) -> Metrics:
        return {"episodes": state.episodes, "arrival_rate": state.arrivals}

    def _choose(self, cost: Cost, count: int, rng: np.random.Generator) -> Tasks:
        """Rates each task by an early sub-task. What that costs beyond its time is the risk of failing."""
        settings, space = self.settings, self.world.space
        start, goal = tasks = self.simulator.draw(count * settings.choices, rng)
        stretch = space.difference(start, goal) * (settings.probe / space.distance(start, goal))[:, None]
        ends = start + stretch, start + 2 * stretch
        risk = np.maximum(cost(*ends) - cost.steps(*ends) / self.world.pace, 1e-3) / settings.challenge
        rated = rng.random((count, 1)) >= settings.uniform
        log_odds = np.where(rated, (np.log(risk) - risk).reshape(count, -1), 0)
        return take(tasks, settings.choices * np.arange(count) + (log_odds + rng.gumbel(size=log_odds.shape)).argmax(1))
