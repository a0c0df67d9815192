"""SAC (Haarnoja et al. 2018) aimed straight at the goal, and the same with hindsight (Andrychowicz et al. 2017)."""

from typing import NamedTuple

import numpy as np

from subgoal.actor import Actor
from subgoal.baselines.acting import steered, to_the_goal
from subgoal.baselines.episodes import Crew, Episodes
from subgoal.config import FlatSettings
from subgoal.learners.sac import SAC, AgentState
from subgoal.networks import MLP
from subgoal.policy import Policy
from subgoal.types import Arena, Metrics, Round

TURN = 800


class FlatState(NamedTuple):
    agent: AgentState
    crew: Crew


class Flat:
    def __init__(self, arena: Arena) -> None:
        assert isinstance(arena.config.baseline, FlatSettings)
        self.arena, self.settings = arena, arena.config.baseline
        self.subtask = to_the_goal(arena.config.subtask, arena.step_limit or self.settings.episode)
        self.agent = SAC(arena.config.agent, self.subtask, arena.world)

    @property
    def episodes(self) -> Episodes:
        return Episodes.of(self.arena, self.subtask, self.settings.episode)

    def init(self, rng: np.random.Generator) -> FlatState:
        return FlatState(self.agent.init(rng), self.episodes.init(self.settings.robots, self.arena.goal_size))

    def improve(self, state: FlatState, now: Round, rng: np.random.Generator) -> tuple[FlatState, int, Metrics]:
        """Takes turns at acting and learning within a round, so that the agent acts on what it has just learned."""
        (agent, crew), metrics = state, Metrics()
        for first in range(0, now.steps, TURN):
            explorer = self.agent.explorer(agent, rng)
            crew, transitions = self.episodes.whole(crew, explorer, min(TURN, now.steps - first), rng)
            agent, latest = self.agent.improve(agent, transitions, now.decay, rng)
            metrics |= latest
        return FlatState(agent, crew), now.steps, metrics

    def weights(self, state: FlatState) -> MLP:
        return self.agent.weights(state.agent)

    def untrained(self, rng: np.random.Generator) -> MLP:
        return Actor.init(self.arena.config.agent, self.arena.world, rng)

    def policy(self, weights: MLP) -> Policy:
        return steered(self.arena, weights)
