"""Trains the user's own planners and cost models."""

from dataclasses import dataclass, replace

import numpy as np

from subgoal.config.parts import OutcomeCostSettings, OwnCostSettings, OwnPlannerSettings
from subgoal.core.own import State, checked_state, own_part
from subgoal.core.plans import Cost
from subgoal.core.rows import take
from subgoal.core.values import Attempts, Experience, Metrics, PlannerUpdate
from subgoal.core.world import World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import no_experience
from subgoal.learning.cost import CostState
from subgoal.planning.own import CostModel, SubgoalPlanner


@dataclass(eq=False)
class OwnCostLearner:
    settings: OwnCostSettings
    world: World

    def __post_init__(self) -> None:
        self.part: CostModel = own_part(self.settings.kind, self.settings.options, "cost", self.world)

    def init(self, rng: np.random.Generator) -> CostState:
        state = checked_state(self.settings.kind, self.part.init(rng))
        return CostState(state, Replay(no_experience(self.world)[1], 0), 0.0)

    def weights(self, state: CostState) -> State:
        return state.net

    def remember(self, state: CostState, attempts: Attempts) -> CostState:
        return replace(state, attempts=state.attempts.add(attempts, OutcomeCostSettings.memory))

    def improve(
        self, state: CostState, update: PlannerUpdate, decay: float, rng: np.random.Generator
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

    def __post_init__(self) -> None:
        self.part: SubgoalPlanner = own_part(self.settings.kind, self.settings.options, "plan", self.world)

    def init(self, rng: np.random.Generator) -> State:
        return checked_state(self.settings.kind, self.part.init(rng))

    def weights(self, state: State) -> State:
        return state

    def improve(
        self,
        state: State,
        cost: Cost,
        update: PlannerUpdate,
        experience: Experience,
        decay: float,
        rng: np.random.Generator,
    ) -> tuple[State, Metrics]:
        learned = self.part.learn(dict(state), cost, update.tasks, experience, rng)
        return checked_state(self.settings.kind, learned, state), {}
