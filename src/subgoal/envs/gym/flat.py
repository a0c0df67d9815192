"""Goals for an environment whose observations are flat and whose reset gives the goal in its info, as OGBench's do."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from subgoal.config.tasks import FIRST_TRAINING_SEED
from subgoal.envs.gym.wrapper import GoalWrapper
from subgoal.errors import InputError

PROBES, PROBING_STEPS = 10, 100
DISTANT, NEVER_MOVED = 3.0, 1e4
"""Goals are distant in a number if they lie so many times as far off as a probe moves it, and under the second."""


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
        return super().reset(seed=seed, options=options or _task_of(self, seed))

    def _goal_in(self, observation: np.ndarray, info: dict[str, Any]) -> np.ndarray:
        if "goal" not in info:
            raise InputError("reset's info has no 'goal'; say where the goal is with subgoal.GoalWrapper")
        goal = self.given_goal = np.asarray(info["goal"])
        return goal[self.columns] if goal.shape == observation.shape else goal


def _task_of(env: gymnasium.Env, seed: int | None) -> dict[str, Any] | None:
    tasks = getattr(env.unwrapped, "num_tasks", 0)
    return {"task_id": seed % tasks + 1} if tasks and seed is not None else None


def distant_columns(env: gymnasium.Env) -> tuple[int, ...]:
    """Where a goal is a whole observation, its numbers that say where to go. It takes `PROBING_STEPS` random steps.

    Those are the ones in which goals lie far off, beside how far a few steps move them. A posture's never do.
    """
    apart, moved = [], []
    for seed in range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + PROBES):
        start, info = env.reset(seed=seed, options=_task_of(env, seed))
        if np.shape(info.get("goal", ())) != np.shape(start) or np.ndim(start) != 1:
            return ()
        start = np.array(start, float)
        env.action_space.seed(seed)
        apart.append(abs(info["goal"] - start))
        moved.append(
            np.max([abs(env.step(env.action_space.sample())[0] - start) for _ in range(PROBING_STEPS // PROBES)], 0)
        )
    ratios = np.mean(apart, 0) / (np.median(moved, 0) + 1e-9)
    distant = ratios > max(DISTANT, ratios.max() / 10)
    return tuple(np.flatnonzero(distant).tolist()) if ratios.max() < NEVER_MOVED else ()


def with_flat_goals(make: Callable[..., Any], columns: Sequence[int], tolerance: Any, /, **arguments: object) -> Any:
    env = make(**arguments)
    flat = isinstance(getattr(env, "observation_space", None), gymnasium.spaces.Box)
    return FlatGoals(env, columns, tolerance) if flat else env
