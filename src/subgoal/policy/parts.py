"""Puts trained weights to work: the cost model, planner and actor that a config names. Imports no JAX."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..core.own import checked_state, own_part
from ..core.plans import Control, Cost, Mode, Planner
from ..core.trees import Tree
from ..core.world import Adapter, World
from ..planning.cost import DistanceCost, ImpassableWalls, OutcomeCost, StepCost
from ..planning.gaussian import GaussianPlanner
from ..planning.landmarks.context import ContextPlanner, evened, pricing
from ..planning.landmarks.memory import RememberedCost
from ..planning.landmarks.planner import LandmarkPlanner, LandmarkWeights
from ..planning.landmarks.roadmap import Roadmap
from ..planning.landmarks.segments import CutPlanner, SegmentedCost
from ..planning.landmarks.trees import TreePlanner
from ..planning.own import OwnCost, OwnPlanner
from ..planning.places.placing import PlacedControl, world_of_places
from ..planning.places.planner import PlacePlanner, PlaceWeights
from ..planning.straight import StraightPlanner
from .actor import AgentControl, actor_kind
from .far import FarControl, far_head
from .policy import Policy

if TYPE_CHECKING:
    from subgoal.config import Config

PARTS: dict[str, Any] = {
    "outcome": OutcomeCost,
    "steps": StepCost,
    "distance": DistanceCost,
    "landmarks": LandmarkWeights,
    "gaussian": GaussianPlanner,
}


class Weights(NamedTuple):
    """All that acting needs of a training state."""

    actor: Tree
    cost: Tree
    planner: Tree
    far: Tree = ()


def directed(config: Config) -> bool:
    """Whether it plans over places."""
    return bool(getattr(config.planner, "directed", False))


def has_far_head(config: Config) -> bool:
    return config.planner.kind == "landmarks" and bool(getattr(config.curriculum, "imitation", 0))


def cost_settings(config: Config) -> Any:
    """Over places the default cost is kept in the graph's edges, and has no network."""
    return (
        SimpleNamespace(**vars(config.cost) | {"kind": "distance"})
        if directed(config) and config.cost.kind == "outcome"
        else config.cost
    )


def untrained(config: Config, world: World) -> Weights:
    """Weights of the right structure, for a checkpoint to fill."""
    rng = np.random.default_rng(0)
    world = world_of_places(world) if directed(config) else world

    def first(settings: Any, last: str) -> Tree:
        if getattr(settings, "directed", False):
            return PlaceWeights.init(settings, world.space, rng)
        if settings.kind in PARTS:
            return PARTS[settings.kind].init(settings, world.space, rng)
        return checked_state(settings.kind, own_part(settings.kind, settings.options, last, world).init(rng))

    actor = actor_kind(config.agent).init(config.agent, world, rng)
    far = far_head(world.space, rng) if has_far_head(config) else ()
    return Weights(actor, first(cost_settings(config), "cost"), first(config.planner, "plan"), far)


def cost_model(config: Config, world: World, weights: Tree) -> Cost:
    settings = cost_settings(config)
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


def planner_for(config: Config, world: World, weights: Tree, cost: Cost, mode: Mode) -> Planner:
    settings: Any = config.planner
    if directed(config):
        return PlacePlanner(settings, world, weights, mode)
    if mode == "none":
        return StraightPlanner(world, cost)
    if settings.kind == "gaussian":
        return GaussianPlanner(settings, world, weights, cost)
    if settings.kind != "landmarks":
        return OwnPlanner(settings, world, weights, cost)
    cost = evened(cost, settings)

    def on(roadmap: Roadmap) -> Planner:
        planner: Planner = LandmarkPlanner(settings, world, roadmap, cost)
        if mode == "policy":
            planner = TreePlanner(settings, world, weights.net, roadmap.landmarks, RememberedCost(cost))
        return CutPlanner(planner, world.space, settings.reach) if world.sight else planner

    if world.space.context.any():
        return ContextPlanner(world, pricing(weights.roadmap, world, settings, cost), on)
    return on(weights.roadmap)


def policy_of(
    config: Config, world: World, adapter: Adapter, weights: Weights, mode: Mode, control: Control | None = None
) -> Policy:
    """A `control` takes the place of the actor's weights."""
    aimed = world_of_places(world) if directed(config) else world  # what the agent's waypoints are in
    cost = DistanceCost(cost_settings(config), world) if directed(config) else cost_model(config, world, weights.cost)
    planner = planner_for(config, aimed, weights.planner, cost, mode)
    control = control or AgentControl(actor_kind(config.agent)(config.agent, aimed, weights.actor), adapter)
    if mode == "none" and weights.far:
        control = FarControl(control, aimed.space, weights.far)
    if isinstance(planner, PlacePlanner):
        control = PlacedControl(control, planner.graph.placing)
    subtask = config.subtask
    if mode == "none" and not subtask.persist:  # it has nothing to plan again, so a time-out must not make it give up
        endless: Any = vars(subtask) | {"patience": 2**31}
        subtask = type(subtask)(**endless)  # in an export it is no dataclass
    return Policy(world, adapter, subtask, cost, planner, control)
