"""Cost models: what a sub-task will cost the agent, in steps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.networks import MLP, mlp
from ..core.plans import Cost
from ..core.shapes import Features, Numbers, Poses
from ..core.space import Space, namespace
from ..core.world import World

if TYPE_CHECKING:
    from subgoal.config.parts import DistanceCostSettings, OutcomeCostSettings, OwnCostSettings, StepCostSettings

UNIT = 10.0
"""Networks take and give lengths in tens of steps."""


def outcome_features(space: Space, start: Poses, end: Poses) -> Features:
    offset = space.offset(start, end) / UNIT
    return namespace(start).concatenate(
        [space.waves(start), offset, abs(offset), least_steps(space, start, end)[..., None] / UNIT], -1
    )


def least_steps(space: Space, start: Poses, end: Poses) -> Numbers:
    """No agent is faster: every coordinate at full speed."""
    return abs(space.offset(start, end)).max(-1)


def wall_charge(
    settings: OutcomeCostSettings | DistanceCostSettings | OwnCostSettings, clearance: np.ndarray
) -> np.ndarray:
    return np.where(clearance > 0, settings.squeeze * np.maximum(1 - clearance / settings.margin, 0), np.inf)


@dataclass(frozen=True, eq=False)
class ImpassableWalls:
    """Search takes whatever has a finite cost to be free, and the paper's cost lets a wall be crossed at a price."""

    cost: Cost
    world: World

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        clearance = self.world.clearance(start, end) if clearance is None else clearance
        return np.where(clearance > 0, self.cost(start, end, clearance), np.inf)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.cost.steps(start, end)


@dataclass(frozen=True, eq=False)
class DistanceCost:
    """Distance in place of all that `OutcomeCost` learns."""

    settings: DistanceCostSettings
    world: World

    @staticmethod
    def init(settings: DistanceCostSettings, space: Space, rng: np.random.Generator) -> tuple[()]:
        return ()

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        clearance = self.world.clearance(start, end) if clearance is None else clearance
        return self.world.space.distance(start, end) + wall_charge(self.settings, clearance)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.world.pace * self.world.space.distance(start, end)


@dataclass(frozen=True, eq=False)
class OutcomeCost:
    """The time that a successful attempt takes, plus charges for the risk of failure and for a tight fit.

    The network gives the log-odds of success and the delay beyond `least_steps`.
    """

    settings: OutcomeCostSettings
    world: World
    net: MLP

    @staticmethod
    def init(settings: OutcomeCostSettings, space: Space, rng: np.random.Generator) -> MLP:
        net = mlp(outcome_features(space, space.low, space.low).size, settings.width, 2, rng, output_scale=0.01)
        net.biases[-1][0] = 3.0  # before any attempt, hope for success
        return net

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        clearance = self.world.clearance(start, end) if clearance is None else clearance
        steps, surprise = self._predict(start, end)
        if self.settings.alpha:
            steps = steps + self.settings.alpha * (self.world.space.distance(start, end) - steps)
        return steps + self.settings.failure * surprise + wall_charge(self.settings, clearance)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.world.pace * self._predict(start, end)[0]

    def _predict(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_odds, delay = self.net(outcome_features(self.world.space, start, end)).T
        least = least_steps(self.world.space, start, end)
        return least + np.maximum(UNIT * delay, -self.settings.haste * least), np.logaddexp(0, -log_odds)


def pair_features(space: Space, start: Poses, end: Poses) -> Features:
    return namespace(start).concatenate([space.centred(start), space.centred(end)], -1)


def step_features(settings: StepCostSettings, space: Space, start: Poses, end: Poses) -> Features:
    ends = pair_features(space, start, end)
    if settings.view == "ends":
        return ends
    offset = space.offset(start, end) / UNIT
    xp = namespace(start)
    return xp.concatenate([ends, offset, xp.linalg.norm(offset, axis=-1, keepdims=True)], -1)


class StepCostWeights(NamedTuple):
    net: MLP
    alpha: float


@dataclass(frozen=True, eq=False)
class StepCost:
    """The paper's cost."""

    settings: StepCostSettings
    world: World
    weights: StepCostWeights
    patience: int

    @staticmethod
    def init(settings: StepCostSettings, space: Space, rng: np.random.Generator) -> StepCostWeights:
        inputs = step_features(settings, space, space.low, space.low).size
        return StepCostWeights(mlp(inputs, settings.width, 1, rng), settings.first_alpha)

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        """Eq. 12: c = α·distance + (1 − α)·τ, and a charge for the length in a wall unless a clearance rules it out."""
        settings, alpha = self.settings, self.weights.alpha
        length = self.world.pace * self.world.space.distance(start, end)
        inside = self.world.clearance.overlap(start, end, settings.margin) if clearance is None else clearance <= 0
        return alpha * length + (1 - alpha) * self.steps(start, end) + settings.obstacle * length * inside

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Eq. 11: τ = min(c_φ, τ_max)."""
        features = step_features(self.settings, self.world.space, start, end)
        return np.clip(UNIT * self.weights.net(features)[:, 0], 0, self.patience)
