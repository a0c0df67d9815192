"""The far head imitates the trees: for a sub-task of any layer, it learns to act as for its first leaf."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
import optax

from subgoal.config.parts import FrontierSettings, MasterySettings
from subgoal.core.networks import MLP
from subgoal.core.shapes import Features, Flags, Poses
from subgoal.core.space import Space
from subgoal.core.values import FirstLeaves, Metrics
from subgoal.learning.optim import Learner, fit, learner, on_host
from subgoal.planning.places.cells import keys_of
from subgoal.policy.far import far_features, far_head

BOUT = 2000
"""Updates on one sample of routes."""
STARTS, GOALS = 4096, 512
MOST_POSES = 250_000
"""That those are drawn from."""
BATCH = 256
PER_CALL = 50
LEARNING_RATE = 4e-3
NEAR_SHARE = 0.3
"""Of the goals in a batch, those that are the nearest of several."""


class FarState(NamedTuple):
    net: Learner[MLP]
    updates: int


class Imitation(NamedTuple):
    features: Features
    single: Flags  # the goal is one leaf away
    way: Poses  # to the first waypoint, of length 1


def imitation_loss(net: MLP, batch: Imitation) -> jax.Array:
    """A miss counts by its length and not its square, so that the head takes one of two ways and not their mean."""
    output = net(batch.features)
    miss = (((output[:, 1:] - batch.way) ** 2).sum(-1) + 0.01) ** 0.5
    return (miss + 0.3 * optax.sigmoid_binary_cross_entropy(output[:, 0], batch.single)).mean()


@dataclass(frozen=True, eq=False)
class FarLearner:
    settings: MasterySettings | FrontierSettings
    space: Space

    def init(self, rng: np.random.Generator) -> FarState:
        return FarState(learner(far_head(self.space, rng)), 0)

    def weights(self, state: FarState) -> MLP:
        return on_host(state.net.model)

    def due(self, state: FarState, steps: int, last: bool) -> int:
        """The updates to make now. The last bout, on the best routes, is the longest.

        A run that has not earned a whole bout has none.
        """
        earned = int(steps * self.settings.imitation)
        owed = earned - state.updates
        return owed * (earned >= BOUT) if last else BOUT * (owed >= 2 * BOUT)

    def settled(self, state: FarState, steps: int) -> FarState:
        """With nothing due for so many steps."""
        return state._replace(updates=int(steps * self.settings.imitation))

    def ends(self, poses: np.ndarray, updates: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Starts and goals, from where robots have been. Crowded places count for no more than others."""
        poses = poses[:: len(poses) // MOST_POSES + 1]
        cells = np.unique(keys_of(self.space.lattice(poses) // 2), return_inverse=True)[1]
        odds = 1 / np.bincount(cells)[cells]
        share = min(max(updates / BOUT, 0.1), 1)
        starts, goals = (rng.choice(poses, round(share * most), p=odds / odds.sum()) for most in (STARTS, GOALS))
        return starts, goals

    def improve(
        self, state: FarState, routes: FirstLeaves, updates: int, rng: np.random.Generator
    ) -> tuple[FarState, Metrics]:
        open_layers = routes.single | (routes.leaves <= 2 ** (self.settings.levels - 1)) & (self.settings.levels > 1)
        tasks = np.argwhere(open_layers)
        calls = -(-updates // PER_CALL)
        if not len(tasks):
            return state._replace(updates=state.updates + updates), {}
        net = state.net
        for call in range(calls):
            rate = np.array(LEARNING_RATE * min(2 * (1 - call / calls), 1), np.float32)
            net, loss = fit(net, rate, imitation_loss, self._batches(routes, tasks, rng))
        return FarState(net, state.updates + updates), {"imitation_loss": float(loss)}

    def _batches(self, routes: FirstLeaves, tasks: np.ndarray, rng: np.random.Generator) -> Imitation:
        """Most pairs lie far apart, so some are the nearest of several."""
        tried = tasks[rng.integers(len(tasks), size=(PER_CALL, BATCH, 8))]
        nearest = routes.leaves[tried[..., 0], tried[..., 1]].argmin(-1) * (rng.random((PER_CALL, BATCH)) < NEAR_SHARE)
        start, goal = np.moveaxis(np.take_along_axis(tried, nearest[..., None, None], 2)[:, :, 0], -1, 0)
        pose, single = routes.starts[start], routes.single[start, goal]
        aim = self.space.completed(routes.goals[goal], pose)
        way = self.space.offset(pose, np.where(single[..., None], aim, routes.nodes[routes.first[start, goal]]))
        way /= np.linalg.norm(way, axis=-1, keepdims=True) + 0.5
        return Imitation(far_features(self.space, pose, aim), single.astype(np.float32), way.astype(np.float32))
