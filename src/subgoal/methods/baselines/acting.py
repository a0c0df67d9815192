"""The two ways in which a baseline acts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from subgoal.config.parts import DistanceCostSettings, SubtaskSettings
from subgoal.core.plans import Control, Plan, Planner
from subgoal.core.rows import take
from subgoal.core.values import Observation
from subgoal.core.world import World
from subgoal.methods.method import TrainingEnvironment
from subgoal.planning.cost import DistanceCost
from subgoal.planning.straight import StraightPlanner
from subgoal.planning.tree import regrow
from subgoal.policy.actor import AgentControl
from subgoal.policy.policy import Policy

Choose = Callable[[Observation], np.ndarray]
EXACTLY = SubtaskSettings(patience=2**31, arrival=1e-3, replan=False)


@dataclass(eq=False)
class Steering:
    """Keeps no plan. Every few steps it chooses a waypoint from what the robot sees."""

    world: World
    control: Control
    choose: Choose
    every: int
    robots: int
    persist: bool

    def __post_init__(self) -> None:
        self.status = np.full(self.robots, "moving", object)
        self._clock = np.zeros(self.robots, int)
        self._waypoint = np.zeros((self.robots, self.world.space.size), np.float32)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        if (due := active & (self._clock % self.every == 0)).any():
            self._waypoint[due] = self.choose(take(seen, due))
        self._clock += 1
        arrived = self.world.space.distance(seen.pose, seen.goal) <= self.world.tolerance
        self.status[:] = np.where(arrived, "arrived", "moving")
        action = self.control(seen, self._waypoint, np.zeros((self.robots, self.world.actions), np.float32))
        return action if self.persist else np.where(arrived[:, None], 0, action)

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        self._clock[robots] = 0


def steered(
    environment: TrainingEnvironment,
    actor: Control,
    choose: Choose | None = None,
    every: int = 1,
    planner: Planner | None = None,
) -> Policy:
    """An agent that heads for the waypoints that `choose` gives, or else for its goal."""
    config, world, adapter = environment.config, environment.world, environment.adapter
    cost = DistanceCost(DistanceCostSettings(), world)
    control = AgentControl(actor, adapter)

    def steering(robots: int) -> Steering:
        chosen = choose or (lambda seen: world.space.completed(seen.goal, seen.pose))
        return Steering(world, control, chosen, every, robots, config.subtask.persist)

    return Policy(world, adapter, config.subtask, cost, planner or StraightPlanner(world, cost), control, steering)


def sliding(environment: TrainingEnvironment, planner: Planner) -> Policy:
    """A robot that moves along a plan's straight segments exactly, at full speed."""
    world = environment.world

    def control(seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        offset = world.space.offset(seen.pose, waypoint)
        return offset / np.maximum(abs(offset).max(-1, keepdims=True), 1)

    return Policy(world, environment.adapter, EXACTLY, DistanceCost(DistanceCostSettings(), world), planner, control)


def along(world: World, waypoints: np.ndarray) -> Plan:
    """A path that a search has found free, as a plan."""
    if not len(waypoints):
        return Plan.failed("no_route", world.space)
    lengths = world.space.distance(waypoints[:-1], waypoints[1:])
    depths = regrow(lengths, np.full(len(waypoints), np.inf))
    return Plan("ok", waypoints.astype(np.float32), depths, float(world.pace * lengths.sum()))


def to_the_goal(subtask: SubtaskSettings, patience: int) -> SubtaskSettings:
    """For an agent whose one sub-task is the task."""
    return replace(subtask, patience=patience, arrival=1.0, passing=0.0)
