"""SoRB (Eysenbach et al. 2019): an agent learns short tasks, and its critics price a graph over the replay."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from subgoal.config.baselines import SoRBSettings
from subgoal.config.changes import Changes
from subgoal.config.parts import AgentSettings
from subgoal.core.networks import MLP, gaussian, mlp
from subgoal.core.plans import Mode, Plan
from subgoal.core.rows import take
from subgoal.core.search import KDTree
from subgoal.core.shapes import Scalar
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Observation, Round
from subgoal.core.world import World
from subgoal.experience.episodes import Episodes, RolloutState
from subgoal.experience.rollout import by_episode
from subgoal.learning.agents import sac
from subgoal.learning.agents.agent import AgentState, actor_of
from subgoal.learning.agents.sac import SAC, Critics, Networks, cycles, sample_action, update_actor
from subgoal.learning.batches import Batch
from subgoal.learning.optim import descend, on_host
from subgoal.methods.baselines.acting import along, steered
from subgoal.methods.method import TrainingEnvironment, episodes_in
from subgoal.planning.straight import checked_plan
from subgoal.policy.actor import Actor, view, view_size
from subgoal.policy.policy import Policy

CANDIDATES = 32
"""Only so many of a pose's nearest nodes are priced, where the authors price all."""


class SoRBState(NamedTuple):
    agent: AgentState
    crew: RolloutState
    counters: Tree = ()
    """Where the agent has critics of its own, the networks that count its steps."""


class SoRBWeights(NamedTuple):
    actor: MLP
    critics: Critics
    poses: np.ndarray  # of the graph's nodes
    senses: np.ndarray


def logits(critics: Critics, features: jax.Array, action: jax.Array) -> jax.Array:
    """Axes: critic, row, bin. Bin n stands for n + 1 steps."""
    return jnp.stack([critic(jnp.concatenate([features, action], -1)) for critic in critics])


def value(critics: Critics, features: jax.Array, action: jax.Array, settings: AgentSettings) -> jax.Array:
    """Minus the expected steps, by the mean of the critics."""
    odds = jax.nn.softmax(logits(critics, features, action))
    return -(odds @ (1.0 + jnp.arange(odds.shape[-1]))).mean(0, keepdims=True)


def shifted(odds: jax.Array, steps: jax.Array, terminated: jax.Array) -> jax.Array:
    """The next state's distribution, moved up by what each row's step cost. The last bin keeps what would pass it."""
    bins = jnp.arange(odds.shape[-1])
    landing = jnp.minimum(jnp.where(terminated[:, None], -1, bins) + steps[:, None], bins[-1])
    return jnp.einsum("crb,rbt->crt", odds, (landing[..., None] == bins).astype(odds.dtype))


def critic_loss(critics: Critics, batch: Batch, target: jax.Array) -> jax.Array:
    return optax.softmax_cross_entropy(logits(critics, batch.features, batch.action), target).mean()


def update_critics(
    networks: Networks, batch: Batch, rate: Scalar, settings: AgentSettings
) -> tuple[Networks, jax.Array]:
    action, _ = sample_action(networks.actor.model, batch.next_features, batch.next_noise)
    odds = jax.nn.softmax(logits(networks.targets, batch.next_features, action))
    target = shifted(odds, jnp.maximum(-batch.reward.round(), 1), batch.terminated)
    steps = (target @ (1.0 + jnp.arange(target.shape[-1]))).mean()
    critics, loss = descend(networks.critics, rate, critic_loss, batch, target)
    targets = optax.incremental_update(critics.model, networks.targets, settings.target_rate)
    return replace(networks, critics=critics, targets=targets), jnp.stack([loss, -steps])


update = eqx.filter_jit(partial(cycles, update_critics, partial(update_actor, value=value)))
update_counters = eqx.filter_jit(partial(cycles, update_critics, lambda networks, *_: (networks, jnp.zeros(()))))
COUNTING: Changes = {"step_reward": -1.0, "progress_reward": 0.0, "own_reward": 0.0, "contact_reward": -256.0}
COUNTING |= {"hindsight": 0.7, "lookahead": 1, "stop_at_waypoint": True}


