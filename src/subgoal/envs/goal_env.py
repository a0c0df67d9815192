"""The mazes as Gymnasium goal environments, for other libraries and for driving a loaded policy."""

from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from subgoal import motion
from subgoal.envs.maze import Maze
from subgoal.envs.render import frame
from subgoal.envs.tasks import SPLITS, TaskSource, step_limits
from subgoal.errors import InputError
from subgoal.presets import configure
from subgoal.replay import take
from subgoal.types import Tasks

GoalObservation = dict[str, np.ndarray]


class MazeEnv(gymnasium.Env[Any, np.ndarray]):
    """An episode ends at the goal, or is truncated at its task's step limit. `settings` are those of `MazeSettings`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        map: str | Path | None = None,
        maze_seed: int = 0,
        split: Literal["train", "test"] = "train",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if split not in SPLITS:
            raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
        config = configure(task, map=map, maze_seed=maze_seed, maze=settings)
        self.maze, self.render_mode = Maze.of(config), render_mode
        count = config.maze.train_tasks if split == "train" else config.maze.test_tasks
        self.tasks = TaskSource(self.maze, maze_seed).draw(split, count)
        space, rays, goal = self.maze.space, np.zeros(config.maze.rays, np.float32), slice(self.maze.goal_size)
        self.action_space = Box(-1, 1, (space.size,))
        self.observation_space = Dict(
            observation=Box(np.concatenate([space.low, rays]), np.concatenate([space.high, rays + 1])),
            achieved_goal=Box(space.low[goal], space.high[goal]),
            desired_goal=Box(space.low[goal], space.high[goal]),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        """Draws one of the split's tasks. `options` may set the `start` or the `goal` instead."""
        super().reset(seed=seed)
        task = take(self.tasks, self.np_random.integers(len(self.tasks.start)))
        task = task._replace(**{name: self._place(name, place) for name, place in (options or {}).items()})
        self._trail, self._goal, self._touched = [task.start], task.goal, False
        self._limit = step_limits(self.maze, Tasks(task.start[None], task.goal[None]))[0]
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        action = np.asarray(action, np.float32)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(f"an action is {self.maze.space.size} finite numbers, not {action.tolist()}")
        (pose,), (contact,) = self.maze.move(self._trail[-1][None], action[None])
        self._trail.append(pose)
        self._touched |= bool(contact)
        arrived = bool(self.compute_terminated(pose, self._goal, None))
        info = {"is_success": arrived and not self._touched, "contact": bool(contact)}
        return self._observe(), arrived - 1.0, arrived, bool(not arrived and len(self._trail) > self._limit), info

    def compute_terminated(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return (
            self.maze.space.distance(np.asarray(achieved_goal), np.asarray(desired_goal)) <= self.maze.world.tolerance
        )

    def compute_truncated(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return np.zeros(np.shape(achieved_goal)[:-1], bool)

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        """−1, or 0 at the goal, for one pair or a batch."""
        return self.compute_terminated(achieved_goal, desired_goal, info) - 1.0

    def render(self) -> Any:
        return np.array(frame(self.maze, np.array(self._trail), self._goal)) if self.render_mode else None

    def _place(self, name: str, values: Any) -> np.ndarray:
        if name not in Tasks._fields:
            raise InputError(f"unknown reset option {name!r}; choose from start, goal")
        place, size = self.maze.space.checked(name, values), self.maze.goal_size
        if name == "goal" and len(place) != size:
            raise InputError(f"this environment's goals have {size} numbers, not {len(place)}")
        poses = motion.fitting(self.maze.world, place, self.maze.world.tolerance / 2 * (name == "goal"))
        if not len(poses):
            raise InputError(self.maze.why_blocked(name, place))
        return place if name == "goal" else poses[0]

    def _observe(self) -> GoalObservation:
        pose = self._trail[-1]
        return {
            "observation": np.concatenate([pose, self.maze.sense(pose[None])[0]]),
            "achieved_goal": pose[: self.maze.goal_size].copy(),
            "desired_goal": self._goal.copy(),
        }
