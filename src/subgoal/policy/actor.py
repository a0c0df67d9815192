"""The agent as it acts, π(a | s, g). Needs only NumPy; `learning.agents` trains it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..core.networks import MLP, gaussian, mlp
from ..core.own import State, checked_actions, checked_tree, own_part
from ..core.plans import Control
from ..core.shapes import Actions, Features, Poses, Senses
from ..core.space import namespace
from ..core.values import Observation
from ..core.world import Adapter, World

if TYPE_CHECKING:
    from subgoal.config.parts import AgentSettings

GUMBEL_SPREAD = 1.28


def view(settings: AgentSettings, world: World, pose: Poses, senses: Senses, waypoint: Poses) -> Features:
    """The agent's input. The local and facing views hold no position, so what one corridor teaches serves in all."""
    xp = namespace(pose)
    space = world.space
    if settings.view == "absolute":
        return xp.concatenate([senses, space.centred(pose), space.centred(waypoint)], -1)
    offset = space.offset(pose, waypoint)
    length = xp.linalg.norm(offset, axis=-1, keepdims=True)
    offset = offset * (3 * settings.horizon / 13 / xp.maximum(length, settings.horizon))
    if settings.view == "facing":  # the first sense is the heading
        cos = xp.cos(senses[..., :1])
        sin = xp.sin(senses[..., :1])
        x = offset[..., :1]
        y = offset[..., 1:]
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


def act(settings: AgentSettings, world: World, net: MLP, seen: Observation, waypoint: Poses, noise: Actions) -> Actions:
    """Actions between −1 and 1, from standard normal noise."""
    mean, log_std = gaussian(net, view(settings, world, seen.pose, seen.senses, waypoint))
    xp = namespace(mean)
    if world.choices:  # the means are log-odds, and noise of a Gumbel's spread picks options at about those odds
        scores = mean + GUMBEL_SPREAD * noise
        return scores / xp.sqrt(1 + scores * scores)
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


class Agent(Protocol):
    """An agent of your own. It is made as `Name(inputs, actions, settings, **options)`.

    `inputs` and `actions` are sizes, and `settings` are the run's `agent` settings.
    """

    def init(self, rng: np.random.Generator) -> State:
        """The first state. Its values may be trees of arrays, such as an optimiser's."""

    def learn(self, state: State, batches: Any, decay: float) -> State:
        """An update for each batch along the first axis. `decay` is the factor on the learning rate."""

    def act(self, state: State, features: np.ndarray, noise: np.ndarray) -> ArrayLike:
        """Actions between −1 and 1. The noise is standard normal in training, and mostly zero in tests."""


@dataclass(eq=False)
class OwnActor:
    settings: AgentSettings
    world: World
    state: State

    def __post_init__(self) -> None:
        self.part = self.made(self.settings, self.world)

    @staticmethod
    def made(settings: AgentSettings, world: World) -> Agent:
        return own_part(settings.kind, settings.options, "act", view_size(settings, world), world.actions, settings)

    @classmethod
    def init(cls, settings: AgentSettings, world: World, rng: np.random.Generator) -> State:
        return checked_tree(settings.kind, cls.made(settings, world).init(rng))

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        features = view(self.settings, self.world, seen.pose, seen.senses, waypoint)
        return checked_actions(self.settings.kind, self.part.act(self.state, features, noise), noise)


def actor_kind(settings: AgentSettings) -> type[Actor] | type[OwnActor]:
    return OwnActor if ":" in settings.kind else Actor


@dataclass(frozen=True, eq=False)
class AgentControl:
    actor: Control
    adapter: Adapter

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.adapter.actions(self.actor(seen, waypoint, noise))
