"""OMPL's RRT* (Karaman and Frazzoli 2011), with our collision test on whole motions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
from ompl import base, geometric, util

from subgoal.baselines.acting import along, sliding
from subgoal.config import RRTSettings
from subgoal.motion import fitting
from subgoal.policy import Policy
from subgoal.types import Arena, Metrics, Plan, Round


@dataclass(frozen=True, eq=False)
class RRTStar:
    arena: Arena

    @property
    def settings(self) -> RRTSettings:
        assert isinstance(self.arena.config.baseline, RRTSettings)
        return self.arena.config.baseline

    def init(self, rng: np.random.Generator) -> tuple[()]:
        return ()

    def improve(self, state: tuple[()], now: Round, rng: np.random.Generator) -> tuple[tuple[()], int, Metrics]:
        return state, 0, {}

    def weights(self, state: tuple[()]) -> tuple[()]:
        return state

    def untrained(self, rng: np.random.Generator) -> tuple[()]:
        return ()

    def policy(self, weights: tuple[()]) -> Policy:
        return sliding(self.arena, self.plan)

    def plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        world, settings, touches = self.arena.world, self.settings, self._touches
        query, read = world.clearance, self._read
        limit, goal = query.calls + settings.checks, fitting(world, goal, world.tolerance / 2)[0]
        util.setLogLevel(util.LOG_NONE)  # it would complain of every seed but the first, yet it heeds them
        util.RNG.setSeed(1 + self.arena.config.seed % 2**31)
        space = self._space()
        setup = geometric.SimpleSetup(space)

        class Motions(base.MotionValidator):
            def checkMotion(self, first: Any, second: Any) -> bool:
                query.calls += 1
                return not touches(np.array([read(first), read(second)], np.float32))

        information = setup.getSpaceInformation()
        setup.setStateValidityChecker(lambda state: True)  # RRT* asks only about the ends, which are known to be free
        information.setMotionValidator(motions := Motions(information))
        states = [space.allocState(), space.allocState()]
        for state, pose in zip(states, (start, goal), strict=True):
            space.copyFromReals(state, pose.tolist())
        setup.setStartAndGoalStates(*states, 0.9 * world.tolerance)
        objective = base.PathLengthOptimizationObjective(information)
        objective.setCostThreshold(base.Cost(math.inf if settings.first else 0))
        setup.setOptimizationObjective(objective)
        setup.setPlanner(planner := geometric.RRTstar(information))
        planner.setRange(settings.reach)
        setup.solve(base.PlannerTerminationCondition(lambda: query.calls >= limit))
        del motions  # OMPL holds no reference of Python's to it, so it had to outlive the search
        found = setup.getSolutionPath().getStates() if setup.haveExactSolutionPath() else []
        return along(world, np.array([read(state) for state in found], np.float32))

    def _space(self) -> Any:
        """Distance is in steps. OMPL adds the parts' distances, where ours takes the root of their squares."""
        own, space = self.arena.world.space, base.CompoundStateSpace()
        for axes in (slice(2), slice(2, 3), slice(3, None)):
            if len(step := own.step[axes]):
                part = base.SO2StateSpace() if own.wraps[axes][0] else base.RealVectorStateSpace(len(step))
                if not own.wraps[axes][0]:
                    bounds = base.RealVectorBounds(len(step))
                    bounds.low, bounds.high = own.low[axes].tolist(), own.high[axes].tolist()
                    part.setBounds(bounds)
                space.addSubspace(part, 1 / float(step[0]))
        space.setup()
        return space

    def _read(self, state: Any) -> list[float]:
        size, place = self.arena.world.space.size, state[0]
        pose = [place[0], place[1]] + ([state[1].value] if size > 2 else [])
        return pose + [state[2][joint] for joint in range(size - 3)]

    @cached_property
    def _touches(self) -> Any:
        """The collision query for one motion of up to the tree's reach. Compiled, since OMPL asks one at a time."""
        maze = self.arena.maze
        assert maze is not None
        longest = maze.sweep(np.diag(maze.space.step * self.settings.reach)).max()
        shares = np.linspace(0, 1, int(longest / maze.piece) + 2, dtype=np.float32)[:, None]

        def touches(ends: jax.Array) -> jax.Array:
            way = ends[0] + shares * maze.space.difference(ends[0], ends[1])
            return maze.piece_clearance(way[:-1], way[1:]).min() <= 0

        return jax.jit(touches)
