"""Trains the user's own agent, on the same replay, hindsight and rewards as ours."""

import numpy as np

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.own import State, checked_tree
from subgoal.core.values import Metrics, Transitions
from subgoal.core.world import World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import Explorer, no_experience
from subgoal.learning.agents.agent import UPDATES_PER_CALL, AgentState, OnLogs, Sampler
from subgoal.learning.batches import Batch
from subgoal.learning.optim import on_host
from subgoal.policy.actor import OwnActor, sampling


class OwnAgentLearner:
    def __init__(self, settings: AgentSettings, subtask: SubtaskSettings, world: World) -> None:
        self.settings, self.subtask, self.world = settings, subtask, world
        self.part = OwnActor.made(settings, world)
        self.sampler = Sampler(settings, subtask, world)

    def init(self, rng: np.random.Generator) -> AgentState:
        return AgentState(OwnActor.init(self.settings, self.world, rng), Replay(no_experience(self.world)[0], 0), 0)

    def explorer(self, state: AgentState, rng: np.random.Generator) -> Explorer:
        return sampling(OwnActor(self.settings, self.world, self.weights(state)), self.world, rng)

    def improve(
        self,
        state: AgentState,
        transitions: Transitions,
        decay: float,
        rng: np.random.Generator,
        logs: OnLogs | None = None,
    ) -> tuple[AgentState, Metrics]:
        def learn(known: State, batches: Batch) -> State:
            return checked_tree(self.settings.kind, self.part.learn(dict(known), batches, decay), known)

        return self.sampler.train(state, transitions, (2 * UPDATES_PER_CALL,), learn, rng, logs), {}

    def weights(self, state: AgentState) -> State:
        return on_host(state.networks)
