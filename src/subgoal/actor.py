"""The agent as it acts, π(a | s, g). Needs only NumPy; `learners.sac` trains it."""

from dataclasses import dataclass

import numpy as np

from subgoal.config import AgentSettings
from subgoal.networks import MLP, gaussian, mlp
from subgoal.types import Observation, World


def view(
    settings: AgentSettings, world: World, pose: np.ndarray, senses: np.ndarray, waypoint: np.ndarray
) -> np.ndarray:
    """The agent's input. The local view holds no position, so what is learned in one corridor serves in all."""
    space = world.space
    if settings.view == "absolute":
        return np.concatenate([senses, space.centred(pose), space.centred(waypoint)], -1)
    offset = space.offset(pose, waypoint)
    offset *= 3 * settings.horizon / 13 / np.maximum(np.linalg.norm(offset, axis=-1, keepdims=True), settings.horizon)
    # Without range readings, position is the only clue to walls. It is kept faint, so that the skill carries over.
    body = space.posture(pose) if settings.view == "local" else 0.3 * space.waves(pose)
    return np.concatenate([senses, body, offset], -1)


def view_size(settings: AgentSettings, world: World) -> int:
    return view(settings, world, world.space.low, np.zeros(world.senses), world.space.low).size


@dataclass(frozen=True, eq=False)
class Actor:
    settings: AgentSettings
    world: World
    net: MLP
    rng: np.random.Generator | None = None
    """Samples the actions. Without it they are the likeliest."""

    @staticmethod
    def init(settings: AgentSettings, world: World, rng: np.random.Generator) -> MLP:
        return mlp(view_size(settings, world), settings.width, 2 * world.actions, rng, output_scale=0.1)

    def __call__(self, seen: Observation, waypoint: np.ndarray) -> np.ndarray:
        mean, log_std = gaussian(self.net, view(self.settings, self.world, seen.pose, seen.senses, waypoint))
        if self.rng is not None:
            mean += np.exp(log_std) * self.rng.standard_normal(mean.shape, np.float32)
        return np.tanh(mean)
