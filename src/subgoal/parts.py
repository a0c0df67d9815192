"""Puts trained weights to work: the cost model, planner and actor that a config names. Imports no JAX."""

from typing import Any, NamedTuple

import numpy as np

from subgoal.actor import Actor
from subgoal.config import Config, GaussianPlannerSettings, StepCostSettings
from subgoal.networks import MLP
from subgoal.planners.cost import OutcomeCost, StepCost
from subgoal.planners.gaussian import GaussianPlanner
from subgoal.planners.landmark import LandmarkPlanner
from subgoal.planners.repair import RepairedPlanner
from subgoal.planners.straight import StraightPlanner
from subgoal.types import Cost, Mode, Planner, World

PARTS: dict[str, Any] = {
    "outcome": OutcomeCost,
    "steps": StepCost,
    "landmarks": LandmarkPlanner,
    "gaussian": GaussianPlanner,
}


class Weights(NamedTuple):
    """All that acting needs of a training state."""

    actor: MLP
    cost: Any
    planner: Any


def untrained(config: Config, world: World) -> Weights:
    """Weights of the right structure, for a checkpoint to fill."""
    rng = np.random.default_rng(0)
    cost, planner = (PARTS[part.kind].init(part, world.space, rng) for part in (config.cost, config.planner))
    return Weights(Actor.init(config.agent, world, rng), cost, planner)


def cost_model(config: Config, world: World, weights: Any) -> Cost:
    if isinstance(config.cost, StepCostSettings):
        return StepCost(config.cost, world, weights, config.subtask.patience)
    return OutcomeCost(config.cost, world, weights)


def planner(
    config: Config, world: World, weights: Any, cost: Cost, mode: Mode, rng: np.random.Generator | None = None
) -> Planner:
    """With `rng`, a planner that explores by sampling does so."""
    if mode == "none":
        return StraightPlanner(world, cost)
    if isinstance(config.planner, GaussianPlannerSettings):
        return GaussianPlanner(config.planner, world, weights, cost, rng)
    network = LandmarkPlanner(config.planner, world, weights.net, weights.roadmap.landmarks, cost)
    return RepairedPlanner(network, weights.roadmap) if mode == "full" else network
