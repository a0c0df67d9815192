"""The navigator's policy, which loads without JAX."""

from functools import partial

import numpy as np

from subgoal.config.parts import DistanceCostSettings
from subgoal.core.networks import mlp
from subgoal.core.plans import Mode, Plan
from subgoal.core.values import Observation
from subgoal.methods.method import TrainingEnvironment
from subgoal.navigation.chart import GAPS, Chart
from subgoal.navigation.fleet import Fleet
from subgoal.navigation.graph import ChartGraph
from subgoal.navigation.pilot import Pilot
from subgoal.navigation.query import plan_on
from subgoal.navigation.shape import Shape
from subgoal.navigation.steering import PilotWeights, Steering
from subgoal.planning.cost import DistanceCost
from subgoal.policy.policy import Policy

FIRST_PRICES = 1 + 2 * (1 - GAPS / GAPS[-1]) ** 4


class NavigatorActing:
    def __init__(self, environment: TrainingEnvironment) -> None:
        self.environment = environment
        config = environment.config
        self.steering = Steering(config.drive, Shape.of(config.drive, config.radius or 0))

    def untrained(self, rng: np.random.Generator) -> PilotWeights:
        width = self.environment.config.navigator.width
        return PilotWeights(mlp(self.steering.inputs, width, 2, rng, output_scale=0.05), FIRST_PRICES)

    def policy(self, weights: PilotWeights, mode: Mode) -> Policy:
        environment, steering = self.environment, self.steering
        assert environment.maze
        graph = ChartGraph(Chart(environment.maze.map, steering.shape.half_width, weights.prices))

        def planner(start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
            return plan_on(graph, steering, start.astype(float), goal.astype(float))

        fleet = partial(Fleet, partial(Pilot, steering, weights.agent, graph))
        world = environment.world
        cost = DistanceCost(DistanceCostSettings(), world)
        return Policy(world, environment.adapter, environment.config.subtask, cost, planner, _no_control, fleet)


def _no_control(seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
    raise NotImplementedError("the navigator's agent follows a route, and not a waypoint")
