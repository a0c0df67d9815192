"""The paper's curriculum. Its state, like the robots', is changed in place."""

from dataclasses import dataclass

import numpy as np

from subgoal.config.parts import BottomUpSettings, SubtaskSettings
from subgoal.core.plans import Cost, Planner
from subgoal.core.rows import take
from subgoal.core.values import Metrics, PlannerUpdate, Tasks
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Robots, blank
from subgoal.planning.tree import coarsen


@dataclass(eq=False)
class BottomUpState:
    episodes: int
    tasks: Tasks
    trees: list[np.ndarray]  # for each task, the waypoints of this episode's tree
    depths: list[np.ndarray]
    level: np.ndarray  # task: how many layers it has begun


@dataclass(frozen=True, eq=False)
class BottomUp:
    """Algorithms 2 and 3. An episode is a planner update, then every layer of each task's tree from the leaves up."""

    settings: BottomUpSettings
    subtask: SubtaskSettings
    world: World
    simulator: Simulator

    def init(self, rng: np.random.Generator) -> tuple[BottomUpState, Robots]:
        tasks = self.simulator.draw(self.settings.robots, rng)
        trees = [start[None] for start in tasks.start]
        depths = [np.zeros(1, int) for _ in tasks.start]
        state = BottomUpState(0, tasks, trees, depths, np.ones(self.settings.robots, int))
        return state, Robots.waiting(blank(self.world, *tasks.goal.shape), self.subtask.patience)

    def begin_round(
        self, state: BottomUpState, robots: Robots, last: bool, rng: np.random.Generator
    ) -> PlannerUpdate | None:
        if any(robots.busy[robot] or self._has_more(state, robots, robot) for robot in range(self.settings.robots)):
            return None
        episode = state.episodes % self.settings.episodes
        if episode == 0:
            state.tasks = self.simulator.draw(self.settings.robots, rng)
        state.episodes += 1
        state.level[:] = 0
        return PlannerUpdate(state.tasks, episode / max(self.settings.episodes - 1, 1))

    def direct(
        self, state: BottomUpState, planner: Planner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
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
        which = np.array([robot])
        robots.restart(which, self.simulator.start(take(state.tasks, which), which))
        robots.course.follow(robot, layer, self.subtask.patience)
        robots.worth[robot] = 1 / len(layer)
        state.level[robot] += 1
