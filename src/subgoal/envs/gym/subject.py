"""The copy of an environment that we ask questions of."""

import copy
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from subgoal.config.tasks import FIRST_TRAINING_SEED
from subgoal.envs.gym.actions import action_in, bounds_of
from subgoal.envs.gym.copies import CONTEXT, KEYS, NO_FLAG, Copies, Raw
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.trials import Trial, try_out
from subgoal.errors import InputError, SimulatorError

SUCCESS_KEYS = "success", "is_success"
USUAL_STEP_LIMIT = 1000
MOST_GOAL_NUMBERS = 64


MOST_OBSERVATION_NUMBERS = 4096


class FlatError(InputError):
    """An environment's observations are one vector, and nothing says which of its numbers are the goal."""


class Subject:
    """The one copy of an environment that lives in this process, and its reward function."""

    def __init__(self, make: Maker, success_key: str | None) -> None:
        self.env = cast(Any, make())
        self.keys = (success_key,) if success_key else SUCCESS_KEYS
        self.trusted = list(self.keys)
        """The keys of the info that have not been found to mean something else than success."""
        self.copies = Copies(make, self.keys, {0: self.env})
        self.bounds = bounds_of(self.env.action_space)
        try:
            _check_observations(self.env.observation_space)
        except InputError:
            self.copies.close()
            raise
        self.context = self.env.observation_space.get(CONTEXT, spaces.Box(0, 1, (0,)))
        limited = self.env.has_wrapper_attr("_max_episode_steps")
        self.step_limit: int | None = self.env.get_wrapper_attr("_max_episode_steps") if limited else None
        self.flat = self.env.has_wrapper_attr("given_goal")
        """Whether its own observations are flat, and we have named their goal."""
        self.steps_taken = 0
        self._shape = self.env.observation_space["desired_goal"].shape
        self._info = self._reference_info()

    def flag(self, steps: Raw) -> np.ndarray:
        """For each step 1, 0, or NaN where its info does not say whether it is a success."""
        flags = steps.flags[:, [key in self.trusted for key in self.keys]]
        said = np.fmax.reduce(flags, 1, initial=np.nan)
        if (flags == NO_FLAG).any():
            raise SimulatorError(f"{self.flag_names} is neither true nor false; name the right key with --success-key")
        if (flags < said[:, None]).any():
            raise SimulatorError(
                f"{self.flag_names} must be wrong, as they disagree; name the right one with --success-key"
            )
        return said

    @property
    def flag_names(self) -> str:
        return " or ".join(f"info[{key!r}]" for key in self.trusted)

    def succeeded(self, steps: Raw, flagged: bool, threshold: float) -> np.ndarray:
        """The success flag, or where there is none, the sparse reward."""
        return self.flag(steps) == 1 if flagged else self.reward(steps.achieved, steps.desired) > threshold

    def reward(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """`compute_reward`, row by row. The info is always the same, so whatever depends on it counts as a penalty."""
        pairs = zip(*(rows.reshape(-1, *self._shape) for rows in np.broadcast_arrays(achieved, desired)), strict=True)
        try:
            return np.array([np.asarray(self._compute(a.copy(), d.copy(), self._info), float).item() for a, d in pairs])
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise SimulatorError(f"compute_reward(achieved_goal, desired_goal, info) raised {cause}") from error

    def batch_agrees(self, achieved: np.ndarray, desired: np.ndarray) -> bool:
        goals = (rows.reshape(-1, *self._shape).copy() for rows in (achieved, desired))
        try:
            batched = np.asarray(self._compute(*goals, np.array([self._info] * len(achieved))), float)
        except Exception:
            return False
        return batched.shape == (len(achieved),) and np.allclose(batched, self.reward(achieved, desired))

    def penalties(self, before: np.ndarray, steps: Raw) -> np.ndarray:
        """Step reward less `compute_reward`. Where the goal changed, it may have been paid for the one `before`."""
        extra = steps.reward - self.reward(steps.achieved, steps.desired)
        changed = np.flatnonzero((before != steps.desired).any(1))
        older = steps.reward[changed] - self.reward(steps.achieved[changed], before[changed])
        extra[changed] = np.where(abs(older) < abs(extra[changed]), older, extra[changed])
        return np.where(abs(extra) > 1e-5 * (1 + abs(steps.reward)), extra, 0)

    def try_out(self, share: float, steps: int, length: int, rng: np.random.Generator) -> Trial:
        self.steps_taken += steps
        return try_out(self.copies, self.bounds, share, steps, length, rng)

    def _reference_info(self) -> dict[str, Any]:
        try:
            self._compute = self.env.get_wrapper_attr("compute_reward")
        except AttributeError:
            raise InputError(
                "the environment has no compute_reward(achieved_goal, desired_goal, info); add one"
            ) from None
        try:
            observation, _ = self.env.reset(seed=FIRST_TRAINING_SEED)
            _, _, _, _, info = self.env.step(action_in(self.env.action_space, np.mean(self.bounds, 0)))
            keys = (*KEYS, CONTEXT) if self.context.low.size else KEYS
            shapes = {key: (np.shape(observation[key]), self.env.observation_space[key].shape) for key in keys}
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(
                f"reset(seed=…) must return (observation, info), and step five values ({cause})"
            ) from error
        self.steps_taken += 1
        for key, (real, declared) in shapes.items():
            if real != declared:
                raise InputError(f"reset returned {key} of shape {real}, but observation_space declares {declared}")
        return copy.deepcopy(info)


def _check_observations(observation: gymnasium.Space) -> None:
    parts = dict(observation.items()) if isinstance(observation, spaces.Dict) else {"observation": observation}
    for key, part in parts.items():
        if key in KEYS and isinstance(part, spaces.Box) and len(part.shape) >= (2 if part.dtype == np.uint8 else 3):
            raise InputError(f"images are not supported: {key} has shape {part.shape}; give the state as a vector")
    if not set(KEYS) <= parts.keys():
        raise (FlatError if isinstance(observation, spaces.Box) else InputError)(
            f"observation_space must be a Dict of {', '.join(KEYS)}; "
            "subgoal.GoalWrapper or --goal-columns makes one from a Box"
        )
    for key in (*KEYS, CONTEXT) if CONTEXT in parts else KEYS:
        most = MOST_OBSERVATION_NUMBERS if key == "observation" else MOST_GOAL_NUMBERS
        if not isinstance(parts[key], spaces.Box):
            kind = "a nested Dict" if isinstance(parts[key], spaces.Dict) else type(parts[key]).__name__
            raise InputError(f"{key} is {kind}, which is not supported; it must be a Box")
        if spaces.flatdim(parts[key]) > most:
            raise InputError(f"{key} has {spaces.flatdim(parts[key]):,} numbers; the limit is {most:,}")
    if isinstance(context := parts.get(CONTEXT), spaces.Box) and not context.is_bounded():
        raise InputError("context has infinite bounds; give each of its numbers a finite low and high")
    if parts["achieved_goal"].shape != parts["desired_goal"].shape:
        raise InputError("achieved_goal and desired_goal must have the same shape")