@dataclass(eq=False)
class Search:
    """Algorithm 1 of the paper. As a `Planner` it is not told what the start senses, and borrows the nearest node's."""

    settings: SoRBSettings
    agent: AgentSettings
    world: World
    weights: SoRBWeights

    def __post_init__(self) -> None:
        self._towards = lru_cache(256)(self._search)

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        poses = self.weights.poses
        senses = self.weights.senses
        goal = self.world.space.completed(goal, start)
        if not len(poses):
            return along(self.world, poses)
        node = self._next(Observation(start[None], senses[self._near(start[None])[:, 0]], goal[None]))[0]
        path = [start]
        onward = self._towards(goal.tobytes())[1]
        while 0 <= node < len(poses):
            path.append(poses[node])
            node = onward[node]
        if node < 0:
            return Plan.failed("no_route", self.world.space)
        plan = along(self.world, np.array([*path, goal]))
        return checked_plan(self.world, plan.waypoints, plan.depths, plan.cost)  # its critics may overlook a wall

    def choose(self, seen: Observation) -> np.ndarray:
        """The first node of the shortest route, or the goal if that is as near or there is no route."""
        goal = self.world.space.completed(seen.goal, seen.pose)
        poses = self.weights.poses
        if not len(poses):
            return goal
        node = self._next(seen._replace(goal=goal))
        return np.where(((node >= 0) & (node < len(poses)))[:, None], poses[node % len(poses)], goal)

    def steps(self, pose: np.ndarray, senses: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """By the most pessimistic critic; infinite beyond the cutoff."""
        features = view(self.agent, self.world, pose, senses, goal)
        inputs = np.concatenate([features, np.tanh(gaussian(self.weights.actor, features)[0])], -1)
        odds = softmax([critic(inputs) for critic in self.weights.critics], -1)
        steps = (odds @ np.arange(1, odds.shape[-1] + 1)).max(0)
        return np.where(steps <= self.settings.cutoff, steps, np.inf)

    def _next(self, seen: Observation) -> np.ndarray:
        """For each robot a node's number, one more than the last for the goal, or -1 for no route."""
        poses = self.weights.poses
        space = self.world.space
        near = self._near(seen.pose)
        ends = np.concatenate([poses[near], seen.goal[:, None]], 1)
        pose, senses = (np.repeat(column, ends.shape[1], 0) for column in seen[:2])
        steps = self.steps(pose, senses, ends.reshape(-1, space.size)).reshape(len(ends), -1)
        steps[:, :-1] += [self._towards(goal.tobytes())[0][nodes] for goal, nodes in zip(seen.goal, near, strict=True)]
        steps[:, :-1][space.distance(seen.pose[:, None], poses[near]) <= self.world.tolerance] = np.inf  # it is there
        nodes = np.pad(near, ((0, 0), (0, 1)), constant_values=len(poses))[np.arange(len(near)), steps.argmin(1)]
        return np.where(np.isfinite(steps.min(1)), nodes, -1)

    def _search(self, goal: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Each node's steps to a goal, and the next node on its way."""
        _, _, poses, senses = self.weights
        place = np.frombuffer(goal, np.float32)
        near = self._near(place[None])[0]
        last = (
            self.steps(poses[near], senses[near], np.tile(place, (len(near), 1))),
            near,
            np.full(len(near), len(poses)),
        )
        steps, tails, heads = map(np.concatenate, zip(self._edges, last, strict=True))
        backwards = csr_array((steps, (heads, tails)), (len(poses) + 1,) * 2)
        return dijkstra(backwards, indices=len(poses), return_predecessors=True)

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        _, _, poses, senses = self.weights
        near = self._near(poses)
        steps = np.concatenate([self.steps(poses, senses, poses[heads]) for heads in near.T])
        kept = np.isfinite(steps)
        return steps[kept], np.tile(np.arange(len(poses)), near.shape[1])[kept], near.T.ravel()[kept]

    @cached_property
    def _index(self) -> KDTree:
        return self.world.space.index(self.weights.poses)

    def _near(self, poses: np.ndarray) -> np.ndarray:
        ranks = 1 + np.arange(min(CANDIDATES, len(self.weights.poses)))
        return self._index.query(self.world.space.lattice(poses), ranks)[1]


class SoRB:
    def __init__(self, environment: TrainingEnvironment) -> None:
        self.environment, self.world, config = environment, environment.world, environment.config
        assert isinstance(config.baseline, SoRBSettings)
        bins, cutoff = (
            round(environment.world.pace * steps) for steps in (config.baseline.bins, config.baseline.cutoff)
        )
        self.settings = replace(config.baseline, bins=bins, cutoff=cutoff)
        self.subtask = replace(config.subtask, passing=0.0)
        step = sac.update if self.settings.shaped else update
        self.agent = SAC(config.agent, self.subtask, self.world, update=step)
        self.counter = SAC(
            replace(config.agent, **COUNTING), replace(self.subtask, patience=bins), environment.world, update_counters
        )

    @property
    def episodes(self) -> Episodes:
        return episodes_in(self.environment, self.subtask, self.settings.episode, self._aim)

    def init(self, rng: np.random.Generator) -> SoRBState:
        counting = self.agent.init(rng, self.untrained(rng).critics)
        crew = self.episodes.init(self.settings.robots, self.environment.goal_size)
        return (
            SoRBState(self.agent.init(rng), crew, counting.networks)
            if self.settings.shaped
            else SoRBState(counting, crew)
        )

    def improve(self, state: SoRBState, now: Round, rng: np.random.Generator) -> tuple[SoRBState, int, Metrics]:
        transitions = by_episode(*self.episodes.run(state.crew, self.agent.explorer(state.agent, rng), now.steps, rng))
        agent, metrics = self.agent.improve(state.agent, transitions, now.decay, rng)
        if not self.settings.shaped:
            return SoRBState(agent, state.crew), now.steps, metrics
        counting = AgentState(replace(state.counters, actor=agent.networks.actor), agent.replay, state.agent.updates)
        counting, _ = self.counter.improve(counting, take(transitions, slice(0)), now.decay, rng)
        return SoRBState(agent, state.crew, counting.networks), now.steps, metrics

    def weights(self, state: SoRBState) -> SoRBWeights:
        replay = state.agent.replay
        critics = on_host((state.counters or state.agent.networks).targets)
        slots = np.random.default_rng(0).permutation(replay.size)[: self.settings.states]
        return SoRBWeights(self.agent.weights(state.agent), critics, replay.rows.pose[slots], replay.rows.senses[slots])

    def untrained(self, rng: np.random.Generator) -> SoRBWeights:
        agent, world, settings = self.environment.config.agent, self.world, self.settings
        inputs = view_size(agent, world) + world.actions
        critics = tuple(mlp(inputs, agent.width, settings.bins, rng) for _ in range(settings.critics))
        nodes = (np.zeros((0, size), np.float32) for size in (world.space.size, world.senses))
        return SoRBWeights(Actor.init(agent, world, rng), critics, *nodes)

    def policy(self, weights: SoRBWeights, mode: Mode) -> Policy:
        search = Search(self.settings, self.environment.config.agent, self.world, weights)
        return steered(
            self.environment, actor_of(self.agent, weights.actor), search.choose, round(2 * self.world.pace), search
        )

    def _aim(self, seen: Observation, rng: np.random.Generator) -> np.ndarray:
        space = self.world.space
        near = rng.random((len(seen.pose), 1)) < self.settings.nearby
        nearby = space.near(seen.pose, self.settings.spread, rng)
        goal = space.completed(seen.goal, seen.pose)
        if self.settings.shaped:
            backwards = (space.offset(seen.pose, nearby) * space.offset(seen.pose, goal)).sum(-1, keepdims=True) < 0
            nearby = np.where(backwards, space.confine(2 * seen.pose - nearby), nearby)
        return np.where(near, nearby, goal)
