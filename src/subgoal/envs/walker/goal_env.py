"""The walker as a Gymnasium goal environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from subgoal.config import parse
from subgoal.config.tasks import BodyName, WalkerSettings
from subgoal.core.space import numbers
from subgoal.envs.walker.bodies import BODIES
from subgoal.envs.walker.physics import RATE, Walk, observe
from subgoal.envs.walker.render import frame
from subgoal.envs.walker.track import END, FINISH, HARDEST, START, Track
from subgoal.errors import InputError

LIMITS = {"height": (0, HARDEST[0]), "spacing": (0, HARDEST[1]), "goal": (START, FINISH)}


class WalkerEnv(gymnasium.Env):
    """`height`, `spacing` and `goal` may also be options of a reset. A height or spacing of None is drawn anew.

    The sparse reward is 1 from the goal on, and 0 before. The dense one is BipedalWalker's, whatever the goal.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": RATE}  # type: ignore[misc]

    def __init__(
        self,
        body: BodyName = "default",
        height: float | None = None,
        spacing: float | None = None,
        goal: float = FINISH,
        reward_type: str = "sparse",
        step_limit: int = WalkerSettings.step_limit,
        render_mode: str | None = None,
    ) -> None:
        if reward_type not in ("sparse", "dense"):
            raise InputError(f"unknown reward_type {reward_type!r}; choose from sparse, dense")
        self.settings = parse({"body": body, "step_limit": step_limit}, WalkerSettings)
        self.body = BODIES[body]
        self.reward_type = reward_type
        self.render_mode = render_mode
        self._task = _checked({"height": height, "spacing": spacing, "goal": goal})
        self.action_space = Box(-1, 1, (self.body.joints,), np.float32)
        place = Box(-END, 2 * END, (1,), np.float32)
        self.observation_space = Dict(
            observation=Box(-100, 100, (self.body.readings,), np.float32),
            context=Box(0, HARDEST.astype(np.float32)),
            achieved_goal=place,
            desired_goal=place,
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        task = self._task | _checked(options or {})
        rng = self.np_random
        height, spacing = (task[name] if name in task else rng.uniform(*LIMITS[name]) for name in ("height", "spacing"))
        self.walk = Walk(self.body, Track.draw(height, spacing, rng), self.settings.step_limit, rng, task["goal"])
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        dense, _ = self.walk.step(numbers("action", action, self.body.joints).clip(-1, 1).tolist())
        seen = self._observation()
        outcome = self.walk.outcome
        info = {"success": outcome == "arrived", "fell": outcome == "fell", "dense_reward": dense}
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], info))
        return seen, reward, outcome in ("arrived", "fell"), outcome == "timeout", info

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        if self.reward_type == "dense":
            return np.vectorize(lambda each: each["dense_reward"], [float])(info)
        return (achieved_goal >= desired_goal)[..., 0].astype(float)

    def render(self) -> Any:
        return np.array(frame(self.walk)) if self.render_mode else None

    def _observation(self) -> dict[str, np.ndarray]:
        observed, achieved, desired = (rows[0].astype(np.float32) for rows in observe([self.walk]))
        return {
            "observation": observed[:-2],
            "context": observed[-2:],
            "achieved_goal": achieved,
            "desired_goal": desired,
        }


def _checked(task: dict[str, Any]) -> dict[str, float]:
    """Those that are given."""
    if unknown := task.keys() - LIMITS.keys():
        raise InputError(f"unknown option {min(unknown)!r}; choose from {', '.join(LIMITS)}")
    given = {name: numbers(name, value, 1).item() for name, value in task.items() if value is not None}
    for name, value in given.items():
        if not LIMITS[name][0] <= value <= LIMITS[name][1] + 1e-4:
            raise InputError("the {} must be from {:.4g} to {:.4g}, not {:g}".format(name, *LIMITS[name], value))
    return given
