"""The paper's planner learns by PPO, one layer of its trees at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import softmax

from subgoal.config.parts import GaussianPlannerSettings
from subgoal.core.networks import MLP, gaussian, log_density
from subgoal.core.plans import Cost
from subgoal.core.shapes import Features, Numbers, Poses
from subgoal.core.values import Experience, Metrics, PlannerUpdate, Tasks
from subgoal.core.world import World
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.planning.gaussian import GaussianPlanner, midpoint, node_features
from subgoal.planning.tree import grow, layer_cost

GREED = 2.0
"""A midpoint that is one deviation cheaper than another counts e to this power times as much."""
NEGLIGIBLE = 2.7
"""In steps, a spread of costs below which a sub-task has little left to teach."""
ENTROPY_BONUS = 0.01
SETTLING = 900
"""Passes after which the learning rate has halved."""
TASK_SPACING = 4.0
SHORT_SHARE, SHORT_OF = 0.4, 6
"""The share of the tasks whose goal is the nearest of so many. Few random tasks are short and cross a wall."""
BLOCKED = 100.0
"""What a leaf costs that the cost model rules out."""


class Midpoints(NamedTuple):
    features: Features  # sub-task, feature
    offsets: Poses  # sample, sub-task, pose
    log_density: Numbers  # sample, sub-task; under the planner that drew them
    advantage: Numbers  # sample, sub-task


def advantages(costs: np.ndarray) -> np.ndarray:
    """For the samples of each sub-task, which lie along the first axis. They sum to 0.

    The cheapest take most of the credit. By plain differences a Gaussian settles between two ways round a wall.
    """
    spread = costs.std(0)
    shares = softmax(-GREED * costs / (spread + NEGLIGIBLE / 3), 0)
    return (len(costs) * shares - 1) * spread / (spread + NEGLIGIBLE)


def clipped_gain(log_ratio: jax.Array, advantage: jax.Array, clip: float) -> jax.Array:
    """PPO's objective for each sample. At a ratio of 1 its gradient is advantage · ∇ log π_p, as in Eq. 10."""
    ratio = jnp.exp(jnp.minimum(log_ratio, 20))
    return jnp.minimum(ratio * advantage, ratio.clip(1 - clip, 1 + clip) * advantage)


def surrogate(log_ratio: jax.Array, advantage: jax.Array, clip: float) -> jax.Array:
    """PPO's loss."""
    return -clipped_gain(log_ratio, advantage, clip).mean()


def ppo_loss(net: MLP, _: jax.Array, drawn: Midpoints, clip: float) -> jax.Array:
    """A sub-task is weighted by its deviation. Otherwise the gradients of settled ones drown the rest."""
    mean, log_std = gaussian(net, drawn.features)
    gain = clipped_gain(log_density(mean, log_std, drawn.offsets) - drawn.log_density, drawn.advantage, clip)
    weight = jax.lax.stop_gradient(jnp.exp(log_std.mean(-1)))
    return -(weight * (gain.mean(0) + ENTROPY_BONUS * log_std.sum(-1))).mean()


@dataclass(frozen=True, eq=False)
class GaussianLearner:
    settings: GaussianPlannerSettings
    world: World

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
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[Learner[MLP], Metrics]:
        """Top-down passes. They take no step in the environment, so there can be many."""
        settings = self.settings
        if not settings.updates:
            return state, {}
        tasks = self._tasks(update.tasks, rng)
        made = int(state.moments.count) / (settings.depth * settings.passes)
        first_rate = decay * settings.learning_rate / (1 + made / SETTLING)
        for number, ends in enumerate(tasks):
            rate = np.array(first_rate * min(2 * (1 - number / len(tasks)), 1), np.float32)
            state = self.top_down(state, cost, ends, rate, rng)
        planner = GaussianPlanner(settings, self.world, self.weights(state), cost)
        return state, {"tree_cost": float(layer_cost(cost, grow(planner.choose, tasks[0], settings.depth)).mean())}

    def top_down(
        self, state: Learner[MLP], cost: Cost, ends: np.ndarray, rate: np.ndarray, rng: np.random.Generator
    ) -> Learner[MLP]:
        """Algorithm 1: a PPO step on each layer from the top. Each task goes on with one of its two halves."""
        settings = self.settings
        for below in range(settings.depth)[::-1]:
            planner = GaussianPlanner(settings, self.world, self.weights(state), cost)
            drawn = self.sample(planner, ends, below, rng)
            state, _ = fit(state, rate, ppo_loss, np.arange(settings.passes), drawn, settings.clip)
            halves = grow(planner.choose, ends, 1)
            ends = np.where(rng.random((ends.shape[1], 1)) < 0.5, halves[:2], halves[1:])
        return state

    def sample(self, planner: GaussianPlanner, ends: np.ndarray, below: int, rng: np.random.Generator) -> Midpoints:
        """Midpoints in opposite pairs. Each is judged by the leaves that the planner's means would grow below it."""
        settings, space = self.settings, self.world.space
        features = node_features(settings, space, *ends)
        mean, log_std = gaussian(planner.net, features)
        noise = rng.standard_normal((settings.trees - settings.trees // 2, *mean.shape), np.float32)
        offsets = mean + np.exp(log_std) * np.concatenate([noise, -noise])[: settings.trees]
        halves = np.stack(np.broadcast_arrays(ends[0], midpoint(space, ends[0], ends[1], offsets), ends[1]))

        def leaf_cost(start: np.ndarray, end: np.ndarray) -> np.ndarray:
            length = space.distance(start, end)
            charged = np.nan_to_num(planner.cost(start, end), posinf=BLOCKED)
            return charged / self.world.pace + settings.evenness * length**2

        costs = layer_cost(leaf_cost, grow(planner.choose, halves, below))
        return Midpoints(features, offsets, log_density(mean, log_std, offsets), advantages(costs).astype(np.float32))

    def _tasks(self, batch: Tasks, rng: np.random.Generator) -> np.ndarray:
        """Axes: pass, end, task, pose. A map offers any number of tasks; without one there is only the batch."""
        shape = self.settings.updates, self.settings.batch
        if not self.world.space.context.any() and len(free := self.world.clearance.scatter(TASK_SPACING, rng)):
            start, *goals = free[rng.integers(len(free), size=(1 + SHORT_OF, *shape))].astype(np.float32)
            nearest = self.world.space.distance(start, np.array(goals)).argmin(0) * (rng.random(shape) < SHORT_SHARE)
            return np.stack([start, np.choose(nearest[..., None], goals)], 1)
        ends = np.stack([batch.start, self.world.space.completed(batch.goal, batch.start)])
        return ends[:, rng.integers(len(batch.start), size=shape)].swapaxes(0, 1)
