"""The agent as it acts, π(a | s, g). Needs only NumPy; `learners.sac` trains it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subgoal.config import AgentSettings
from subgoal.networks import MLP, gaussian, mlp
from subgoal.space import AnyArray, namespace
from subgoal.types import Control, Interface, Observation, World


def view(settings: AgentSettings, world: World, pose: AnyArray, senses: AnyArray, waypoint: AnyArray) -> AnyArray:
    """The agent's input. The local and facing views hold no position, so what one corridor teaches serves in all."""
    xp, space = namespace(pose), world.space
    if settings.view == "absolute":
        return xp.concatenate([senses, space.centred(pose), space.centred(waypoint)], -1)
    offset = space.offset(pose, waypoint)
    length = xp.linalg.norm(offset, axis=-1, keepdims=True)
    offset = offset * (3 * settings.horizon / 13 / xp.maximum(length, settings.horizon))
    if settings.view == "facing":  # the first sense is the heading
        cos, sin, x, y = xp.cos(senses[..., :1]), xp.sin(senses[..., :1]), offset[..., :1], offset[..., 1:]
        ahead = xp.concatenate([cos * x + sin * y, cos * y - sin * x], -1)
        return xp.concatenate(
            [senses[..., 1:], ahead, ahead / (xp.linalg.norm(ahead, axis=-1, keepdims=True) + 0.1)], -1
        )
    # Without range readings, position is the only clue to walls. It is kept faint, so that the skill carries over.
    body = space.posture(pose) if settings.view == "local" else 0.3 * space.waves(pose)
    if settings.view == "both":
        body = xp.concatenate([body, 0.3 * space.waves(waypoint)], -1)
    return xp.concatenate([senses, body, offset], -1)


def view_size(settings: AgentSettings, world: World) -> int:
    return view(settings, world, world.space.low, np.zeros(world.senses), world.space.low).size


def act(
    settings: AgentSettings, world: World, net: MLP, seen: Observation, waypoint: AnyArray, noise: AnyArray
) -> AnyArray:
    """Actions between −1 and 1, from standard normal noise."""
    mean, log_std = gaussian(net, view(settings, world, seen.pose, seen.senses, waypoint))
    xp = namespace(mean)
    return xp.tanh(mean + xp.exp(log_std) * noise)


def sampling(actor: Control, world: World, rng: np.random.Generator) -> Callable[[Observation, np.ndarray], np.ndarray]:
    def explore(seen: Observation, waypoint: np.ndarray) -> np.ndarray:
        return np.asarray(actor(seen, waypoint, rng.standard_normal((len(waypoint), world.actions), np.float32)))

    return explore


@dataclass(frozen=True, eq=False)
class Actor:
    settings: AgentSettings
    world: World
    net: MLP

    @staticmethod
    def init(settings: AgentSettings, world: World, rng: np.random.Generator) -> MLP:
        return mlp(view_size(settings, world), settings.width, 2 * world.actions, rng, output_scale=0.1)

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return act(self.settings, self.world, self.net, seen, waypoint, noise)


@dataclass(frozen=True, eq=False)
class AgentControl:
    actor: Actor
    interface: Interface

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.interface.actions(self.actor(seen, waypoint, noise))
