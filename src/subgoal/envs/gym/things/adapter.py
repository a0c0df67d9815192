"""Hands observations on as they are, since `Things` scales them, with the goal beside each as a whole observation."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ....core.space import numbers, rows_of
from ....core.values import Observation
from ....errors import InputError
from ..adapter import GymAdapter


class ThingAdapter(GymAdapter):
    def encode(self, observation: np.ndarray, achieved: np.ndarray, desired: np.ndarray) -> Observation:
        """Where only the goal's numbers are given, the rest of the goal is as things are now."""
        if observation.shape[-1] == self._observed:
            observation = np.concatenate([observation, observation], -1, dtype=float)
            observation[..., self._observed + np.array(self.measures.goal_columns)] = desired
        return Observation(self.pose(achieved), observation, self.pose(desired))

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        observed, achieved, desired = super().read(observations)
        if "whole_goal" in observations:
            observed = np.hstack([observed, rows_of("goal", observations["whole_goal"], self._observed)])
        return observed, achieved, desired

    def named(self, flat: ArrayLike, goal: ArrayLike, is_whole: bool) -> dict[str, np.ndarray]:
        columns, size = self.measures.goal_columns, self.measures.goal_size
        seen = numbers("observation", flat, self._observed)
        if np.size(goal) not in (size, self._observed):
            raise InputError(
                f"the goal must be a whole observation of {self._observed} numbers, or the {size} of them that count; "
                f"it has {np.size(goal)}"
            )
        wanted = numbers("goal", goal, np.size(goal))
        parts = {"observation": seen, "achieved_goal": seen[columns]}
        if len(wanted) == size:
            return parts | {"desired_goal": wanted}
        return parts | {"desired_goal": wanted[columns], "whole_goal": wanted}
