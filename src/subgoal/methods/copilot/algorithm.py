"""CO-PILOT: a planner and an agent that make each other's training data. Every preset runs this."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import equinox as eqx
import jax
import numpy as np

from subgoal.core.plans import Cost, Planner
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, PlannerUpdate, Round, Tasks
from subgoal.errors import InputError
from subgoal.experience.rollout import Robots, no_experience
from subgoal.experience.source import ExperienceSource, PlaceRollouts, Rollouts, with_slots
from subgoal.learning.agents.agent import AgentState, OnLogs
from subgoal.learning.agents.registry import agent_for
from subgoal.learning.cost import CostState, OutcomeCostLearner, Recorder, StepCostLearner
from subgoal.learning.far import BOUT, FarLearner
from subgoal.learning.gaussian import GaussianLearner
from subgoal.learning.landmark import LandmarkLearner
from subgoal.learning.own import OwnCostLearner, OwnPlannerLearner
from subgoal.learning.places.learner import PlaceLearner
from subgoal.methods.copilot.bottom_up import BottomUp
from subgoal.methods.copilot.difficulty import Difficulty
from subgoal.methods.copilot.frontier import Frontier
from subgoal.methods.copilot.journeys import Journeys
from subgoal.methods.copilot.mastery import Mastery
from subgoal.methods.copilot.rearranging import Rearranging
from subgoal.methods.method import Trainer, TrainingEnvironment, logged_steps, updates_on_logs
from subgoal.policy import parts

COST_LEARNERS: dict[str, Any] = {"outcome": OutcomeCostLearner, "steps": StepCostLearner, "distance": Recorder}
PLANNER_LEARNERS: dict[str, Any] = {"landmarks": LandmarkLearner, "gaussian": GaussianLearner}
CURRICULA: dict[str, Any] = {"mastery": Mastery, "bottom-up": BottomUp, "roaming": Frontier, "graded": Difficulty}


class CoPilotState(eqx.Module):
    agent: AgentState
    cost: CostState  # with D_τ, the record of what sub-tasks cost
    planner: Tree
    curriculum: Tree
    robots: Robots
    far: Tree  # the agent's second head, if it has one


def trainer_for(environment: TrainingEnvironment) -> Trainer:
    return Rearranging(environment) if environment.config.things.plan else CoPilot(environment)


class CoPilot:
    def __init__(self, environment: TrainingEnvironment) -> None:
        config = self.config = environment.config
        self.environment = environment
        directed = parts.directed(config)
        rollouts = PlaceRollouts if directed else Rollouts
        self.source: ExperienceSource = rollouts(
            environment.simulator, environment.world, config.subtask, config.round_steps
        )
        world = self.world = self.source.world
        self.agent = agent_for(config.agent, config.subtask, world)
        cost = COST_LEARNERS.get(parts.cost_settings(config).kind, OwnCostLearner)
        planner = PLANNER_LEARNERS.get(config.planner.kind, OwnPlannerLearner)
        curriculum = CURRICULA[config.curriculum.kind]
        if directed:
            planner = partial(PlaceLearner, cost_kind=config.cost.kind, logs_alone=not config.steps)
            curriculum = Journeys
        self.cost = cost(parts.cost_settings(config), world)
        self.planner = planner(config.planner, world)
        self.curriculum = curriculum(config.curriculum, config.subtask, world, self.source.simulator)
        self.far = FarLearner(cast(Any, config.curriculum), world.space) if parts.has_far_head(config) else None

    def init(self, rng: np.random.Generator) -> CoPilotState:
        agent = self.agent.init(rng)
        cost = self.cost.init(rng)
        planner = self.planner.init(rng)
        curriculum, robots = self.curriculum.init(rng)
        return CoPilotState(agent, cost, planner, curriculum, robots, self.far.init(rng) if self.far else ())

    def improve(self, state: CoPilotState, now: Round, rng: np.random.Generator) -> tuple[CoPilotState, int, Metrics]:
        """Algorithm 3: on a batch of tasks, train the planner top-down and then the agent bottom-up.

        An episode of the paper's may span rounds. The curriculum gives its tasks, and α's stage, when one begins.
        """
        if updates := updates_on_logs(self.config, now):
            return self.from_logs(state, now, updates, rng)
        planning: Metrics = {}
        if episode := self.curriculum.begin_round(state.curriculum, state.robots, now.last, rng):
            state, planning = self.top_down(state, episode, now.decay, rng)
        state, steps, acting = self.bottom_up(state, now, rng)
        if now.last and parts.directed(self.config):
            state, planning = self._on_all_steps(state, now.decay, rng)
        due = self.far.due(state.far, state.agent.replay.added, now.last) if self.far else 0
        state, imitating = self.imitate(state, due, rng)
        return state, steps, planning | acting | imitating

    def from_logs(
        self, state: CoPilotState, now: Round, updates: int, rng: np.random.Generator
    ) -> tuple[CoPilotState, int, Metrics]:
        """The logs are the replay. The planner and the far head learn from them once, and the agent in every round."""
        metrics: Metrics = {}
        if not now.number:
            steps = with_slots(logged_steps(self.environment))
            replay = state.agent.replay.add(steps, self.config.agent.replay)
            state = replace(state, agent=replace(state.agent, replay=replay))
            state, metrics = self._on_all_steps(state, 1.0, rng)
        replay = self.source.aligned(state.agent.replay, state.robots, self._planner_of(state))
        logs = OnLogs(updates, self.config.offline.cloning)
        nothing = no_experience(self.world)[0]
        agent, learning = self.agent.improve(replace(state.agent, replay=replay), nothing, now.decay, rng, logs)
        state = replace(state, agent=agent)
        if now.last and self.far:
            state, imitating = self.imitate(state, min(self.config.offline.updates // 2, 3 * BOUT), rng)
            state = replace(state, far=self.far.settled(state.far, replay.added))
            metrics |= imitating
        return state, 0, metrics | learning

    def top_down(
        self, state: CoPilotState, tasks: PlannerUpdate, decay: float, rng: np.random.Generator
    ) -> tuple[CoPilotState, Metrics]:
        """Algorithm 1: fit the time cost to D_τ, and lower the trees' cost by it."""
        recent = self.source.recent(state.agent.replay, state.cost.attempts)
        cost, fitting = self.cost.improve(state.cost, tasks, decay, rng)
        planner, planning = self.planner.improve(state.planner, self._time_cost(cost), tasks, recent, decay, rng)
        return replace(state, cost=cost, planner=planner), fitting | planning

    def bottom_up(self, state: CoPilotState, now: Round, rng: np.random.Generator) -> tuple[CoPilotState, int, Metrics]:
        """Algorithm 2: the agent follows the trees' sub-tasks from the bottom layer up. What they cost goes to D_τ."""
        time_cost = self._time_cost(state.cost)
        planner = self._planner_of(state)
        replay = self.source.aligned(state.agent.replay, state.robots, planner)
        next_sub_task = partial(self.curriculum.direct, state.curriculum, planner, time_cost, rng)
        explorer = self.agent.explorer(state.agent, rng)
        transitions, attempts = self.source.collect(state.robots, next_sub_task, explorer, now.steps, rng)
        agent, metrics = self.agent.improve(replace(state.agent, replay=replay), transitions, now.decay, rng)
        state = replace(state, agent=agent, cost=self.cost.remember(state.cost, attempts))
        steps = len(transitions.pose)
        metrics["contact_rate"] = float(transitions.contact.sum() / max(steps, 1))
        return state, steps, metrics | self.curriculum.metrics(state.curriculum)

    def imitate(self, state: CoPilotState, updates: int, rng: np.random.Generator) -> tuple[CoPilotState, Metrics]:
        """The layers that no robot drives teach the far head. Nothing else in training depends on it."""
        replay = state.agent.replay
        if self.far is None or not updates:
            return state, {}
        ends = self.far.ends(replay.rows.pose[: replay.size], updates, rng)
        if (routes := self.planner.first_leaves(state.planner, self._time_cost(state.cost), *ends)) is None:
            return state, {}
        far, metrics = self.far.improve(state.far, routes, updates, rng)
        return replace(state, far=far), metrics

    def weights(self, state: CoPilotState) -> parts.Weights:
        return parts.Weights(
            self.agent.weights(state.agent),
            self.cost.weights(state.cost),
            self.planner.weights(state.planner),
            self.far.weights(state.far) if self.far else (),
        )

    def with_agent_of(self, state: CoPilotState, restore: Callable[[str, Tree], Tree]) -> CoPilotState:
        """Takes the agent's networks, and not its replay, from a checkpoint."""
        networks = restore("state.agent.networks", state.agent.networks)
        if not eqx.tree_equal(*(jax.tree.map(np.shape, each) for each in (networks, state.agent.networks))):
            raise InputError("the agent of --from does not fit these settings; keep its rays, sectors, view and width")
        if parts.directed(self.config):  # the agent has learned what each slot of a place means
            placing = restore("state.planner.graph.placing", state.planner.graph.placing)
            state = replace(state, planner=replace(state.planner, graph=state.planner.graph._replace(placing=placing)))
        return replace(state, agent=replace(state.agent, networks=networks))

    def _on_all_steps(
        self, state: CoPilotState, decay: float, rng: np.random.Generator
    ) -> tuple[CoPilotState, Metrics]:
        """The last planner update over places. Its graph is all that is known of the ways, so no step is left out."""
        seen = state.robots.seen
        return self.top_down(state, PlannerUpdate(Tasks(seen.pose, seen.goal), 1.0, last=True), decay, rng)

    def _planner_of(self, state: CoPilotState) -> Planner:
        weights = self.planner.weights(state.planner)
        return parts.planner_for(self.config, self.world, weights, self._time_cost(state.cost), "full")

    def _time_cost(self, state: CostState) -> Cost:
        return parts.cost_model(self.config, self.world, self.cost.weights(state))
