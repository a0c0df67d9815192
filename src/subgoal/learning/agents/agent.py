"""What every agent offers, and what they share: a replay, and batches drawn from it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import equinox as eqx
import numpy as np

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.plans import Control
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Transitions
from subgoal.core.world import World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import Explorer
from subgoal.learning.batches import Batch, Draws, arrival_radius, assemble
from subgoal.learning.device import Mirror, placed
from subgoal.policy.actor import actor_kind

UPDATES_PER_CALL = 25
"""Of the actor, in one compiled call."""


class AgentState(eqx.Module):
    networks: Tree
    replay: Replay[Transitions]
    updates: int


class OnLogs(NamedTuple):
    """A bout of learning from logs, in place of the updates that new steps would earn."""

    updates: int
    cloning: float
    borrowed: int = 0
    """How many of a batch's last rows get a waypoint that the robot never went to."""


class AgentLearner(Protocol):
    """Trains an agent. `policy.actor` acts with its weights."""

    settings: AgentSettings
    subtask: SubtaskSettings
    world: World

    def init(self, rng: np.random.Generator) -> AgentState: ...

    def explorer(self, state: AgentState, rng: np.random.Generator) -> Explorer: ...

    def improve(
        self,
        state: AgentState,
        transitions: Transitions,
        decay: float,
        rng: np.random.Generator,
        logs: OnLogs | None = None,
    ) -> tuple[AgentState, Metrics]: ...

    def weights(self, state: AgentState) -> Tree: ...


class Sampler:
    def __init__(self, settings: AgentSettings, subtask: SubtaskSettings, world: World) -> None:
        self.settings, self.subtask, self.world = settings, subtask, world
        self._assemble = placed(partial(assemble, settings, world))
        self._mirror = Mirror[Transitions]()

    def train(
        self,
        state: AgentState,
        transitions: Transitions,
        shape: tuple[int, ...],
        learn: Callable[[Tree, Batch], Tree],
        rng: np.random.Generator,
        logs: OnLogs | None = None,
    ) -> AgentState:
        """Stores the steps, and makes the updates that are due, in calls whose batches are laid out in `shape`."""
        replay = state.replay.add(transitions, self.settings.replay)
        earned = int(replay.added * self.settings.updates_per_step)
        calls = -(-logs.updates // math.prod(shape)) if logs else (earned - state.updates) // math.prod(shape)
        networks = state.networks
        for _ in range(calls):
            networks = learn(networks, self.batches(replay, (*shape, self.settings.batch), rng, logs))
        return AgentState(networks, replay, earned if logs else state.updates + calls * math.prod(shape))

    def batches(
        self, replay: Replay[Transitions], shape: tuple[int, ...], rng: np.random.Generator, logs: OnLogs | None = None
    ) -> Batch:
        """Logs say what a robot did and not what it aimed at, so all of their waypoints are taken in hindsight."""
        draws = Draws.of(replay, shape, 1.0 if logs else self.settings.hindsight, self.subtask.patience, rng)
        if logs and logs.borrowed:
            draws = draws._replace(borrowed=np.arange(shape[-1])[:, None] >= shape[-1] - logs.borrowed)
        if self.settings.symmetric and self.settings.view == "local" and self.world.symmetries:
            draws = draws._replace(symmetry=rng.integers(len(self.world.symmetries.axes), size=shape))
        batch = self._assemble(self._mirror(replay), draws, arrival_radius(self.settings, self.subtask, self.world))
        return batch._replace(cloning=np.full(shape, logs.cloning, np.float32)) if logs else batch


def actor_of(agent: AgentLearner, weights: Tree) -> Control:
    return actor_kind(agent.settings)(agent.settings, agent.world, weights)
