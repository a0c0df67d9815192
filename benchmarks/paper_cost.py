"""How the paper's cost rates its own planner's trees beside trees that go round the walls."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from subgoal.planning.tree import tree_cost
from subgoal.runs.run import Run


def main(paper: Path, default: Path, /) -> None:
    """Takes two runs of maze-point on the same maze, one with each preset."""
    run, detouring = Run.open(paper), Run.open(default).policy().planner
    world, planner, none_missed = run.environment.world, run.policy().planner, np.zeros((0, 2, 2), np.float32)
    tasks = list(zip(*run.environment.simulator.draw(100, np.random.default_rng(0)), strict=True))
    own = np.stack([planner(*task, none_missed).waypoints for task in tasks], 1)

    def evenly(route: np.ndarray) -> np.ndarray:
        lengths = np.append(0, np.cumsum(world.space.distance(route[:-1], route[1:])))
        return np.float32([np.interp(np.linspace(0, lengths[-1], len(own)), lengths, axis) for axis in route.T]).T

    detours = np.stack([evenly(detouring(*task, none_missed).waypoints) for task in tasks], 1)
    for name, trees in (("own trees", own), ("detours", detours)):
        crossing = world.clearance(trees[:-1].reshape(-1, 2), trees[1:].reshape(-1, 2)) <= 0
        print(f"{name}: {crossing.mean():.0%} of the leaves cross a wall")
    for alpha in (0.9, 0.5, 0.1):
        cost = replace(planner.cost, weights=planner.cost.weights._replace(alpha=alpha))
        print(f"α = {alpha}: its own is cheaper for {(tree_cost(cost, own) < tree_cost(cost, detours)).mean():.0%}")


if __name__ == "__main__":
    tyro.cli(main)
