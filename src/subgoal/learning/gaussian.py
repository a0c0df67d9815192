"""The paper's planner learns by PPO on whole trees."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.config.parts import GaussianPlannerSettings
from subgoal.core.networks import MLP, gaussian, log_density
from subgoal.core.plans import Cost
from subgoal.core.space import AnyArray, namespace
from subgoal.core.values import Experience, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.planning import tree
from subgoal.planning.gaussian import GaussianPlanner


class Trees(NamedTuple):
    features: AnyArray  # waypoint, task, sample, feature
    offsets: AnyArray  # inner node, task, sample, pose
    log_probability: AnyArray  # task, sample; under the planner that drew them
    advantage: AnyArray  # task, sample


def log_policy(net: MLP, left: AnyArray, right: AnyArray, offset: AnyArray) -> AnyArray:
    """log π_p of a midpoint, given the features of its two ends."""
    return log_density(*gaussian(net, namespace(net.weights[0]).concatenate([left, right], -1)), offset)


def advantages(costs: AnyArray) -> AnyArray:
    """How much cheaper each tree is than the mean of its task's trees, which lie along the last axis.

    A tree counts towards its own baseline, which shrinks the gradient by (n − 1) / n. This undoes that.
    """
    samples = costs.shape[-1]
    return (costs.mean(-1, keepdims=True) - costs) * samples / (samples - 1)


def surrogate(log_ratio: jax.Array, advantage: jax.Array, clip: float) -> jax.Array:
    """PPO's loss. At a ratio of 1 its gradient is the estimate of ∇J in Proposition 2 (Eq. 10)."""
    ratio = jnp.exp(jnp.minimum(log_ratio, 20))
    return -jnp.minimum(ratio * advantage, ratio.clip(1 - clip, 1 + clip) * advantage).mean()


def ppo_loss(net: MLP, _: jax.Array, trees: Trees, clip: float) -> jax.Array:
    log_probability = tree.log_probability(partial(log_policy, net), trees.features, trees.offsets)
    return surrogate(log_probability - trees.log_probability, trees.advantage, clip)


@dataclass(frozen=True, eq=False)
class GaussianLearner:
    settings: GaussianPlannerSettings
    world: World

    @property
    def depths(self) -> range:
        """Algorithm 1 goes down the tree, so that coarse plans are learned first."""
        return range(1, self.settings.depth + 1)

    def init(self, rng: np.random.Generator) -> Learner[MLP]:
        return learner(GaussianPlanner.init(self.settings, self.world.space, rng))

    def weights(self, state: Learner[MLP]) -> MLP:
        return on_host(state.model)

    def improve(
        self,
        state: Learner[MLP],
        cost: Cost,
        update: PlannerUpdate,
        experience: Experience,
        depth: int,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[Learner[MLP], Metrics]:
        """One PPO step on the expected tree cost J (Eq. 9), counted down to layer `depth`."""
        settings = self.settings
        net = self.weights(state)
        start, goal = update.tasks
        goal = self.world.space.completed(goal, start)
        start, goal = (np.repeat(ends[:, None], settings.trees, 1) for ends in (start, goal))
        waypoints, offsets = tree.grow(GaussianPlanner(settings, self.world, net, cost, rng).choose, start, goal, depth)
        costs = tree.tree_cost(cost, waypoints)
        features = self.world.space.centred(waypoints)
        log_probability = tree.log_probability(partial(log_policy, net), features, offsets)
        trees = Trees(features, offsets, log_probability, advantages(costs).astype(np.float32))
        rate = np.array(decay * settings.learning_rate, np.float32)
        state, _ = fit(state, rate, ppo_loss, np.arange(settings.passes), trees, settings.clip)
        return state, {"tree_cost": float(costs.mean())}
