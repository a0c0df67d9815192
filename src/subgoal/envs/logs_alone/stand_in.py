"""Plays logged episodes back, so that what needs an environment's spaces and observations has them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike

from subgoal.logs.episodes import Logs


class Playback(gymnasium.Env):
    """An episode's goal is where it ended. Actions change nothing, so this is never a test."""

    def __init__(self, logs: Logs, shown: np.ndarray, tolerance: float, low: ArrayLike, high: ArrayLike) -> None:
        """`shown` marks the episodes that it plays, and `low` and `high` bound the action."""
        self.action_space = Box(np.array(low, np.float32), np.array(high, np.float32))
        seen, goals = (Box(-np.inf, np.inf, part.shape[1:], np.float32) for part in logs[:2])
        self.observation_space = Dict(observation=seen, achieved_goal=goals, desired_goal=goals)
        self._logs, self._spans, self._tolerance = logs, logs.spans[shown], tolerance

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._row, self._end = self._spans[(seed or 0) % len(self._spans)]
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._row = min(self._row + 1, self._end - 1)
        seen = self._observation()
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {}))
        return seen, reward, False, bool(self._row == self._end - 1), {}

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) <= self._tolerance) - 1.0

    def _observation(self) -> dict[str, np.ndarray]:
        logs, row = self._logs, self._row
        goal = logs.achieved[self._end - 1]
        return {"observation": logs.observations[row], "achieved_goal": logs.achieved[row], "desired_goal": goal}
