"""Fitting the cost models to the agent's attempts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import equinox as eqx
import jax
import numpy as np
import optax

from subgoal.config.parts import DistanceCostSettings, OutcomeCostSettings, StepCostSettings
from subgoal.core.networks import MLP
from subgoal.core.rows import take
from subgoal.core.shapes import Features
from subgoal.core.trees import Tree
from subgoal.core.values import Attempts, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import no_experience
from subgoal.learning.device import placed
from subgoal.learning.optim import fit, learner, on_host
from subgoal.planning.cost import (
    UNIT,
    OutcomeCost,
    StepCost,
    StepCostWeights,
    least_steps,
    outcome_features,
    step_features,
)


class CostState(eqx.Module):
    net: Tree
    attempts: Replay[Attempts]
    stage: float


def outcome_loss(net: MLP, batch: tuple[jax.Array, jax.Array, jax.Array]) -> jax.Array:
    """Every attempt teaches the odds of success; only a successful one teaches the time."""
    features, won, delay = batch
    log_odds, predicted = net(features).T
    return (optax.sigmoid_binary_cross_entropy(log_odds, won) + won * (predicted - delay / UNIT) ** 2).mean()


def step_loss(net: MLP, batch: tuple[jax.Array, jax.Array]) -> jax.Array:
    """The regression behind Eq. 11. By squares, the long sub-tasks would leave no precision for the leaves."""
    features, steps = batch
    return optax.huber_loss(net(features)[:, 0], steps / UNIT, delta=0.1).mean()


@dataclass(frozen=True, eq=False)
class OutcomeCostLearner:
    settings: OutcomeCostSettings
    world: World

    def init(self, rng: np.random.Generator) -> CostState:
        net = OutcomeCost.init(self.settings, self.world.space, rng)
        return CostState(learner(net), Replay(no_experience(self.world)[1], 0), 0.0)

    def weights(self, state: CostState) -> MLP:
        return on_host(state.net.model)

    def remember(self, state: CostState, attempts: Attempts) -> CostState:
        return replace(state, attempts=state.attempts.add(attempts, self.settings.memory))

    def improve(
        self, state: CostState, update: PlannerUpdate, decay: float, rng: np.random.Generator
    ) -> tuple[CostState, Metrics]:
        settings, space = self.settings, self.world.space
        if not state.attempts.size:
            return state, {}
        rows = take(state.attempts.rows, state.attempts.draw((settings.updates, settings.batch), rng))
        # An attempt ends short of its waypoint. Unless that stretch is counted, many short leaves look cheap.
        steps = rows.steps / self.world.pace + least_steps(space, rows.end, rows.waypoint)
        delay = steps - least_steps(space, rows.pose, rows.waypoint)
        batches = self._features(rows.pose, rows.waypoint), rows.won.astype(np.float32), delay
        net, loss = fit(state.net, np.array(decay * settings.learning_rate, np.float32), outcome_loss, batches)
        return replace(state, net=net), {"cost_loss": float(loss)}

    @cached_property
    def _features(self) -> Callable[..., Features]:
        return placed(partial(outcome_features, self.world.space))


@dataclass(frozen=True, eq=False)
class Recorder:
    """For a cost that learns nothing. The planner still wants to know where attempts failed."""

    settings: DistanceCostSettings
    world: World

    def init(self, rng: np.random.Generator) -> CostState:
        return CostState((), Replay(no_experience(self.world)[1], 0), 0.0)

    def weights(self, state: CostState) -> tuple[()]:
        return ()

    def remember(self, state: CostState, attempts: Attempts) -> CostState:
        return replace(state, attempts=state.attempts.add(attempts, OutcomeCostSettings.memory))

    def improve(
        self, state: CostState, update: PlannerUpdate, decay: float, rng: np.random.Generator
    ) -> tuple[CostState, Metrics]:
        return state, {}


@dataclass(frozen=True, eq=False)
class StepCostLearner:
    settings: StepCostSettings
    world: World

    def init(self, rng: np.random.Generator) -> CostState:
        """D_τ starts with random pairs, labelled by their distance."""
        settings, space = self.settings, self.world.space
        start, end = (space.sample(settings.first_pairs, rng) for _ in range(2))
        pairs = Attempts(start, end, end, self.world.pace * space.distance(start, end), *np.ones((2, len(start)), bool))
        attempts = Replay(no_experience(self.world)[1], 0).add(pairs, settings.memory)
        return CostState(learner(StepCost.init(settings, space, rng).net), attempts, 0.0)

    def weights(self, state: CostState) -> StepCostWeights:
        """α falls linearly over the episodes that share a batch of tasks."""
        first, last = self.settings.first_alpha, self.settings.last_alpha
        return StepCostWeights(on_host(state.net.model), first + state.stage * (last - first))

    def remember(self, state: CostState, attempts: Attempts) -> CostState:
        return replace(state, attempts=state.attempts.add(take(attempts, attempts.first), self.settings.memory))

    def improve(
        self, state: CostState, update: PlannerUpdate, decay: float, rng: np.random.Generator
    ) -> tuple[CostState, Metrics]:
        settings = self.settings
        rows = take(state.attempts.rows, state.attempts.draw((settings.updates, settings.batch), rng))
        batches = self._features(rows.pose, rows.waypoint), rows.steps
        net, loss = fit(state.net, np.array(decay * settings.learning_rate, np.float32), step_loss, batches)
        state = CostState(net, state.attempts, update.stage)
        return state, {"cost_loss": float(loss), "alpha": self.weights(state).alpha}

    @cached_property
    def _features(self) -> Callable[..., Features]:
        return placed(partial(step_features, self.settings, self.world.space))
