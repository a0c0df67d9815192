"""OMPL's RRT* (Karaman and Frazzoli 2011)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ompl import geometric

from subgoal.baselines.acting import along, sliding
from subgoal.baselines.ompl_problem import Problem, compiled_test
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
        world, settings = self.arena.world, self.settings
        limit, goal = world.clearance.calls + settings.checks, fitting(world, goal, world.tolerance / 2)[0]
        problem = Problem(self.arena.maze, self._touches, self.arena.config.seed)
        problem.pose(start, goal, math.inf if settings.first else 0)
        problem.setup.setPlanner(planner := geometric.RRTstar(problem.information))
        planner.setRange(settings.reach)
        return along(world, problem.solve(lambda: world.clearance.calls >= limit))

    @cached_property
    def _touches(self) -> Any:
        return compiled_test(self.arena.maze, self.settings.reach)
