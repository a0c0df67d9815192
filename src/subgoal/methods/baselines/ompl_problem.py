"""A maze as OMPL's planners take it, with our collision test on whole motions."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from ompl import base, geometric, util

from subgoal.maps.maze import Maze


def compiled_test(maze: Maze, reach: float) -> Callable[[np.ndarray], Any]:
    """Whether one motion of up to `reach` steps touches a wall. Compiled for the host: OMPL asks one at a time."""
    longest = maze.sweep(np.diag(maze.space.step * reach)).max()
    shares = np.linspace(0, 1, int(longest / maze.piece) + 2, dtype=np.float32)[:, None]

    def touches(ends: jax.Array) -> jax.Array:
        way = ends[0] + shares * maze.space.difference(ends[0], ends[1])
        return maze.piece_clearance(way[:-1], way[1:]).min() <= 0

    return jax.jit(touches, out_shardings=jax.sharding.SingleDeviceSharding(jax.devices("cpu")[0]))


class Problem:
    """Give `setup` a planner. States are taken to be free, since the motions to them are tested."""

    def __init__(self, maze: Maze, touches: Callable[[np.ndarray], Any], seed: int) -> None:
        util.setLogLevel(util.LOG_NONE)  # it would complain of every seed but the first, yet it heeds them
        util.RNG.setSeed(1 + seed % 2**31)
        query, size = maze.world.clearance, maze.space.size

        class Motions(base.MotionValidator):
            def checkMotion(self, first: Any, second: Any) -> bool:
                query.calls += 1
                return not touches(np.array([pose_of(first, size), pose_of(second, size)], np.float32))

        self.maze = maze
        self.space = _space(maze)
        self.setup = geometric.SimpleSetup(self.space)
        self.information = self.setup.getSpaceInformation()
        self.setup.setStateValidityChecker(lambda state: True)
        self._motions = Motions(self.information)  # OMPL holds no reference of Python's to it
        self.information.setMotionValidator(self._motions)

    def state(self, pose: np.ndarray) -> Any:
        self.space.copyFromReals(state := self.space.allocState(), pose.tolist())
        return state

    def pose(self, start: np.ndarray, goal: np.ndarray, short_enough: float) -> None:
        """Sets the task, and the length at which a planner that shortens its path may stop."""
        self.setup.setStartAndGoalStates(self.state(start), self.state(goal), 0.9 * self.maze.world.tolerance)
        objective = base.PathLengthOptimizationObjective(self.information)
        objective.setCostThreshold(base.Cost(short_enough))
        self.setup.setOptimizationObjective(objective)

    def solve(self, spent: Callable[[], bool]) -> np.ndarray:
        self.setup.solve(base.PlannerTerminationCondition(spent))
        return self.path()

    def path(self) -> np.ndarray:
        """The poses of what was found, or none."""
        found = self.setup.getSolutionPath().getStates() if self.setup.haveExactSolutionPath() else []
        return np.array([pose_of(state, self.maze.space.size) for state in found], np.float32)


def pose_of(state: Any, size: int) -> list[float]:
    place = state[0]
    pose = [place[0], place[1]] + ([state[1].value] if size > 2 else [])
    return pose + [state[2][joint] for joint in range(size - 3)]


def _space(maze: Maze) -> Any:
    """Distance is in steps. OMPL adds the parts' distances, where ours takes the root of their squares."""
    own = maze.space
    space = base.CompoundStateSpace()
    for axes in (slice(2), slice(2, 3), slice(3, None)):
        if len(step := own.step[axes]):
            part = base.SO2StateSpace() if own.wraps[axes][0] else base.RealVectorStateSpace(len(step))
            if not own.wraps[axes][0]:
                bounds = base.RealVectorBounds(len(step))
                bounds.low = own.low[axes].tolist()
                bounds.high = own.high[axes].tolist()
                part.setBounds(bounds)
            space.addSubspace(part, 1 / float(step[0]))
    space.setup()
    return space
