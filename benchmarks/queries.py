"""A run's queries beside OMPL's, on its test tasks. All use our collision test, which OMPL calls through Python."""

import json
import math
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from ompl import geometric

from subgoal.config.baselines import RRTSettings
from subgoal.maps.maze import Maze
from subgoal.methods.baselines.ompl_problem import Problem, compiled_test, pose_of
from subgoal.runs.run import Run

REACH = RRTSettings.reach


def length(problem: Problem, path: np.ndarray) -> float:
    """As OMPL measures it."""
    return sum(problem.space.distance(*ends) for ends in pairwise(map(problem.state, path))) if len(path) else math.inf


def until(seconds: float) -> Callable[[], bool]:
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def tree(kind: Any, maze: Maze, touches: Any, limit: float, start: np.ndarray, goal: np.ndarray, short: float) -> Any:
    problem = Problem(maze, touches, 0)
    problem.setup.setPlanner(planner := kind(problem.information))
    planner.setRange(REACH)
    problem.pose(start, goal, short)
    return problem.solve(until(limit))


def roadmap(maze: Maze, building: float, limit: float) -> Callable[..., np.ndarray]:
    """Unlike the trees, PRM tests its samples and sets no bound on an edge."""
    tests = [(reach, compiled_test(maze, reach)) for reach in (0.01, REACH, 3 * REACH)]

    def any_length(ends: np.ndarray) -> bool:
        apart = maze.space.distance(*ends)
        return next((bool(test(ends)) for reach, test in tests if apart <= reach), True)

    def free(state: Any) -> bool:
        maze.world.clearance.calls += 1
        return not any_length(np.array([pose_of(state, maze.space.size)] * 2, np.float32))

    problem = Problem(maze, any_length, 0)
    problem.setup.setStateValidityChecker(free)
    problem.setup.setPlanner(planner := geometric.PRM(problem.information))
    problem.pose(maze.space.low, maze.space.high, math.inf)
    problem.setup.setup()
    planner.growRoadmap(building)

    def query(start: np.ndarray, goal: np.ndarray, short: float) -> np.ndarray:
        planner.clearQuery()
        problem.setup.getProblemDefinition().clearSolutionPaths()
        problem.pose(start, goal, math.inf)
        problem.setup.solve(limit)  # its second thread would wait for ever to call a condition in Python
        return problem.path()

    return query


def main(run: Path, /, tasks: int = 21, limit: float = 3.0, building: float = 60.0) -> None:
    """RRT* stops at a path as short as ours, the others at their first. A miss counts as `limit` seconds."""
    opened = Run.open(run)
    maze, policy, ends = (
        opened.environment.maze,
        opened.policy(),
        list(zip(*opened.environment.test_tasks, strict=True))[:tasks],
    )
    touches = compiled_test(maze, REACH)
    touches(np.array(ends[0]))
    ruler = Problem(maze, touches, 0)
    ours = [length(ruler, policy.plan(*task).waypoints) for task in ends]
    planners = {
        "subgoal": lambda start, goal, short: policy.plan(start, goal).waypoints,
        "rrt-star": partial(tree, geometric.RRTstar, maze, touches, limit),
        "rrt-connect": partial(tree, geometric.RRTConnect, maze, touches, limit),
        "prm": roadmap(maze, building, limit),
    }
    figures = {}
    for name, planner in planners.items():
        rows = []
        for task, short in zip(ends, ours, strict=True):
            began, calls = time.perf_counter(), maze.world.clearance.calls
            path = planner(*task, short)
            rows.append((time.perf_counter() - began, maze.world.clearance.calls - calls, length(ruler, path) / short))
        seconds, checks, ratios = np.array(rows).T
        figures[name] = {
            "ms": 1000 * np.median(seconds),
            "checks": np.median(checks),
            "solved": int(np.isfinite(ratios).sum()),
            "as_short": int((ratios <= 1).sum()),
            "length": np.median(ratios[np.isfinite(ratios)]),
        }
    print(json.dumps(figures | {"tasks": len(ends), "limit": limit, "building": building}))


if __name__ == "__main__":
    tyro.cli(main)
