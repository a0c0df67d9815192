"""SAC (Haarnoja et al. 2018) aimed straight at the goal, and the same with hindsight (Andrychowicz et al. 2017)."""

from typing import NamedTuple

import numpy as np

from subgoal.config.baselines import FlatSettings
from subgoal.core.plans import Mode
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Round
from subgoal.experience.episodes import Episodes, RolloutState
from subgoal.learning.agents.agent import AgentState, actor_of
from subgoal.learning.agents.registry import agent_for
from subgoal.methods.baselines.acting import steered, to_the_goal
from subgoal.methods.method import TrainingEnvironment, episodes_in
from subgoal.policy.actor import actor_kind
from subgoal.policy.policy import Policy

TURN = 800


class FlatState(NamedTuple):
    agent: AgentState
    crew: RolloutState


class Flat:
    def __init__(self, environment: TrainingEnvironment) -> None:
        assert isinstance(environment.config.baseline, FlatSettings)
        self.environment, self.settings = environment, environment.config.baseline
        self.subtask = to_the_goal(environment.config.subtask, environment.step_limit or self.settings.episode)
        self.agent = agent_for(environment.config.agent, self.subtask, environment.world)

    @property
    def episodes(self) -> Episodes:
        return episodes_in(self.environment, self.subtask, self.settings.episode)

    def init(self, rng: np.random.Generator) -> FlatState:
        return FlatState(self.agent.init(rng), self.episodes.init(self.settings.robots, self.environment.goal_size))

    def improve(self, state: FlatState, now: Round, rng: np.random.Generator) -> tuple[FlatState, int, Metrics]:
        """Takes turns at acting and learning within a round, so that the agent acts on what it has just learned."""
        agent, crew = state
        metrics = Metrics()
        for first in range(0, now.steps, TURN):
            explorer = self.agent.explorer(agent, rng)
            crew, transitions = self.episodes.whole(crew, explorer, min(TURN, now.steps - first), rng)
            agent, latest = self.agent.improve(agent, transitions, now.decay, rng)
            metrics |= latest
        return FlatState(agent, crew), now.steps, metrics

    def weights(self, state: FlatState) -> Tree:
        return self.agent.weights(state.agent)

    def untrained(self, rng: np.random.Generator) -> Tree:
        return actor_kind(self.agent.settings).init(self.agent.settings, self.agent.world, rng)

    def policy(self, weights: Tree, mode: Mode) -> Policy:
        return steered(self.environment, actor_of(self.agent, weights))
