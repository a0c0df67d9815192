"""The protocol for a method of the user's own, and what fits one into the loop."""

from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config.baselines import OwnMethodSettings
from subgoal.core.own import State, checked_actions, checked_tree, own_part
from subgoal.core.plans import Mode
from subgoal.core.values import Metrics, Observation, Round, Transitions
from subgoal.experience.episodes import Episodes, RolloutState
from subgoal.experience.rollout import by_episode
from subgoal.methods.baselines.acting import steered, to_the_goal
from subgoal.methods.method import TrainingEnvironment, episodes_in
from subgoal.policy.actor import sampling
from subgoal.policy.policy import Policy


class Method(Protocol):
    """A method of your own. It is made as `Name(world, **options)`. We take its steps, and count them."""

    def init(self, rng: np.random.Generator) -> State:
        """The first state. Its values may be trees of arrays, such as an optimiser's."""

    def learn(self, state: State, steps: Transitions, rng: np.random.Generator) -> State:
        """Once a round, with that round's steps. Their `waypoint` is the task's goal."""

    def act(self, state: State, seen: Observation, noise: np.ndarray) -> ArrayLike:
        """Actions between −1 and 1 for a batch. The noise is standard normal in training, and zero in tests."""


class OwnMethodState(NamedTuple):
    own: State
    crew: RolloutState


class OwnMethod:
    def __init__(self, environment: TrainingEnvironment) -> None:
        config = environment.config
        assert isinstance(config.baseline, OwnMethodSettings)
        self.environment = environment
        self.name = config.method
        self.settings = config.baseline
        self.subtask = to_the_goal(config.subtask, environment.step_limit or self.settings.episode)
        self.part: Method = own_part(self.name, self.settings.options, "act", environment.world)

    @property
    def episodes(self) -> Episodes:
        return episodes_in(self.environment, self.subtask, self.settings.episode)

    def init(self, rng: np.random.Generator) -> OwnMethodState:
        return OwnMethodState(self.untrained(rng), self.episodes.init(self.settings.robots, self.environment.goal_size))

    def improve(
        self, state: OwnMethodState, now: Round, rng: np.random.Generator
    ) -> tuple[OwnMethodState, int, Metrics]:
        explorer = sampling(partial(self._act, state.own), self.environment.world, rng)
        steps = by_episode(*self.episodes.run(state.crew, explorer, now.steps, rng))
        learned = checked_tree(self.name, self.part.learn(dict(state.own), steps, rng), state.own)
        return state._replace(own=learned), len(steps.pose), {}

    def weights(self, state: OwnMethodState) -> State:
        return state.own

    def untrained(self, rng: np.random.Generator) -> State:
        return checked_tree(self.name, self.part.init(rng))

    def policy(self, weights: State, mode: Mode) -> Policy:
        return steered(self.environment, partial(self._act, weights))

    def _act(self, state: State, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return checked_actions(self.name, self.part.act(state, seen, noise), noise)
