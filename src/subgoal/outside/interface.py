"""What was measured of an environment, and how that translates its values. A policy needs this and no simulator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from subgoal.errors import InputError
from subgoal.outside.trials import scaled
from subgoal.space import Space
from subgoal.types import Observation, Tasks

Numbers = list[float]
WIDEST_SENSE = 5.0


class Measures(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A run's environment.json. Lengths are in steps of the `Space` unless they say otherwise."""

    env_id: str | None
    env_steps: int  # taken to check and to measure
    step_limit: int
    instances: int
    seconds_per_step: float

    flagged: bool
    sparse: bool
    best_reward: float
    reward_gap: float

    action_shape: list[int]
    action_type: str
    action_low: Numbers
    action_high: Numbers
    action_share: float

    sense_centre: Numbers  # of the observation, then of the goal's ignored numbers
    sense_scale: Numbers

    goal_size: int
    kept: list[int]  # the goal's numbers that count. The following are for these, in the goal's own units
    origin: Numbers
    aim: Numbers  # from the desired goal to the middle of the region that counts as arrived
    extent: Numbers
    wraps: list[bool]
    step: Numbers

    tolerance: float
    least_tolerance: float  # below `tolerance` where the success flag may still correct it
    pace: float
    patience: int
    spacing: float
    landmarks: int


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

    def encode(self, observation: np.ndarray, achieved: np.ndarray, desired: np.ndarray) -> Observation:
        senses = (np.concatenate([observation, achieved[:, self._ignored]], 1) - self._centre) / self._scale
        senses = senses.clip(-WIDEST_SENSE, WIDEST_SENSE).astype(np.float32)
        return Observation(self.pose(achieved), senses, self.pose(desired, self.measures.aim))

    def pose(self, goals: np.ndarray, shift: ArrayLike = 0.0) -> np.ndarray:
        return self.space.confine(goals[..., self.measures.kept] - self.measures.origin + shift).astype(np.float32)

    def actions(self, actions: np.ndarray) -> np.ndarray:
        return scaled(actions, *self._bounds, self.measures.action_share)

    def observe(self, observation: Mapping[str, ArrayLike]) -> Observation:
        goal_size = self.measures.goal_size
        sizes = {
            "observation": len(self._centre) - len(self._ignored),
            "achieved_goal": goal_size,
            "desired_goal": goal_size,
        }
        felt, achieved, desired = (_numbers(key, observation[key], size)[None] for key, size in sizes.items())
        return self.encode(felt, achieved, desired)

    def command(self, action: np.ndarray) -> np.ndarray:
        return self.actions(action).astype(self.measures.action_type).reshape(self.measures.action_shape)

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
