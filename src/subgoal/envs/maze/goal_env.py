"""The mazes as Gymnasium goal environments, for other libraries and for driving a loaded policy."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from subgoal.config import Config
from subgoal.core.rows import take
from subgoal.core.values import Tasks
from subgoal.envs.maze.render import frame
from subgoal.envs.maze.tasks import Split, TaskSource
from subgoal.errors import InputError

GoalObservation = dict[str, np.ndarray]
Infos = Any
"""A step's info, one for each step of a batch, or None."""


def _noted(info: Infos, name: str) -> np.ndarray:
    return np.vectorize(lambda each: bool(each and each.get(name)), [bool])(info)


class MapEnv(gymnasium.Env[Any, np.ndarray], ABC):
    """An episode ends at the goal, or is truncated at its task's step limit. Poses are in the user's frame."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, config: Config, source: TaskSource, split: Split, render_mode: str | None = None) -> None:
        self.config, self.source, self.maze, self.render_mode = config, source, source.maze, render_mode
        self.tasks = source.draw(split, config.maze.train_tasks if split == "train" else config.maze.test_tasks)
        space = self.maze.space
        goal = slice(self.maze.goal_size)
        limits, least, most = self._bounds()
        corners = self.maze.map.outward(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * space.high[:2])
        self._type: Any = np.float64 if self.maze.map.metric else np.float32  # an origin may lie far away
        low, high = np.append(corners.min(0), space.low[2:]), np.append(corners.max(0), space.high[2:])

        def box(low: np.ndarray, high: np.ndarray) -> Box:
            return Box(low.astype(self._type), high.astype(self._type), dtype=self._type)

        self.action_space = Box(-limits, limits)
        self.observation_space = Dict(
            observation=box(np.append(low, least), np.append(high, most)),
            achieved_goal=box(low[goal], high[goal]),
            desired_goal=box(low[goal], high[goal]),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        """Draws one of the split's tasks. `options` may set the `start` or the `goal` instead."""
        super().reset(seed=seed)
        task = take(self.tasks, self.np_random.integers(len(self.tasks.start)))
        task = task._replace(**{name: self._place(name, place) for name, place in (options or {}).items()})
        self._trail = [task.start]
        self._goal = task.goal
        self._touched = False
        self._limit = self.source.step_limits(Tasks(task.start[None], task.goal[None]))[0]
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        action = np.asarray(action, np.float32)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(f"an action is {len(self._bounds()[0])} finite numbers, not {action.tolist()}")
        pose, contact, settled = self._move(action)
        self._trail.append(pose)
        self._touched |= contact
        observation = self._observe()
        reward = float(self.compute_reward(observation["achieved_goal"], observation["desired_goal"], None))
        arrived = settled and reward == 0
        info = {"is_success": arrived and not self._touched, "contact": contact}
        late = bool(not arrived and len(self._trail) > self._limit)
        info |= {name: True for name, holds in {"moving": not settled, "out_of_time": late}.items() if holds}
        return observation, reward, arrived, late, info

    def compute_terminated(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Infos) -> np.ndarray:
        return self._near(np.asarray(achieved_goal), np.asarray(desired_goal)) & ~_noted(info, "moving")

    def compute_truncated(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Infos) -> np.ndarray:
        return np.zeros(np.shape(achieved_goal)[:-1], bool) | _noted(info, "out_of_time")

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Infos) -> np.ndarray:
        """−1, or 0 at the goal, for one pair or a batch."""
        return self._near(np.asarray(achieved_goal), np.asarray(desired_goal)) - 1.0

    def render(self) -> Any:
        return np.array(frame(self.maze, np.array(self._trail), self._goal)) if self.render_mode else None

    @abstractmethod
    def _near(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The largest action, and the least and the most of each sense."""

    @abstractmethod
    def _move(self, action: np.ndarray) -> tuple[np.ndarray, bool, bool]:
        """The next pose, whether there was contact, and whether the robot may count as arrived."""

    @abstractmethod
    def _sense(self) -> np.ndarray: ...

    def _place(self, name: str, values: Any) -> np.ndarray:
        if name not in Tasks._fields:
            raise InputError(f"unknown reset option {name!r}; choose from start, goal")
        place, pose = self.source.fitted(name, values)
        if name == "goal" and len(place) != self.maze.goal_size:
            raise InputError(f"this environment's goals have {self.maze.goal_size} numbers, not {len(place)}")
        return place if name == "goal" else pose

    def _observe(self) -> GoalObservation:
        pose, goal = (self.maze.map.outward(place).astype(self._type) for place in (self._trail[-1], self._goal))
        observed = np.concatenate([pose, self._sense()], dtype=self._type)
        return {"observation": observed, "achieved_goal": pose[: self.maze.goal_size], "desired_goal": goal}


class MazeEnv(MapEnv):
    def _near(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        return self.maze.space.distance(achieved, desired) <= self.maze.world.tolerance

    def _bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rays = np.zeros(self.maze.settings.rays)
        return np.ones(self.maze.space.size, np.float32), rays, rays + 1

    def _move(self, action: np.ndarray) -> tuple[np.ndarray, bool, bool]:
        (pose,), (contact,) = self.maze.move(self._trail[-1][None], action[None])
        return pose, bool(contact), True

    def _sense(self) -> np.ndarray:
        return self.maze.sense(self._trail[-1][None], self.maze.map.walls)[0]
