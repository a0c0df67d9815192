"""Hierarchical RL (Hejna et al. 2020): a low-level agent learns to reach offsets, then a high-level one picks them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from subgoal.config.baselines import HRLSettings
from subgoal.config.changes import Changes
from subgoal.core.plans import Control, Mode
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Observation, Round, Step, Tasks
from subgoal.core.world import Simulator, World
from subgoal.experience.episodes import Episodes, RolloutState
from subgoal.experience.rollout import by_episode
from subgoal.learning.agents.agent import AgentState, actor_of
from subgoal.learning.agents.registry import agent_for
from subgoal.methods.baselines.acting import steered, to_the_goal
from subgoal.methods.method import TrainingEnvironment, episodes_in
from subgoal.methods.registry import TO_THE_GOAL
from subgoal.policy.actor import actor_kind
from subgoal.policy.policy import Policy


class HRLState(NamedTuple):
    low: AgentState
    low_crew: RolloutState
    high: AgentState
    high_crew: RolloutState


class HRLWeights(NamedTuple):
    low: Tree
    high: Tree


@dataclass(eq=False)
class Options:
    """The simulator as the high level knows it. An action is an offset, which the low level pursues for some steps."""

    simulator: Simulator
    world: World
    low: Control
    reach: float
    every: int
    left: int
    """Of the simulator's own steps."""

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        world = self.world
        count = len(action)
        waypoint = world.space.confine(seen.pose + self.reach * action * world.space.stride)
        contact = np.zeros(count, bool)
        failed = np.zeros(count, bool)
        penalty = np.zeros(count, np.float32)
        away = world.space.distance(seen.pose, seen.goal) > world.tolerance
        for _ in range(self.every):
            if not len(moving := moving[: self.left]):
                break
            step = self.simulator.step(
                seen, self.low(seen, waypoint, np.zeros((count, world.actions), np.float32)), moving, rng
            )
            seen = step.seen
            self.left = self.left - len(moving)
            contact[moving] |= step.contact[moving]
            failed[moving] |= step.failed[moving]
            penalty[moving] += step.penalty[moving] / self.every
            arrived = away & (world.space.distance(seen.pose, seen.goal) <= world.tolerance)
            moving = moving[~(arrived | self.over(count))[moving]]
        return Step(seen, contact, failed, penalty)

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        return self.simulator.draw(count, rng)

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        return self.simulator.start(tasks, robots)

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self.simulator.reset(robots, rng)

    def over(self, robots: int) -> np.ndarray:
        return self.simulator.over(robots)


class HRL:
    def __init__(self, environment: TrainingEnvironment) -> None:
        assert isinstance(environment.config.baseline, HRLSettings)
        self.environment = environment
        self.settings = environment.config.baseline
        config = environment.config
        world = environment.world
        self.every = round(self.settings.every * world.pace)
        self.low = agent_for(config.agent, replace(config.subtask, passing=0.0), world)
        own: Changes = {"discount": self.settings.discount, "hindsight": self.settings.hindsight}
        own |= {
            "updates_per_step": config.agent.updates_per_step * self.every,
            "contact_reward": config.agent.contact_reward / 5,
        }
        choices = -(-(environment.step_limit or self.settings.episode) // self.every)
        above = replace(world, actions=world.space.size)
        self.high = agent_for(replace(config.agent, **TO_THE_GOAL | own), to_the_goal(config.subtask, choices), above)

    def init(self, rng: np.random.Generator) -> HRLState:
        sizes = self.settings.robots, self.environment.goal_size
        low_crew = self._practice().init(*sizes)
        high_crew = self._journeys(self.environment.simulator).init(*sizes)
        return HRLState(self.low.init(rng), low_crew, self.high.init(rng), high_crew)

    def improve(self, state: HRLState, now: Round, rng: np.random.Generator) -> tuple[HRLState, int, Metrics]:
        """Steps of both stages count."""
        if now.progress < self.settings.low_share and not state.high_crew.robots.episode.any():
            steps = self._practice().run(state.low_crew, self.low.explorer(state.low, rng), now.steps, rng)
            low, metrics = self.low.improve(
                state.low, by_episode(*steps), 1 - 0.9 * now.progress / self.settings.low_share, rng
            )
            return state._replace(low=low), now.steps, metrics
        frozen = actor_of(self.low, self.low.weights(state.low))
        options = Options(
            self.environment.simulator, self.low.world, frozen, self.settings.reach, self.every, now.steps
        )
        high = state.high
        crew = state.high_crew
        explorer = self.high.explorer(state.high, rng)
        while options.left:
            self.high.world.tolerance = self.low.world.tolerance  # its world is a copy, and the simulator corrects ours
            crew, choices = self._journeys(options).whole(crew, explorer, -(-options.left // self.every), rng)
            high, metrics = self.high.improve(high, choices, now.decay, rng)
        return state._replace(high=high, high_crew=crew), now.steps, metrics

    def weights(self, state: HRLState) -> HRLWeights:
        return HRLWeights(self.low.weights(state.low), self.high.weights(state.high))

    def untrained(self, rng: np.random.Generator) -> HRLWeights:
        return HRLWeights(
            *(actor_kind(level.settings).init(level.settings, level.world, rng) for level in (self.low, self.high))
        )

    def policy(self, weights: HRLWeights, mode: Mode) -> Policy:
        space = self.environment.world.space
        high = actor_of(self.high, weights.high)

        def choose(seen: Observation) -> np.ndarray:
            action = high(seen, space.completed(seen.goal, seen.pose), np.zeros_like(seen.pose))
            return space.confine(seen.pose + self.settings.reach * action * space.stride)

        return steered(self.environment, actor_of(self.low, weights.low), choose, self.every)

    def _practice(self) -> Episodes:
        world = self.environment.world

        def aim(seen: Observation, rng: np.random.Generator) -> np.ndarray:
            offset = self.settings.reach * (2 * rng.random(seen.pose.shape, np.float32) - 1)
            return world.space.confine(seen.pose + offset * world.space.stride)

        return episodes_in(self.environment, self.low.subtask, self.settings.episode // 4, aim)

    def _journeys(self, simulator: Simulator) -> Episodes:
        subtask = self.high.subtask
        return Episodes(self.high.world, simulator, subtask, None if self.environment.step_limit else subtask.patience)
