"""Translates an environment's values by what was measured of it. A policy needs this and no simulator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...core.plans import Controller
from ...core.space import Space, numbers, rows_of
from ...core.values import Observation, Tasks
from ...core.world import CollisionQuery, NoMap, World
from ..surroundings import Arrays, Manifest, Surroundings

if TYPE_CHECKING:
    from subgoal.envs.gym.measures import Measures

WIDEST_SENSE = 5.0


def scaled(action: np.ndarray, low: np.ndarray, high: np.ndarray, share: float) -> np.ndarray:
    """The environment's action for one between −1 and 1. A share shrinks the range towards its middle."""
    return np.clip((low + high) / 2 + share * action * (high - low) / 2, low, high)


def best_options(scores: np.ndarray, sizes: Sequence[int], firsts: Sequence[int]) -> np.ndarray:
    """The option with the highest score, in each discrete choice."""
    return np.stack([part.argmax(-1) for part in np.split(scores, np.cumsum(sizes)[:-1], -1)], -1) + firsts


@dataclass(eq=False)
class GymAdapter:
    measures: Measures

    def __post_init__(self) -> None:
        given = self.measures
        low = np.array(self.measures.context_low, np.float32)
        half = np.array(given.extent, np.float32) / 2
        wraps = np.array(given.wraps)
        names = tuple(f"goal[{number}]" for number in given.kept)
        self._goals = Space(names, -half, half, wraps, np.array(given.step, np.float32), ~wraps, bounded=False)
        self.space = self._goals.with_context([f"context[{n}]" for n in range(len(low))], low, given.context_high)
        self._ignored = np.setdiff1d(np.arange(given.goal_size), given.kept)
        self._centre = np.array(given.sense_centre)
        self._scale = np.array(given.sense_scale)
        self._bounds = np.array(given.action_low), np.array(given.action_high)
        self._observed = len(self._centre) - len(self._ignored)

    def world(self, query: CollisionQuery) -> World:
        given = self.measures
        sizes = len(given.sense_scale), len(given.action_low)
        world = World(self.space, *sizes, given.tolerance, query, given.pace, choices=tuple(given.choices))
        if start := getattr(given, "usual_start", None):  # an export has it only in its graph
            world.usual_start = self.encode(np.array(start), *np.zeros((2, given.goal_size))).senses
        return world

    def encode(self, observation: np.ndarray, achieved: np.ndarray, desired: np.ndarray) -> Observation:
        observed = observation[..., : self._observed]
        context = observation[..., self._observed :].astype(np.float32)
        senses = (np.concatenate([observed, achieved[..., self._ignored]], -1) - self._centre) / self._scale
        senses = senses.clip(-WIDEST_SENSE, WIDEST_SENSE).astype(np.float32)
        pose = self.pose(achieved)
        goal = self.pose(desired, self.measures.aim)
        return Observation(np.concatenate([pose, context], -1), senses, np.concatenate([goal, context], -1))

    def pose(self, goals: np.ndarray, shift: ArrayLike = 0.0) -> np.ndarray:
        return self._goals.confine(goals[..., self.measures.kept] - self.measures.origin + shift).astype(np.float32)

    def start_of(self, observation: np.ndarray, achieved: np.ndarray) -> np.ndarray:
        """What a user gives as a start: the achieved goal, and then any context."""
        return np.concatenate([achieved, observation[..., self._observed :]], -1)

    def actions(self, actions: np.ndarray) -> np.ndarray:
        return scaled(actions, *self._bounds, self.measures.action_share)

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        goal_size = self.measures.goal_size
        sizes = {"observation": self._observed, "achieved_goal": goal_size, "desired_goal": goal_size}
        observed, achieved, desired = (rows_of(key, observations[key], size) for key, size in sizes.items())
        if context := len(self.measures.context_low):
            observed = np.concatenate([observed, rows_of("context", observations["context"], context)], 1)
        return observed, achieved, desired

    def command(self, action: np.ndarray) -> np.ndarray:
        given = self.measures
        action = (
            best_options(action, given.choices, given.first_choices) if given.choices else action.clip(*self._bounds)
        )
        return action.astype(given.action_type).reshape(len(action), *given.action_shape)

    def controller(self, follower: Controller) -> Controller:
        return follower

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        size = self.measures.goal_size
        context = len(self.measures.context_low)
        given = numbers("start, with its context after it," if context else "start", start, size + context)
        observed = np.append(np.zeros(self._observed), given[size:])
        pose, _, aim = self.encode(observed, given[:size], numbers("goal", goal, size))
        return Tasks(pose, aim)

    def named(self, flat: ArrayLike, goal: ArrayLike, is_whole: bool) -> dict[str, np.ndarray] | None:
        """A flat observation as a dict. What `task` takes as a start follows it, unless it holds the achieved goal."""
        size, columns = self.measures.goal_size, self.measures.goal_columns
        context = len(self.measures.context_low)
        alone = (
            bool(columns) and not context and np.size(flat) == self._observed and (is_whole or self._observed != size)
        )
        if not alone and np.size(flat) != self._observed + size + context:
            return None
        seen, achieved, rest = np.split(
            numbers("observation", flat, np.size(flat)), [self._observed, self._observed + size]
        )
        if columns and np.size(goal) == self._observed != size:
            goal = numbers("goal", goal, self._observed)[columns]
        parts = {"observation": seen, "achieved_goal": seen[columns] if alone else achieved}
        return parts | {"desired_goal": np.asarray(goal)} | ({"context": rest} if context else {})

    def sensed(self, observation: np.ndarray) -> np.ndarray:
        """Without its context."""
        return observation[..., : self._observed]

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        goals = np.tile(np.array(goal, float).ravel(), (len(poses), 1))
        goals[:, self.measures.kept] = poses[:, : self._goals.size] + np.array(self.measures.origin)
        return goals


def gym_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    adapter = GymAdapter(manifest.measures)
    return Surroundings(adapter.world(NoMap()), adapter)
