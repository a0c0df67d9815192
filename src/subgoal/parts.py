"""Puts trained weights to work: the cost model, planner and actor that a config names. Imports no JAX."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from subgoal.actor import Actor, AgentControl
from subgoal.config import Config
from subgoal.networks import MLP
from subgoal.planners.context import ContextPlanner, evened, pricing
from subgoal.planners.cost import DistanceCost, OutcomeCost, StepCost
from subgoal.planners.gaussian import GaussianPlanner
from subgoal.planners.landmark import LandmarkPlanner
from subgoal.planners.memory import RememberedCost
from subgoal.planners.own import OwnCost, OwnPlanner, checked_state, own_part
from subgoal.planners.pieces import CutPlanner, PiecewiseCost
from subgoal.planners.repair import RepairedPlanner
from subgoal.planners.roadmap import Roadmap
from subgoal.planners.straight import StraightPlanner
from subgoal.policy import Policy
from subgoal.types import Control, Cost, Interface, Mode, Planner, World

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

    def first(settings: Any, last: str) -> Any:
        if settings.kind in PARTS:
            return PARTS[settings.kind].init(settings, world.space, rng)
        return checked_state(settings.kind, own_part(settings, world, last).init(rng))

    return Weights(Actor.init(config.agent, world, rng), first(config.cost, "cost"), first(config.planner, "plan"))


def cost_model(config: Config, world: World, weights: Any) -> Cost:
    settings: Any = config.cost
    cost: Cost
    if settings.kind == "steps":
        cost = StepCost(settings, world, weights, config.subtask.patience)
    elif settings.kind == "distance":
        cost = DistanceCost(settings, world)
    else:
        cost = PARTS.get(settings.kind, OwnCost)(settings, world, weights)
    reach = getattr(config.planner, "reach", None)
    return PiecewiseCost(cost, world.space, reach) if reach and world.sight else cost


def planner_for(
    config: Config, world: World, weights: Any, cost: Cost, mode: Mode, rng: np.random.Generator | None = None
) -> Planner:
    """With `rng`, a planner that explores by sampling does so."""
    settings: Any = config.planner
    if mode == "none":
        return StraightPlanner(world, cost)
    if settings.kind == "gaussian":
        return GaussianPlanner(settings, world, weights, cost, rng)
    if settings.kind != "landmarks":
        return OwnPlanner(settings, world, weights, cost)
    cost = evened(cost, settings)

    def on(roadmap: Roadmap) -> Planner:
        tested = cost if mode == "full" else RememberedCost(cost)
        network = LandmarkPlanner(settings, world, weights.net, roadmap.landmarks, tested)
        planner: Planner = RepairedPlanner(network, roadmap) if mode == "full" else network
        return CutPlanner(planner, world.space, settings.reach) if world.sight else planner

    if world.space.context.any():
        return ContextPlanner(world, pricing(weights.roadmap, world, settings, cost), on)
    return on(weights.roadmap)


def policy_of(
    config: Config, world: World, interface: Interface, weights: Weights, mode: Mode, control: Control | None = None
) -> Policy:
    """A `control` takes the place of the actor's weights."""
    cost, subtask = cost_model(config, world, weights.cost), config.subtask
    if mode == "none" and not subtask.persist:  # it has nothing to plan again, so a time-out must not make it give up
        subtask = replace(subtask, patience=2**31)
    control = control or AgentControl(Actor(config.agent, world, weights.actor), interface)
    return Policy(world, interface, subtask, cost, planner_for(config, world, weights.planner, cost, mode), control)
