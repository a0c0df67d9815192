"""Stands in for the environment that logs came from, so that what needs spaces and observations has them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from numpy.typing import ArrayLike

STEPS = 100
"""Of an episode."""


def action_space_of(low: ArrayLike, high: ArrayLike, dtype: Any, sizes: list[int], firsts: list[int]) -> Any:
    """With `sizes` the actions are discrete, and the bounds are not used."""
    if len(sizes) == 1:
        return Discrete(sizes[0], start=firsts[0])
    if sizes:
        return MultiDiscrete(sizes, start=firsts)
    return Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype)


class StandIn(gymnasium.Env):
    """It makes its episodes up and holds no logged row, so they may be handed on. Actions change nothing.

    `observations` and `goals` each have two rows: the least and the greatest that it shows.
    """

    def __init__(self, observations: np.ndarray, goals: np.ndarray, action_space: Any, tolerance: Any) -> None:
        self.action_space = action_space
        seen, goal = (Box(-np.inf, np.inf, box.shape[1:], np.float64) for box in (observations, goals))
        self.observation_space = Dict(observation=seen, achieved_goal=goal, desired_goal=goal)
        self._boxes = observations, goals
        self._tolerance = tolerance

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._ends = [self.np_random.uniform(box[0], box[1], (2, box.shape[1])) for box in self._boxes]
        self._age = 0
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._age += 1
        seen = self._observation()
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {}))
        return seen, reward, False, self._age >= STEPS, {}

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return (np.linalg.norm((achieved_goal - desired_goal) / self._tolerance, axis=-1) <= 1) - 1.0

    def _observation(self) -> dict[str, np.ndarray]:
        observation, achieved = (start + (end - start) * self._age / STEPS for start, end in self._ends)
        return {"observation": observation, "achieved_goal": achieved, "desired_goal": self._ends[1][1].copy()}
