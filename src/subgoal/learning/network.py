"""Teaches the planner network the costs that search finds on a graph. Nothing in training waits for it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import MLP
from subgoal.core.rows import join
from subgoal.core.shapes import Features, Numbers, Scalar
from subgoal.core.space import Space
from subgoal.learning.optim import Learner, fit
from subgoal.planning.network import quasimetric

FIRST_BOUT = 25_000
"""Steps before which the network learns only at a run's end."""
GROWTH = 1.3
"""The factor by which the steps must have grown since one bout of learning for the next to be due."""
LAST_BOUTS, STEPS_FOR_EACH = 10, 10_000
"""The most bouts that the network gets at a run's end, and the steps that earn it one of those."""
UPDATES_PER_CALL = 50
NEARBY = 40.0
"""The cost, in steps, up to which a task is short."""


class Syllabus(NamedTuple):
    """A graph to learn from."""

    nodes: np.ndarray
    edges: csr_array
    features: Callable[[np.ndarray, np.random.Generator], np.ndarray]
    """Gives the network's inputs for some nodes' numbers."""


class CostBatch(NamedTuple):
    features: Features  # of hubs, then of other nodes, then of a node near each of those
    outward: Numbers  # hub, other node: the least cost
    inward: Numbers
    short: Numbers  # other node: to the one near it


def cost_loss(net: MLP, tasks: CostBatch, groups: int, most: jax.Array) -> jax.Array:
    """The relative error of the network's distances. Where there is no way, any beyond the `most` will do."""

    def error(start: jax.Array, end: jax.Array, cost: jax.Array, most: Scalar = most) -> jax.Array:
        gap = jnp.log(quasimetric(start, end, groups) + 3) - jnp.log(jnp.minimum(cost, most) + 3)
        return optax.huber_loss(jnp.where(cost < most, gap, jnp.minimum(gap, 0)), delta=0.2).mean()

    embeddings = net(tasks.features)
    hubs, (others, near) = embeddings[: len(tasks.outward)], jnp.split(embeddings[len(tasks.outward) :], 2)
    far = error(hubs[:, None], others, tasks.outward) + error(others, hubs[:, None], tasks.inward)
    return 2 * far + error(others, near, tasks.short, NEARBY)


def bouts_due(settings: LandmarkPlannerSettings, steps: int, taught_at: int, last: bool) -> int:
    """How many bouts of learning the network is owed after so many steps."""
    if not settings.updates:
        return 0
    if last:
        return min(max(steps // STEPS_FOR_EACH, 1), LAST_BOUTS)
    return int(steps >= max(GROWTH * taught_at, FIRST_BOUT))


def taught(
    net: Learner[MLP],
    settings: LandmarkPlannerSettings,
    space: Space,
    graphs: Sequence[Syllabus],
    bouts: int,
    rng: np.random.Generator,
) -> tuple[Learner[MLP], float]:
    """Also returns the last loss. Where tasks have a context there are several graphs, and it learns from all."""
    hubs = settings.hubs if bouts > 1 else max(settings.hubs // 4, 1)
    teachers = [Teacher(graph, space, hubs, rng) for graph in graphs]
    most = np.array(1.5 * max(teacher.dearest for teacher in teachers) + NEARBY, np.float32)
    calls = math.ceil(bouts * settings.updates / UPDATES_PER_CALL)
    for call in range(calls):
        tasks = join([teacher.batches(UPDATES_PER_CALL // len(teachers), settings.batch, rng) for teacher in teachers])
        rate = np.array(settings.learning_rate * min(2 * (1 - call / calls), 1), np.float32)
        net, loss = fit(net, rate, cost_loss, tasks, settings.groups, most)
    return net, float(loss)


class Teacher:
    """Searches from and to a sample of the nodes, the hubs, so that its tables grow only as the graph does."""

    def __init__(self, graph: Syllabus, space: Space, hubs: int, rng: np.random.Generator) -> None:
        self._graph = graph
        self._hubs = rng.permutation(len(graph.nodes))[:hubs]
        self._outward = dijkstra(graph.edges, indices=self._hubs).astype(np.float32)
        self._inward = dijkstra(graph.edges.T.tocsr(), indices=self._hubs).astype(np.float32)
        self.dearest = self._outward[np.isfinite(self._outward)].max()
        self._near, self._short = _short_tasks(graph, space, rng)

    def batches(self, count: int, size: int, rng: np.random.Generator) -> CostBatch:
        hub = rng.integers(len(self._hubs), size=(count, max(size // 4, 1)))
        other = rng.integers(len(self._near), size=(count, 2 * size))
        which = rng.integers(self._near.shape[1], size=other.shape)
        pairs = hub[..., None], other[:, None]
        features = self._graph.features(np.concatenate([self._hubs[hub], other, self._near[other, which]], 1), rng)
        return CostBatch(features, self._outward[pairs], self._inward[pairs], self._short[other, which])


def _short_tasks(graph: Syllabus, space: Space, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each node, some that lie near it or that it leads to, and what it costs to get there."""
    nodes, edges, count = graph.nodes, graph.edges, len(graph.nodes)
    nearest = space.index(nodes).query(space.lattice(nodes), 1 + np.arange(min(48, count)))[1]
    near = np.take_along_axis(nearest, rng.integers(nearest.shape[1], size=(count, 24)), 1)
    degrees = np.diff(edges.indptr)[:, None]
    onward = np.append(edges.indices, 0)[edges.indptr[:-1, None] + (rng.random((count, 12)) * degrees).astype(int)]
    near = np.concatenate([near, onward], 1)
    short = np.zeros(near.shape, np.float32)
    for first in range(0, count, 512):
        rows = np.arange(first, min(first + 512, count))
        short[rows] = np.take_along_axis(dijkstra(edges, indices=rows, limit=NEARBY), near[rows], 1)
    return near, short
