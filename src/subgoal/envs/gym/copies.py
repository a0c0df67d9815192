"""Copies of an environment in this process. Nothing resets unless it is asked to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from subgoal.core.rows import take
from subgoal.core.shapes import Flags, Numbers
from subgoal.envs.gym.actions import action_in
from subgoal.envs.gym.maker import Maker
from subgoal.errors import SimulatorError

KEYS = "observation", "achieved_goal", "desired_goal"


CONTEXT = "context"
FINAL_KEYS = "final_obs", "final_observation", "terminal_observation"
"""As Gymnasium 1, Gymnasium 0.29 and Stable-Baselines3 name it."""
NO_FLAG = -1.0
"""Stands for a value that is neither true nor false."""


Job = tuple[int, int | np.ndarray]
"""The number of a copy, and a seed to reset it with or an action to step it with."""


class Raw(NamedTuple):
    """What an environment returned, flattened and copied. One row for each copy, once stacked."""

    observation: np.ndarray  # and then the context, if there is one
    achieved: np.ndarray
    desired: np.ndarray
    reward: Numbers
    terminated: Flags
    truncated: Flags
    flags: Numbers  # for each key of success: 1, 0, NaN where the info has none, or NO_FLAG


def steps_of(episode: Raw) -> tuple[Raw, Raw]:
    """The rows before and after each step of an episode that begins with its reset."""
    return take(episode, slice(-1)), take(episode, slice(1, None))


def stack(rows: Sequence[Raw]) -> Raw:
    return Raw(*map(np.array, zip(*rows, strict=True)))


class Copies:
    """Makes each copy when it is first used."""

    def __init__(self, make: Maker, flags: tuple[str, ...], made: dict[int, gymnasium.Env]) -> None:
        self.make, self.flags, self.made = make, flags, made

    def run(self, jobs: Sequence[Job]) -> list[Raw]:
        try:
            rows = [self._one(*job) for job in jobs]
        except Exception as error:
            raise SimulatorError(f"the environment raised {type(error).__name__}: {error}") from error
        for name, column in zip((*KEYS, "reward"), zip(*rows, strict=True), strict=False):
            if not np.isfinite(column if name == "reward" else np.concatenate(column)).all():
                raise SimulatorError(f"the environment returned NaN or infinity in its {name}")
        return rows

    def close(self) -> None:
        while self.made:
            self.made.popitem()[1].close()

    def _one(self, number: int, order: int | np.ndarray) -> Raw:
        if number not in self.made:
            self.made[number] = self.make()
        env = self.made[number]
        if isinstance(order, int):
            observation, info = env.reset(seed=order)
            outcome = 0.0, False, False
        else:
            observation, reward, terminated, truncated, info = env.step(action_in(env.action_space, order))
            outcome = np.asarray(reward, float).item(), bool(terminated), bool(truncated)
            if terminated or truncated:  # one that has reset itself may hand on the last observation here
                observation = next((info[key] for key in FINAL_KEYS if info.get(key) is not None), observation)
                info = info | (info.get("final_info") or {})
        observed, achieved, desired = (np.array(observation[key], float).ravel() for key in KEYS)
        if CONTEXT in observation:
            observed = np.append(observed, observation[CONTEXT])
        return Raw(observed, achieved, desired, *outcome, [_flag(info.get(key)) for key in self.flags])


def _flag(value: Any) -> float:
    if value is None:
        return np.nan
    if isinstance(value, bool | np.bool_):
        return float(value)
    return float(bool(value)) if np.size(value) == 1 and value in (0, 1) else NO_FLAG
