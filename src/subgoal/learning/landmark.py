"""The default planner learns from search, which prices every midpoint by the agent's learned costs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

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
from subgoal.core.rows import join
from subgoal.core.space import AnyArray
from subgoal.core.values import Experience, FirstLeaves, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.planning.context import evened, pricing
from subgoal.planning.first_leaves import first_leaves
from subgoal.planning.landmark import LandmarkPlanner, LandmarkWeights, distances, embed, split_cost, temperature
from subgoal.planning.repair import searches
from subgoal.planning.roadmap import Roadmap
from subgoal.planning.sources import landmark_source

UNREACHABLE = 1e6
UPDATES_PER_CALL = 20
SHORTLIST = 8
TASKS = 2048
CONTEXTS = 10
"""That a planner update is on, where tasks have one."""


class PlannerState(eqx.Module):
    net: Learner[MLP]
    roadmap: Roadmap


class Batch(NamedTuple):
    features: AnyArray  # of the tasks' starts, then their goals, then the candidate midpoints
    costs: AnyArray  # task, candidate: Q
    whole: AnyArray  # task


def midpoint_logits(net: MLP, features: jax.Array, tasks: int, groups: int) -> jax.Array:
    """log π_p over the candidates, up to a constant."""
    embeddings = embed(net, features, groups)
    apart = distances(embeddings[:, : 2 * tasks], embeddings[:, tasks:])
    whole = jnp.diagonal(apart[:tasks, :tasks])
    return -split_cost(apart[:tasks, tasks:], apart[tasks:, tasks:]) / temperature(whole)[:, None]


def midpoint_loss(net: MLP, batch: Batch, groups: int) -> jax.Array:
    """Cross-entropy to softmax(−Q / temperature), where Proposition 2's gradient with an entropy bonus vanishes.

    It shares that fixed point, but keeps a gradient when the softmax saturates on a wrong midpoint.
    """
    target = jax.nn.softmax(-batch.costs / temperature(batch.whole)[:, None])
    log_policy = jax.nn.log_softmax(midpoint_logits(net, batch.features, len(batch.whole), groups))
    return optax.losses.kl_divergence(log_policy, target).mean()


class Critic(NamedTuple):
    """Least costs from and to a sample of the landmarks. It grows with the map, not with the map's square."""

    hubs: np.ndarray
    outward: np.ndarray  # hub, landmark
    inward: np.ndarray

    @classmethod
    def of(cls, roadmap: Roadmap, count: int, typical: float, rng: np.random.Generator) -> "Critic":
        hubs = rng.permutation(np.unique(roadmap.pairs))[:count]
        graph = csr_array(tuple(roadmap.graph()), (len(roadmap.landmarks),) * 2)
        tables = (
            np.minimum(dijkstra(edges, indices=hubs) / typical, UNREACHABLE) for edges in (graph, graph.T.tocsr())
        )
        return cls(hubs, *(table.astype(np.float32) for table in tables))

    def tasks(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of hubs that are joined, with each scale of length about as common as any other."""
        between = self.outward[:, self.hubs]
        start = rng.integers(len(self.hubs), size=count)
        rank = (between < UNREACHABLE).sum(1)[start] ** rng.random(count)
        return start, np.argsort(between, 1)[start, np.where(rank > 1, rank, 0).astype(int)]


@dataclass(frozen=True, eq=False)
class LandmarkLearner:
    settings: LandmarkPlannerSettings
    world: World

    def init(self, rng: np.random.Generator) -> PlannerState:
        net, roadmap = LandmarkPlanner.init(self.settings, self.world.space, rng)
        return PlannerState(learner(net), roadmap)

    def weights(self, state: PlannerState) -> LandmarkWeights:
        return LandmarkWeights(on_host(state.net.model), state.roadmap)

    def improve(
        self,
        state: PlannerState,
        cost: Cost,
        update: PlannerUpdate,
        experience: Experience,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[PlannerState, Metrics]:
        """Adds landmarks, prices the edges, and learns."""
        settings, world = self.settings, self.world
        roadmap = landmark_source(settings, world).extended(state.roadmap, experience, rng)
        contexts = rng.choice(update.tasks.start, CONTEXTS) if world.space.context.any() else [world.space.low]
        roadmaps = list(map(pricing(roadmap, world, settings, evened(cost, settings)), contexts))
        metrics: Metrics = {"landmarks": len(roadmap.landmarks)}
        # Where search answers alone nothing waits for the network, so its first updates are short.
        updates = settings.updates * (update.share if searches(settings, world) else 1)
        if not len(roadmap.pairs) or not updates:
            return PlannerState(state.net, roadmaps[0]), metrics
        net, metrics["planner_loss"] = self._learn(state.net, roadmaps, updates, decay, rng)
        return PlannerState(net, roadmaps[0]), metrics

    def first_leaves(
        self, state: PlannerState, cost: Cost, starts: np.ndarray, goals: np.ndarray
    ) -> FirstLeaves | None:
        if not len(state.roadmap.pairs):
            return None
        return first_leaves(self.settings, self.world, state.roadmap, cost, starts, goals)

    def _learn(
        self, net: Learner[MLP], roadmaps: list[Roadmap], updates: float, decay: float, rng: np.random.Generator
    ) -> tuple[Learner[MLP], float]:
        """The roadmaps differ in their context, and every call trains on all of them."""
        settings = self.settings
        teachers = [self._teacher(on_host(net.model), roadmap, rng) for roadmap in roadmaps]
        rate = np.array(decay * settings.learning_rate, np.float32)
        losses = []
        for _ in range(math.ceil(updates / UPDATES_PER_CALL)):
            batches = join([teacher(UPDATES_PER_CALL // len(teachers), rng) for teacher in teachers])
            net, loss = fit(net, rate, midpoint_loss, batches, settings.groups)
            losses.append(loss)
        return net, float(np.mean(losses))

    def _teacher(
        self, net: MLP, roadmap: Roadmap, rng: np.random.Generator
    ) -> Callable[[int, np.random.Generator], Batch]:
        """Searches a roadmap. The result draws a number of batches from what was found."""
        settings, space = self.settings, self.world.space
        # All costs shrink as the agent improves. Dividing by their typical size keeps the network's task steady.
        typical = np.median(roadmap.costs[:, 0] / space.distance(*roadmap.landmarks[roadmap.pairs.T]))
        critic = Critic.of(roadmap, settings.hubs, float(typical), rng)
        features = space.waves(roadmap.landmarks)
        tasks = critic.tasks(TASKS // (CONTEXTS if space.context.any() else 1), rng)
        shortlists = self._shortlists(embed(net, features, settings.groups), critic, *tasks)
        ends = np.stack([space.waves(self._beside(roadmap.landmarks[critic.hubs[end]], rng)) for end in tasks])
        return partial(self._batches, features, ends, critic, tasks, shortlists)

    def _beside(self, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A pose in sight of each landmark. Real tasks end between landmarks, and nearer to walls."""
        poses = self.world.space.near(landmarks, self.settings.spacing, rng)
        return np.where(self.world.clearance(landmarks, poses)[:, None] > 0, poses, landmarks)

    def _shortlists(self, embeddings: np.ndarray, critic: Critic, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """For each task, the midpoints that the critic likes best and those that the network does."""
        believed = distances(embeddings[:, critic.hubs], embeddings)
        length = min(SHORTLIST, embeddings.shape[1] - 1)
        shortlists = np.zeros((2, len(start), length), int)
        for first in range(0, len(start), 64):
            batch = slice(first, first + 64)
            for judge, (outward, inward) in enumerate([(critic.outward, critic.inward), (believed, believed)]):
                costs = split_cost(outward[start[batch]], inward[goal[batch]])
                shortlists[judge, batch] = np.argpartition(costs, length)[:, :length]
        # Each task needs a candidate that can be reached, and a small region may have too few to fill a list.
        reachable = critic.outward[start[:, None], shortlists[0]] < UNREACHABLE
        shortlists[0] = np.where(reachable, shortlists[0], critic.hubs[start, None])
        return shortlists

    def _batches(
        self,
        features: np.ndarray,
        ends: np.ndarray,
        critic: Critic,
        tasks: tuple[np.ndarray, np.ndarray],
        shortlists: np.ndarray,
        count: int,
        rng: np.random.Generator,
    ) -> Batch:
        """Tasks that share their candidates: for each, one from both its shortlists and one at random.

        Target and policy are restricted to the same candidates, so the choice leaves the fixed point where it is.
        """
        shape = count, self.settings.batch
        task = rng.integers(len(tasks[0]), size=shape)
        start, goal = tasks[0][task], tasks[1][task]
        listed = shortlists[:, task, rng.integers(shortlists.shape[-1], size=shape)]
        candidates = np.concatenate([*listed, rng.integers(len(features), size=shape)], 1)
        halves = (
            critic.outward[start[..., None], candidates[:, None]],
            critic.inward[goal[..., None], candidates[:, None]],
        )
        inputs = np.concatenate([*ends[:, task], features[candidates]], 1)
        return Batch(inputs, split_cost(*halves), critic.outward[start, critic.hubs[goal]])
