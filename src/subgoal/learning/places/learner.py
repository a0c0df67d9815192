"""Keeps the graph of places up to date, and teaches the planner network what search finds in it."""

from dataclasses import dataclass, replace
from typing import Any

import equinox as eqx
import numpy as np

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import MLP
from subgoal.core.plans import Cost
from subgoal.core.values import Experience, FirstLeaves, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.experience.source import placed_again
from subgoal.learning.network import LAST_BOUTS, Syllabus, bouts_due, taught
from subgoal.learning.optim import Learner, learner, on_host
from subgoal.learning.places.choosing import chosen
from subgoal.learning.places.edges import Travels, kept_to_the_logs
from subgoal.planning.graph import ARRIVED
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import SLOTS
from subgoal.planning.places.planner import PlacePlanner, PlaceWeights
from subgoal.planning.places.travelled import travelled
from subgoal.planning.places.ways import PlaceNetwork

GROWTH = 1.07
"""The factor by which the stored steps must have grown for the graph to be made again."""


class PlaceState(eqx.Module):
    waves: np.ndarray
    net: Learner[MLP]
    graph: PlaceGraph
    graphed: int  # steps taken when the graph was made
    taught: int  # and when the network last learned


@dataclass(frozen=True, eq=False)
class PlaceLearner:
    settings: LandmarkPlannerSettings
    world: World
    cost_kind: str
    logs_alone: bool = False
    """No robot will ever try a guessed edge, so there are none."""

    def init(self, rng: np.random.Generator) -> PlaceState:
        (waves, net), graph = PlaceWeights.init(self.settings, self.world.space, rng)
        return PlaceState(waves, learner(net), graph, 0, 0)

    def weights(self, state: PlaceState) -> PlaceWeights:
        """With logs alone the network still learns plain costs, by which it tells a leaf."""
        graph = kept_to_the_logs(state.graph) if self.logs_alone else state.graph
        return PlaceWeights(PlaceNetwork(state.waves, on_host(state.net.model)), graph)

    def improve(
        self,
        state: PlaceState,
        cost: Cost,
        update: PlannerUpdate,
        experience: Experience,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[PlaceState, Metrics]:
        steps = experience.steps
        assert steps is not None
        if not len(steps.later) or (experience.added < GROWTH * state.graphed and not update.last):
            return state, {}
        placing = chosen(state.graph.placing, self.world, steps, self.settings.place)
        own = None if self.cost_kind == "outcome" else cost
        travels = Travels(self.settings, self.world, placing, placed_again(steps, placing))
        graph = travels.graph(own, self.cost_kind == "distance", guessing=not self.logs_alone)
        if self.world.usual_start is None:  # a stored run that did not measure it keeps its own estimate
            graph = graph._replace(usual_start=state.graph.usual_start)
        state = replace(state, graph=graph, graphed=experience.added)
        metrics: Metrics = {"landmarks": len(graph.places)}
        if len(graph.costs) and (bouts := bouts_due(self.settings, experience.added, state.taught, update.last)):
            net, metrics["planner_loss"] = self.teach(state, LAST_BOUTS if self.logs_alone else bouts, rng)
            state = replace(state, net=net, taught=experience.added)
        return state, metrics

    def teach(self, state: PlaceState, bouts: int, rng: np.random.Generator) -> tuple[Learner[MLP], float]:
        features = self.weights(state).network.features(self.world.space, state.graph)
        graph = Syllabus(state.graph.places, travelled(state.graph), lambda nodes, _: features[nodes])
        return taught(state.net, self.settings, self.world.space, [graph], bouts, rng)

    def first_leaves(self, state: PlaceState, cost: Cost, starts: np.ndarray, goals: np.ndarray) -> FirstLeaves | None:
        """A goal is the pose of a place, as in a test."""
        if not len(state.graph.costs):
            return None
        planner = PlacePlanner(self.settings, self.world, self.weights(state), "full")
        nodes = planner.atlas.node(starts)
        starts, nodes, goals = starts[nodes >= 0], nodes[nodes >= 0], goals[:, :-SLOTS]
        first = np.zeros((len(starts), len(goals)), np.int32)
        single = np.zeros(first.shape, bool)
        left = np.zeros(first.shape, np.float32)
        for number, goal in enumerate(goals):
            journey: Any = planner.journey(goal)
            following, left[:, number] = journey.way(nodes)
            first[:, number] = np.maximum(following, 0)
            single[:, number] = (following == ARRIVED) | np.isin(following, journey.nodes)
        return FirstLeaves(starts, goals, state.graph.places, first, single, left / self.settings.reach)
