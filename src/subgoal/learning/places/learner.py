"""Keeps the graph of places up to date, and teaches the planner network what search finds in it."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import MLP
from subgoal.core.plans import Cost
from subgoal.core.space import AnyArray
from subgoal.core.values import Experience, FirstLeaves, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.experience.source import placed_again
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.learning.places.choosing import chosen
from subgoal.learning.places.edges import Travels, kept_to_the_logs
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import SLOTS
from subgoal.planning.places.planner import PlacePlanner, PlaceWeights
from subgoal.planning.places.travelled import travelled
from subgoal.planning.places.ways import ARRIVED, PlaceNetwork, quasimetric

GRAPH_GROWTH, NETWORK_GROWTH = 1.07, 1.3
"""By which the stored steps must have grown for each to be worth the work again."""
FIRST_TRAINING = 25_000
"""Steps before which the network learns only at a run's end. Nothing in training waits for it."""
LAST_UPDATES, STEPS_FOR_EACH = 10, 10_000
"""How many times as long the network trains on the last graph, at most; and the steps that earn it one of those."""
PER_CALL = 50
NEARBY = 40.0
"""The cost up to which a task is short."""


class PlaceState(eqx.Module):
    waves: np.ndarray
    net: Learner[MLP]
    graph: PlaceGraph
    graphed: int  # steps taken when the graph was made
    taught: int


class CostBatch(NamedTuple):
    features: AnyArray  # of hubs, then of other nodes, then of a node near each of those
    outward: AnyArray  # hub, other node: the least cost
    inward: AnyArray
    short: AnyArray  # other node: to the one near it


def cost_loss(net: MLP, tasks: CostBatch, groups: int, most: jax.Array) -> jax.Array:
    """The relative error of the network's distances. Where there is no way, any beyond the `most` will do."""

    def error(start: jax.Array, end: jax.Array, cost: jax.Array, most: AnyArray = most) -> jax.Array:
        gap = jnp.log(quasimetric(start, end, groups) + 3) - jnp.log(jnp.minimum(cost, most) + 3)
        return optax.huber_loss(jnp.where(cost < most, gap, jnp.minimum(gap, 0)), delta=0.2).mean()

    embeddings = net(tasks.features)
    hubs, (others, near) = embeddings[: len(tasks.outward)], jnp.split(embeddings[len(tasks.outward) :], 2)
    far = error(hubs[:, None], others, tasks.outward) + error(others, hubs[:, None], tasks.inward)
    return 2 * far + error(others, near, tasks.short, NEARBY)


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
        steps, last = experience.steps, update.stage == 1
        assert steps is not None
        if not len(steps.later) or (experience.added < GRAPH_GROWTH * state.graphed and not last):
            return state, {}
        placing = chosen(state.graph.placing, self.world, steps, self.settings.place)
        own = None if self.cost_kind == "outcome" else cost
        travels = Travels(self.settings, self.world, placing, placed_again(steps, placing))
        graph = travels.graph(own, self.cost_kind == "distance", guessing=not self.logs_alone)
        if self.world.usual_start is None:  # a stored run that did not measure it keeps its own estimate
            graph = graph._replace(usual_start=state.graph.usual_start)
        state = replace(state, graph=graph, graphed=experience.added)
        metrics: Metrics = {"landmarks": len(graph.places)}
        if (
            self.settings.updates
            and len(graph.costs)
            and (last or experience.added >= max(NETWORK_GROWTH * state.taught, FIRST_TRAINING))
        ):
            earned = LAST_UPDATES if self.logs_alone else experience.added // STEPS_FOR_EACH
            net, metrics["planner_loss"] = self.teach(state, min(max(earned, 1), LAST_UPDATES) if last else 1, rng)
            state = replace(state, net=net, taught=experience.added)
        return state, metrics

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

    def teach(self, state: PlaceState, times: int, rng: np.random.Generator) -> tuple[Learner[MLP], float]:
        settings, graph, net = self.settings, state.graph, state.net
        count = len(graph.places)
        features = self.weights(state).network.features(self.world.space, graph)
        forward = travelled(graph)
        hubs = rng.permutation(count)[: settings.hubs if times > 1 else settings.hubs // 4]
        outward, inward = (dijkstra(edges, indices=hubs).astype(np.float32) for edges in (forward, forward.T.tocsr()))
        most = np.array(1.5 * outward[np.isfinite(outward)].max() + NEARBY, np.float32)
        near, short = self._short_tasks(forward, graph, rng)
        calls = math.ceil(times * settings.updates / PER_CALL)
        for call in range(calls):
            hub = rng.integers(len(hubs), size=(PER_CALL, settings.batch // 4))
            other = rng.integers(count, size=(PER_CALL, 2 * settings.batch))
            which = rng.integers(near.shape[1], size=other.shape)
            pairs = hub[..., None], other[:, None]
            nodes = np.concatenate([hubs[hub], other, near[other, which]], 1)
            tasks = CostBatch(features[nodes], outward[pairs], inward[pairs], short[other, which])
            rate = np.array(settings.learning_rate * min(2 * (1 - call / calls), 1), np.float32)
            net, loss = fit(net, rate, cost_loss, tasks, settings.groups, most)
        return net, float(loss)

    def _short_tasks(
        self, forward: csr_array, graph: PlaceGraph, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each node, some that lie near it or that it leads to, and what it costs to get there."""
        space, count = self.world.space, len(graph.places)
        nearest = space.index(graph.places).query(space.lattice(graph.places), 1 + np.arange(min(48, count)))[1]
        near = np.take_along_axis(nearest, rng.integers(nearest.shape[1], size=(count, 24)), 1)
        degrees = np.diff(forward.indptr)[:, None]
        onward = np.append(forward.indices, 0)[
            forward.indptr[:-1, None] + (rng.random((count, 12)) * degrees).astype(int)
        ]
        near = np.concatenate([near, onward], 1)
        short = np.zeros(near.shape, np.float32)
        for first in range(0, count, 512):
            rows = np.arange(first, min(first + 512, count))
            short[rows] = np.take_along_axis(dijkstra(forward, indices=rows, limit=NEARBY), near[rows], 1)
        return near, short
