"""OMPL's RRT* (Karaman and Frazzoli 2011)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ompl import geometric

from subgoal.config.baselines import RRTSettings
from subgoal.core.motion import fitting
from subgoal.core.plans import Mode, Plan
from subgoal.core.values import Metrics, Round
from subgoal.maps.maze import Maze
from subgoal.methods.baselines.acting import along, sliding
from subgoal.methods.baselines.ompl_problem import Problem, compiled_test
from subgoal.methods.method import TrainingEnvironment
from subgoal.policy.policy import Policy


@dataclass(frozen=True, eq=False)
class RRTStar:
    environment: TrainingEnvironment

    @property
    def settings(self) -> RRTSettings:
        assert isinstance(self.environment.config.baseline, RRTSettings)
        return self.environment.config.baseline

    def init(self, rng: np.random.Generator) -> tuple[()]:
        return ()

    def improve(self, state: tuple[()], now: Round, rng: np.random.Generator) -> tuple[tuple[()], int, Metrics]:
        return state, 0, {}

    def weights(self, state: tuple[()]) -> tuple[()]:
        return state

    def untrained(self, rng: np.random.Generator) -> tuple[()]:
        return ()

    def policy(self, weights: tuple[()], mode: Mode) -> Policy:
        return sliding(self.environment, self.plan)

    def plan(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        world, settings = self.environment.world, self.settings
        limit = world.clearance.calls + settings.checks
        goal = fitting(world, goal, world.tolerance / 2)[0]
        problem = Problem(self._maze, self._touches, self.environment.config.seed)
        problem.pose(start, goal, math.inf if settings.first else 0)
        problem.setup.setPlanner(planner := geometric.RRTstar(problem.information))
        planner.setRange(settings.reach)
        return along(world, problem.solve(lambda: world.clearance.calls >= limit))

    @property
    def _maze(self) -> Maze:
        assert self.environment.maze is not None
        return self.environment.maze

    @cached_property
    def _touches(self) -> Callable[[np.ndarray], Any]:
        return compiled_test(self._maze, self.settings.reach)
