"""SGT-PG (Jurgenson et al. 2020): a sub-goal tree with no agent, learned by policy gradient one level at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np

from subgoal.config.baselines import SGTSettings
from subgoal.core.networks import MLP, gaussian, log_density, mlp
from subgoal.core.plans import Mode, Plan
from subgoal.core.shapes import Features, Numbers, Poses
from subgoal.core.space import Space
from subgoal.core.values import Metrics, Round
from subgoal.core.world import World
from subgoal.learning.gaussian import surrogate
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.methods.baselines.acting import sliding
from subgoal.methods.method import TrainingEnvironment
from subgoal.planning.gaussian import midpoint
from subgoal.planning.landmarks.segments import cut
from subgoal.planning.straight import checked_plan
from subgoal.planning.tree import full_depths, nodes
from subgoal.policy.policy import Policy

PIECE = 4.0
"""A length in collision is measured in motions of at most this many steps, each of them one check."""
UPDATES_PER_ROUND = 10
PASSES = 2
Levels = tuple[MLP, ...]
"""From the one that makes the leaves to the one that splits the task."""


class SGTState(NamedTuple):
    levels: Levels
    top: Learner[MLP]
    trained: int  # levels below the top


class SGTWeights(NamedTuple):
    levels: Levels
    depth: int


class Splits(NamedTuple):
    features: Features  # task, repeat, feature
    offset: Poses
    log_density: Numbers
    advantage: Numbers


def features(space: Space, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.concatenate(
        [space.centred(start), 0.3 * space.waves(start), space.centred(end), 0.3 * space.waves(end)], -1
    )


def tree(
    space: Space, levels: Levels, start: np.ndarray, goal: np.ndarray, top: np.ndarray | None = None
) -> np.ndarray:
    """Waypoints, on the first axis. Each level uses its mean, unless the top's offset is given."""
    waypoints = np.zeros((2 ** len(levels) + 1, *start.shape), np.float32)
    waypoints[0], waypoints[-1] = start, goal
    for layer, net in enumerate(reversed(levels), 1):
        left, middle, right = nodes(len(levels), layer)
        ends = waypoints[left], waypoints[right]
        offset = top if layer == 1 and top is not None else gaussian(net, features(space, *ends))[0]
        waypoints[middle] = midpoint(space, *ends, offset)
    return waypoints


def path_cost(world: World, waypoints: np.ndarray, collision: float) -> np.ndarray:
    """The free length, plus `collision` times the length in collision."""
    start, end = (ends.reshape(-1, world.space.size) for ends in (waypoints[:-1], waypoints[1:]))
    begin, finish, leaf = cut(world.space, start, end, PIECE)
    costs = world.space.distance(begin, finish) * np.where(world.clearance(begin, finish) > 0, 1, collision)
    return np.bincount(leaf, costs).reshape(-1, *waypoints.shape[1:-1]).sum(0)


def advantages(costs: np.ndarray) -> np.ndarray:
    """How much cheaper each tree is than the mean of its task's trees, which lie along the last axis.

    A tree counts towards its own baseline, which shrinks the gradient by (n − 1) / n. This undoes that.
    """
    samples = costs.shape[-1]
    return (costs.mean(-1, keepdims=True) - costs) * samples / (samples - 1)


def loss(net: MLP, _: jax.Array, splits: Splits, entropy_bonus: float) -> jax.Array:
    mean, log_std = gaussian(net, splits.features)
    log_ratio = log_density(mean, log_std, splits.offset) - splits.log_density
    return surrogate(log_ratio, splits.advantage, 0.2) - entropy_bonus * log_std.clip(max=0).mean()


@dataclass(frozen=True, eq=False)
class SGT:
    environment: TrainingEnvironment

    @property
    def settings(self) -> SGTSettings:
        assert isinstance(self.environment.config.baseline, SGTSettings)
        return self.environment.config.baseline

    def init(self, rng: np.random.Generator) -> SGTState:
        levels = self.untrained(rng).levels
        return SGTState(levels, learner(levels[0]), 0)

    def improve(self, state: SGTState, now: Round, rng: np.random.Generator) -> tuple[SGTState, int, Metrics]:
        """The levels share the budget equally, from the bottom. Each starts as a copy of the one below."""
        settings, space = self.settings, self.environment.world.space
        if int(now.progress * settings.depth) > state.trained:
            state = SGTState(self.weights(state).levels, learner(on_host(state.top.model)), state.trained + 1)
        for _ in range(UPDATES_PER_ROUND):
            start, goal = self.environment.simulator.draw(settings.tasks, rng)
            start, goal = (
                np.repeat(end[:, None], settings.repeats, 1) for end in (start, space.completed(goal, start))
            )
            levels = self.weights(state).levels[: state.trained + 1]
            inputs = features(space, start, goal)
            mean, log_std = gaussian(levels[-1], inputs)
            offset = mean + np.exp(log_std) * rng.standard_normal(mean.shape, np.float32)
            costs = path_cost(self.environment.world, tree(space, levels, start, goal, offset), settings.collision)
            advantage = (advantages(costs) / costs.mean(-1, keepdims=True)).astype(np.float32)
            splits = Splits(inputs, offset, log_density(mean, log_std, offset), advantage / (advantage.std() + 1e-6))
            rate = np.array(settings.learning_rate * (1 - 0.9 * (now.progress * settings.depth % 1)), np.float32)
            state = state._replace(top=fit(state.top, rate, loss, np.arange(PASSES), splits, settings.entropy_bonus)[0])
        return state, 0, {"tree_cost": float(costs.mean()), "levels": state.trained + 1}

    def weights(self, state: SGTState) -> SGTWeights:
        levels, top = state.levels, state.trained
        return SGTWeights((*levels[:top], on_host(state.top.model), *levels[top + 1 :]), top + 1)

    def untrained(self, rng: np.random.Generator) -> SGTWeights:
        space = self.environment.world.space
        net = mlp(features(space, space.low, space.low).size, self.settings.width, 2 * space.size, rng, 0.01)
        return SGTWeights((net,) * self.settings.depth, 1)

    def policy(self, weights: SGTWeights, mode: Mode) -> Policy:
        world = self.environment.world

        def plan(start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
            waypoints = tree(world.space, weights.levels[: weights.depth], start, world.space.completed(goal, start))
            length = world.space.distance(waypoints[:-1], waypoints[1:]).sum()
            return checked_plan(world, waypoints, full_depths(weights.depth), length)

        return sliding(self.environment, plan)
