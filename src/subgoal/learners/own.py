"""Gives the user's own parts their lessons."""

from dataclasses import dataclass, replace

import numpy as np

from subgoal.config import OutcomeCostSettings, OwnCostSettings, OwnPlannerSettings
from subgoal.learners.cost import CostState
from subgoal.planners.own import CostModel, State, SubgoalPlanner, checked_state, own_part
from subgoal.replay import Replay, take
from subgoal.rollout import no_experience
from subgoal.types import Attempts, Cost, Experience, Lesson, Metrics, World


@dataclass(eq=False)
class OwnCostLearner:
    settings: OwnCostSettings
    world: World

    def __post_init__(self) -> None:
        self.part: CostModel = own_part(self.settings, self.world, "cost")

    def init(self, rng: np.random.Generator) -> CostState:
        state = checked_state(self.settings.kind, self.part.init(rng))
        return CostState(state, Replay(no_experience(self.world)[1], 0), 0.0)

    def weights(self, state: CostState) -> State:
        return state.net

    def remember(self, state: CostState, attempts: Attempts) -> CostState:
        return replace(state, attempts=state.attempts.add(attempts, OutcomeCostSettings.memory))

    def improve(
        self, state: CostState, lesson: Lesson, decay: float, rng: np.random.Generator
    ) -> tuple[CostState, Metrics]:
        if not state.attempts.size:
            return state, {}
        learned = self.part.learn(
            dict(state.net), take(state.attempts.rows, state.attempts.latest(state.attempts.size)), rng
        )
        return replace(state, net=checked_state(self.settings.kind, learned, state.net)), {}


@dataclass(eq=False)
class OwnPlannerLearner:
    settings: OwnPlannerSettings
    world: World
    depths = (1,)

    def __post_init__(self) -> None:
        self.part: SubgoalPlanner = own_part(self.settings, self.world, "plan")

    def init(self, rng: np.random.Generator) -> State:
        return checked_state(self.settings.kind, self.part.init(rng))

    def weights(self, state: State) -> State:
        return state

    def improve(
        self,
        state: State,
        cost: Cost,
        lesson: Lesson,
        experience: Experience,
        depth: int,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[State, Metrics]:
        learned = self.part.learn(dict(state), cost, lesson.tasks, experience, rng)
        return checked_state(self.settings.kind, learned, state), {}
