"""The two ways in which a baseline acts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from subgoal.actor import Actor, AgentControl
from subgoal.config import DistanceCostSettings, SubtaskSettings
from subgoal.networks import MLP
from subgoal.planners.cost import DistanceCost
from subgoal.planners.straight import StraightPlanner
from subgoal.planners.tree import regrow
from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.types import Arena, Control, Observation, Plan, Planner, World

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
        self.status, self._clock = np.full(self.robots, "moving", object), 0
        self._waypoint = np.zeros((self.robots, self.world.space.size), np.float32)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        if self._clock % self.every == 0 and active.any():
            self._waypoint[active] = self.choose(take(seen, active))
        self._clock += 1
        arrived = self.world.space.distance(seen.pose, seen.goal) <= self.world.tolerance
        self.status[:] = np.where(arrived, "arrived", "moving")
        action = self.control(seen, self._waypoint, np.zeros((self.robots, self.world.actions), np.float32))
        return action if self.persist else np.where(arrived[:, None], 0, action)


def steered(
    arena: Arena, actor: MLP, choose: Choose | None = None, every: int = 1, planner: Planner | None = None
) -> Policy:
    """An agent that heads for the waypoints that `choose` gives, or else for its goal."""
    config, world, interface = arena.config, arena.world, arena.interface
    cost = DistanceCost(DistanceCostSettings(), world)
    control = AgentControl(Actor(config.agent, world, actor), interface)

    def steering(robots: int) -> Steering:
        chosen = choose or (lambda seen: world.space.completed(seen.goal, seen.pose))
        return Steering(world, control, chosen, every, robots, config.subtask.persist)

    return Policy(world, interface, config.subtask, cost, planner or StraightPlanner(world, cost), control, steering)


def sliding(arena: Arena, planner: Planner) -> Policy:
    """A robot that moves along a plan's straight segments exactly, at full speed."""
    world = arena.world

    def control(seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        offset = world.space.offset(seen.pose, waypoint)
        return offset / np.maximum(abs(offset).max(-1, keepdims=True), 1)

    return Policy(world, arena.interface, EXACTLY, DistanceCost(DistanceCostSettings(), world), planner, control)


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
