"""CO-PILOT: a planner and an agent that make each other's training data. Both presets run this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import equinox as eqx
import jax
import numpy as np

from subgoal import parts
from subgoal.errors import InputError
from subgoal.learners.cost import CostState, OutcomeCostLearner, Recorder, StepCostLearner
from subgoal.learners.gaussian import GaussianLearner
from subgoal.learners.landmark import LandmarkLearner
from subgoal.learners.own import OwnCostLearner, OwnPlannerLearner
from subgoal.learners.sac import SAC, AgentState
from subgoal.methods.bottom_up import BottomUp
from subgoal.methods.graded import Graded
from subgoal.methods.mastery import Mastery
from subgoal.methods.roaming import Roaming
from subgoal.replay import take
from subgoal.rollout import Robots, collect
from subgoal.types import Arena, Cost, Experience, Lesson, Metrics, Round

COST_LEARNERS: dict[str, Any] = {"outcome": OutcomeCostLearner, "steps": StepCostLearner, "distance": Recorder}
PLANNER_LEARNERS: dict[str, Any] = {"landmarks": LandmarkLearner, "gaussian": GaussianLearner}
CURRICULA: dict[str, Any] = {"mastery": Mastery, "bottom-up": BottomUp, "roaming": Roaming, "graded": Graded}
REMEMBERED_STEPS = 150_000


class CoPilotState(eqx.Module):
    agent: AgentState
    cost: CostState
    planner: Any
    curriculum: Any
    robots: Robots


@dataclass(eq=False)
class CoPilot:
    arena: Arena

    def __post_init__(self) -> None:
        config, world = self.arena.config, self.arena.world
        self.config, self.world, self.simulator = config, world, self.arena.simulator
        self.agent = SAC(config.agent, config.subtask, world)
        self.cost = COST_LEARNERS.get(config.cost.kind, OwnCostLearner)(config.cost, world)
        self.planner = PLANNER_LEARNERS.get(config.planner.kind, OwnPlannerLearner)(config.planner, world)
        self.curriculum = CURRICULA[config.curriculum.kind](config.curriculum, config.subtask, world, self.simulator)

    def init(self, rng: np.random.Generator) -> CoPilotState:
        return CoPilotState(
            self.agent.init(rng), self.cost.init(rng), self.planner.init(rng), *self.curriculum.init(rng)
        )

    def improve(self, state: CoPilotState, now: Round, rng: np.random.Generator) -> tuple[CoPilotState, int, Metrics]:
        """Algorithm 3, cut into rounds. Also returns the steps taken."""
        lesson = self.curriculum.begin_round(state.curriculum, state.robots, now.last, rng)
        state, planning = self.top_down(state, lesson, now, rng) if lesson else (state, {})
        state, steps, acting = self.bottom_up(state, now, rng)
        return state, steps, planning | acting

    def top_down(
        self, state: CoPilotState, lesson: Lesson, now: Round, rng: np.random.Generator
    ) -> tuple[CoPilotState, Metrics]:
        """Algorithm 1: the cost model learns from the agent's attempts, and the planner from the cost model."""
        cost, planner, recent = state.cost, state.planner, self._recent(state)
        for depth in self.planner.depths:
            cost, fitting = self.cost.improve(cost, lesson, now.decay, rng)
            planner, planning = self.planner.improve(planner, self._price(cost), lesson, recent, depth, now.decay, rng)
        return replace(state, cost=cost, planner=planner), fitting | planning

    def bottom_up(self, state: CoPilotState, now: Round, rng: np.random.Generator) -> tuple[CoPilotState, int, Metrics]:
        """Algorithm 2: the agent follows the layers of the planner's trees, short sub-tasks first."""
        config, world, cost = self.config, self.world, self._price(state.cost)
        planner = parts.planner_for(config, world, self.planner.weights(state.planner), cost, "full", rng)
        direct = partial(self.curriculum.direct, state.curriculum, planner, cost, rng)
        actor = self.agent.explorer(state.agent, rng)
        transitions, attempts = collect(
            self.simulator, world, config.subtask, state.robots, direct, actor, now.steps, rng
        )
        agent, metrics = self.agent.improve(state.agent, transitions, now.decay, rng)
        state = replace(state, agent=agent, cost=self.cost.remember(state.cost, attempts))
        metrics |= {
            "contact_rate": float(transitions.contact.sum() / max(len(transitions.pose), 1))
        } | self.curriculum.metrics(state.curriculum)
        return state, len(transitions.pose), metrics

    def weights(self, state: CoPilotState) -> parts.Weights:
        return parts.Weights(
            self.agent.weights(state.agent), self.cost.weights(state.cost), self.planner.weights(state.planner)
        )

    def with_agent_of(self, state: CoPilotState, restore: Callable[[str, Any], Any]) -> CoPilotState:
        """Takes the agent's networks, and not its replay, from a checkpoint."""
        networks = restore("state.agent.networks", state.agent.networks)
        if not eqx.tree_equal(*(jax.tree.map(np.shape, each) for each in (networks, state.agent.networks))):
            raise InputError("the agent of --from does not fit these settings; keep its rays, sectors, view and width")
        return replace(state, agent=replace(state.agent, networks=networks))

    def _recent(self, state: CoPilotState) -> Experience:
        attempts, replay = state.cost.attempts, state.agent.replay
        steps = replay.latest(REMEMBERED_STEPS)
        latest = take(attempts.rows, attempts.latest(4 * self.config.round_steps))
        return Experience(latest, replay.rows.pose[steps], replay.rows.later[steps])

    def _price(self, state: CostState) -> Cost:
        return parts.cost_model(self.config, self.world, self.cost.weights(state))
