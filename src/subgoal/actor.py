"""The agent as it acts, π(a | s, g). Needs only NumPy; `learners.sac` trains it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subgoal.config import AgentSettings
from subgoal.networks import MLP, gaussian, mlp
from subgoal.types import Interface, Observation, World


def view(
    settings: AgentSettings, world: World, pose: np.ndarray, senses: np.ndarray, waypoint: np.ndarray
) -> np.ndarray:
    """The agent's input. The local and facing views hold no position, so what one corridor teaches serves in all."""
    space = world.space
    if settings.view == "absolute":
        return np.concatenate([senses, space.centred(pose), space.centred(waypoint)], -1)
    offset = space.offset(pose, waypoint)
    length = np.linalg.norm(offset, axis=-1, keepdims=True)
    offset = offset * (3 * settings.horizon / 13 / np.maximum(length, settings.horizon))
    if settings.view == "facing":  # the first sense is the heading
        cos, sin, x, y = np.cos(senses[..., :1]), np.sin(senses[..., :1]), offset[..., :1], offset[..., 1:]
        ahead = np.concatenate([cos * x + sin * y, cos * y - sin * x], -1)
        return np.concatenate(
            [senses[..., 1:], ahead, ahead / (np.linalg.norm(ahead, axis=-1, keepdims=True) + 0.1)], -1
        )
    # Without range readings, position is the only clue to walls. It is kept faint, so that the skill carries over.
    body = space.posture(pose) if settings.view == "local" else 0.3 * space.waves(pose)
    if settings.view == "both":
        body = np.concatenate([body, 0.3 * space.waves(waypoint)], -1)
    return np.concatenate([senses, body, offset], -1)


def view_size(settings: AgentSettings, world: World) -> int:
    return view(settings, world, world.space.low, np.zeros(world.senses), world.space.low).size


@dataclass(frozen=True, eq=False)
class Actor:
    settings: AgentSettings
    world: World
    net: MLP

    @staticmethod
    def init(settings: AgentSettings, world: World, rng: np.random.Generator) -> MLP:
        return mlp(view_size(settings, world), settings.width, 2 * world.actions, rng, output_scale=0.1)

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Actions between −1 and 1, from standard normal noise."""
        mean, log_std = gaussian(self.net, view(self.settings, self.world, seen.pose, seen.senses, waypoint))
        return np.tanh(mean + np.exp(log_std) * noise)

    def sampling(self, rng: np.random.Generator) -> Callable[[Observation, np.ndarray], np.ndarray]:
        size = self.world.actions
        return lambda seen, waypoint: self(seen, waypoint, rng.standard_normal((len(waypoint), size), np.float32))


@dataclass(frozen=True, eq=False)
class AgentControl:
    actor: Actor
    interface: Interface

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.interface.actions(self.actor(seen, waypoint, noise))
