"""Translates an environment's values by what was measured of it. A policy needs this and no simulator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subgoal.errors import InputError
from subgoal.outside.measures import Measures
from subgoal.space import Space
from subgoal.types import CollisionQuery, Observation, Tasks, World

WIDEST_SENSE = 5.0


def scaled(action: np.ndarray, low: np.ndarray, high: np.ndarray, share: float) -> np.ndarray:
    """The environment's action for one between −1 and 1. A share shrinks the range towards its middle."""
    return np.clip((low + high) / 2 + share * action * (high - low) / 2, low, high)


@dataclass(eq=False)
class GymInterface:
    measures: Measures

    def __post_init__(self) -> None:
        given = self.measures
        half, wraps = np.array(given.extent, np.float32) / 2, np.array(given.wraps)
        names = tuple(f"goal[{number}]" for number in given.kept)
        self.space = Space(names, -half, half, wraps, np.array(given.step, np.float32), ~wraps, bounded=False)
        self._ignored = np.setdiff1d(np.arange(given.goal_size), given.kept)
        self._centre, self._scale = np.array(given.sense_centre), np.array(given.sense_scale)
        self._bounds = np.array(given.action_low), np.array(given.action_high)

    def world(self, query: CollisionQuery) -> World:
        given = self.measures
        return World(self.space, len(given.sense_scale), len(given.action_low), given.tolerance, query, given.pace)

    def encode(self, observation: np.ndarray, achieved: np.ndarray, desired: np.ndarray) -> Observation:
        senses = (np.concatenate([observation, achieved[..., self._ignored]], -1) - self._centre) / self._scale
        senses = senses.clip(-WIDEST_SENSE, WIDEST_SENSE).astype(np.float32)
        return Observation(self.pose(achieved), senses, self.pose(desired, self.measures.aim))

    def pose(self, goals: np.ndarray, shift: ArrayLike = 0.0) -> np.ndarray:
        return self.space.confine(goals[..., self.measures.kept] - self.measures.origin + shift).astype(np.float32)

    def actions(self, actions: np.ndarray) -> np.ndarray:
        return scaled(actions, *self._bounds, self.measures.action_share)

    def read(self, observation: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        goal_size = self.measures.goal_size
        sizes = {
            "observation": len(self._centre) - len(self._ignored),
            "achieved_goal": goal_size,
            "desired_goal": goal_size,
        }
        felt, achieved, desired = (_numbers(key, observation[key], size)[None] for key, size in sizes.items())
        return felt, achieved, desired

    def command(self, action: np.ndarray) -> np.ndarray:
        return action.clip(*self._bounds).astype(self.measures.action_type).reshape(self.measures.action_shape)

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        size = self.measures.goal_size
        return Tasks(
            self.pose(_numbers("start", start, size)), self.pose(_numbers("goal", goal, size), self.measures.aim)
        )

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        goals = np.tile(np.array(goal, float).ravel(), (len(poses), 1))
        goals[:, self.measures.kept] = poses + np.array(self.measures.origin)
        return goals


def _numbers(name: str, values: Any, size: int) -> np.ndarray:
    try:
        numbers = np.asarray(values, float).ravel()
    except (TypeError, ValueError):
        raise InputError(f"the {name} must be numbers, not {values!r}") from None
    if len(numbers) != size:
        raise InputError(f"the {name} must have {size} numbers, not {len(numbers)}")
    if not (abs(numbers) < 1e30).all():
        raise InputError(f"the {name} is not finite")
    return numbers
