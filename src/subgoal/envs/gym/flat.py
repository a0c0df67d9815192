"""Goals for an environment whose observations are flat and whose reset gives the goal in its info, as OGBench's do."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from subgoal.envs.gym.wrapper import GoalWrapper
from subgoal.errors import InputError


class FlatGoals(GoalWrapper):
    """Where the environment numbers its tasks, seeds take them in turn, so a test has equally many of each."""

    def __init__(self, env: gymnasium.Env, columns: Sequence[int], tolerance: Any) -> None:
        self.columns = list(columns)
        self.given_goal = np.zeros(0)
        if len(shape := env.observation_space.shape or ()) != 1:
            raise InputError(f"goal_columns needs observations that are vectors, and these have shape {shape}")
        if max(columns) >= shape[0]:
            raise InputError(f"goal_columns names number {max(columns)}, and the observation has {shape[0]}")
        if not (tolerance := tolerance or getattr(env.unwrapped, "_goal_tol", None)):
            raise InputError("say from what distance a goal is reached, with --tolerance")
        super().__init__(env, lambda observation: observation[self.columns], self._goal_in, tolerance)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if (tasks := getattr(self.unwrapped, "num_tasks", 0)) and seed is not None and not options:
            options = {"task_id": seed % tasks + 1}
        return super().reset(seed=seed, options=options)

    def _goal_in(self, observation: np.ndarray, info: dict[str, Any]) -> np.ndarray:
        if "goal" not in info:
            raise InputError("reset's info has no 'goal'; say where the goal is with subgoal.GoalWrapper")
        goal = self.given_goal = np.asarray(info["goal"])
        return goal[self.columns] if goal.shape == observation.shape else goal


def with_flat_goals(make: Callable[..., Any], columns: Sequence[int], tolerance: Any, /, **arguments: object) -> Any:
    env = make(**arguments)
    flat = isinstance(getattr(env, "observation_space", None), gymnasium.spaces.Box)
    return FlatGoals(env, columns, tolerance) if flat else env
