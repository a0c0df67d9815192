"""Puts trained weights to work: the cost model, planner and actor that a config names. Imports no JAX."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from subgoal.config import Config
from subgoal.core.own import checked_state, own_part
from subgoal.core.plans import Control, Cost, Mode, Planner
from subgoal.core.trees import Tree
from subgoal.core.world import Adapter, World
from subgoal.planning.context import ContextPlanner, evened, pricing
from subgoal.planning.cost import DistanceCost, ImpassableWalls, OutcomeCost, StepCost
from subgoal.planning.gaussian import GaussianPlanner
from subgoal.planning.landmark import LandmarkPlanner
from subgoal.planning.memory import RememberedCost
from subgoal.planning.own import OwnCost, OwnPlanner
from subgoal.planning.repair import RepairedPlanner
from subgoal.planning.roadmap import Roadmap
from subgoal.planning.segments import CutPlanner, SegmentedCost
from subgoal.planning.straight import StraightPlanner
from subgoal.policy.actor import AgentControl, actor_kind
from subgoal.policy.policy import Policy

PARTS: dict[str, Any] = {
    "outcome": OutcomeCost,
    "steps": StepCost,
    "distance": DistanceCost,
    "landmarks": LandmarkPlanner,
    "gaussian": GaussianPlanner,
}


class Weights(NamedTuple):
    """All that acting needs of a training state."""

    actor: Tree
    cost: Tree
    planner: Tree


def untrained(config: Config, world: World) -> Weights:
    """Weights of the right structure, for a checkpoint to fill."""
    rng = np.random.default_rng(0)

    def first(settings: Any, last: str) -> Tree:
        if settings.kind in PARTS:
            return PARTS[settings.kind].init(settings, world.space, rng)
        return checked_state(settings.kind, own_part(settings.kind, settings.options, last, world).init(rng))

    actor = actor_kind(config.agent).init(config.agent, world, rng)
    return Weights(actor, first(config.cost, "cost"), first(config.planner, "plan"))


def cost_model(config: Config, world: World, weights: Tree) -> Cost:
    settings: Any = config.cost
    cost: Cost
    if settings.kind == "steps":
        cost = StepCost(settings, world, weights, config.subtask.patience)
    elif settings.kind == "distance":
        cost = DistanceCost(settings, world)
    else:
        cost = PARTS.get(settings.kind, OwnCost)(settings, world, weights)
    planner: Any = config.planner
    if planner.kind != "landmarks":
        return cost
    cost = ImpassableWalls(cost, world)
    return SegmentedCost(cost, world.space, planner.reach) if world.sight else cost


def planner_for(
    config: Config, world: World, weights: Tree, cost: Cost, mode: Mode, rng: np.random.Generator | None = None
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
    config: Config, world: World, adapter: Adapter, weights: Weights, mode: Mode, control: Control | None = None
) -> Policy:
    """A `control` takes the place of the actor's weights."""
    cost = cost_model(config, world, weights.cost)
    subtask = config.subtask
    if mode == "none" and not subtask.persist:  # it has nothing to plan again, so a time-out must not make it give up
        subtask = replace(subtask, patience=2**31)
    control = control or AgentControl(actor_kind(config.agent)(config.agent, world, weights.actor), adapter)
    return Policy(world, adapter, subtask, cost, planner_for(config, world, weights.planner, cost, mode), control)
