"""Puts trained weights to work: the cost model, planner and actor that a config names. Imports no JAX."""

from typing import Any, NamedTuple

import numpy as np

from subgoal.actor import Actor
from subgoal.config import Config
from subgoal.networks import MLP
from subgoal.planners.cost import DistanceCost, OutcomeCost, StepCost
from subgoal.planners.gaussian import GaussianPlanner
from subgoal.planners.landmark import LandmarkPlanner
from subgoal.planners.pieces import CutPlanner, PiecewiseCost
from subgoal.planners.repair import RepairedPlanner
from subgoal.planners.straight import StraightPlanner
from subgoal.types import Cost, Mode, Planner, World

PARTS: dict[str, Any] = {
    "outcome": OutcomeCost,
    "steps": StepCost,
    "distance": DistanceCost,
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
    cost: Cost
    if config.cost.kind == "steps":
        cost = StepCost(config.cost, world, weights, config.subtask.patience)
    elif config.cost.kind == "distance":
        cost = DistanceCost(config.cost, world)
    else:
        cost = OutcomeCost(config.cost, world, weights)
    if config.planner.kind == "landmarks" and world.sight:
        return PiecewiseCost(cost, world.space, config.planner.reach)
    return cost


def planner_for(
    config: Config, world: World, weights: Any, cost: Cost, mode: Mode, rng: np.random.Generator | None = None
) -> Planner:
    """With `rng`, a planner that explores by sampling does so."""
    if mode == "none":
        return StraightPlanner(world, cost)
    if config.planner.kind == "gaussian":
        return GaussianPlanner(config.planner, world, weights, cost, rng)
    network = LandmarkPlanner(config.planner, world, weights.net, weights.roadmap.landmarks, cost)
    planner: Planner = RepairedPlanner(network, weights.roadmap) if mode == "full" else network
    return CutPlanner(planner, world.space, config.planner.reach) if world.sight else planner
