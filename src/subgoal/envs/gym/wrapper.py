"""Makes a goal environment of one whose observations are flat."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike


class GoalWrapper(gymnasium.Wrapper):
    """Makes a goal environment of one whose observations are flat.

    `achieved(observation)` says where the robot is. `desired(observation, info)` gives the goal after a reset.

    The reward becomes 0 within `tolerance` of the goal and −1 elsewhere, in place of the environment's own. Its
    success flag, if it has one, is left as it is.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        achieved: Callable[[np.ndarray], ArrayLike],
        desired: Callable[[np.ndarray, dict[str, Any]], ArrayLike],
        tolerance: float,
    ) -> None:
        super().__init__(env)
        self._achieved, self._desired, self.tolerance = achieved, desired, tolerance
        goals = Box(-np.inf, np.inf, np.shape(achieved(env.observation_space.sample())), np.float64)
        self.observation_space = Dict(observation=env.observation_space, achieved_goal=goals, desired_goal=goals)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._goal = np.array(self._desired(observation, info), float)
        return self._with_goals(observation), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = self.env.step(action)
        seen = self._with_goals(observation)
        return seen, float(self.compute_reward(seen["achieved_goal"], self._goal, info)), terminated, truncated, info

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return (np.linalg.norm((achieved_goal - desired_goal) / self.tolerance, axis=-1) <= 1) - 1.0

    def _with_goals(self, observation: Any) -> dict[str, Any]:
        achieved = np.array(self._achieved(observation), float)
        return {"observation": observation, "achieved_goal": achieved, "desired_goal": self._goal.copy()}
