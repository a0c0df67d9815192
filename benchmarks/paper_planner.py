"""Trains the paper's planner alone, for a perfect straight-line agent. Prints the share of its plans that are free."""

import time
from dataclasses import dataclass

import numpy as np
import tyro

from subgoal.core.values import PlannerUpdate, Tasks
from subgoal.envs.maze.environment import MazeEnvironment
from subgoal.learning.gaussian import GaussianLearner
from subgoal.maps.build import Robot
from subgoal.planning.cost import StepCost, StepCostWeights
from subgoal.planning.gaussian import GaussianPlanner
from subgoal.runs.configure import configure


@dataclass(frozen=True, eq=False)
class PerfectCost(StepCost):
    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.minimum(self.world.space.distance(start, end), self.patience)


def free_share(planner: GaussianPlanner, tasks: Tasks) -> float:
    return np.mean([planner(start, goal, None).status == "ok" for start, goal in zip(*tasks, strict=True)])


def main(body: str = "point", seed: int = 0, episodes: int = 30, removed: float = 0.5) -> None:
    config = configure(f"maze-{body}", "paper", seed=seed, maze_seed=seed, maze={"removed": removed})
    environment = MazeEnvironment(config, Robot(body))
    world, tasks = environment.world, environment.test_tasks
    learner = GaussianLearner(config.planner, world)
    cost = PerfectCost(config.cost, world, StepCostWeights(None, 0.5), config.subtask.patience)
    rng = np.random.default_rng(seed)
    state = learner.init(rng)
    print(f"A straight line is free on {(world.clearance(*tasks) > 0).mean():.0%} of the test tasks.")
    for episode in range(1, episodes + 1):
        state, _ = learner.improve(state, cost, PlannerUpdate(environment.train_tasks, 0), None, 1.0, rng)
        share = free_share(GaussianPlanner(config.planner, world, learner.weights(state), cost), tasks)
        print(f"{episode * config.planner.updates} passes: {share:.0%} free, {time.process_time():.0f} s", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
