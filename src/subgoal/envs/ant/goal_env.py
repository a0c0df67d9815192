"""`ant-maze`, the paper's task: the Ant of AntMaze_UMaze-v5, for which a wall or a fall ends the episode."""

from typing import Any

import gymnasium
import numpy as np

from subgoal.envs.gym.source import imported

TOLERANCE = 1.0


def make(walls: np.ndarray, **kwargs: Any) -> gymnasium.Env:
    imported("gymnasium_robotics")
    return StrictAnt(gymnasium.make("AntMaze_UMaze-v5", maze_map=walls.astype(int).tolist(), **kwargs))


class StrictAnt(gymnasium.Wrapper):
    """The reward is −1, or 0 within `TOLERANCE` of the goal. Success and failure both terminate."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        ant: Any = env.unwrapped
        self._data = ant.data
        self._is_wall = np.array([ant.model.geom(number).name.startswith("block") for number in range(ant.model.ngeom)])
        self._simulate = ant.ant_env.do_simulation
        ant.ant_env.do_simulation = self._watch

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, bool]]:
        observation, _, _, truncated, _ = self.env.step(action)
        reward = float(self.compute_reward(observation["achieved_goal"], observation["desired_goal"], None))
        success = reward == 0 and not (self._contact or self._fallen)
        info = {"success": success, "contact": self._contact, "fallen": self._fallen}
        return observation, reward, any(info.values()), truncated, info

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: object) -> np.ndarray:
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) <= TOLERANCE) - 1.0

    def _watch(self, action: np.ndarray, substeps: int) -> None:
        """A leg can touch a wall and leave it again within one step."""
        self._contact = self._fallen = False
        for _ in range(substeps):
            self._simulate(action, 1)
            self._contact |= bool(self._is_wall[self._data.contact.geom].any())
            self._fallen |= bool((self._data.qpos[4:6] ** 2).sum() > 0.5)  # the torso's axis points below the horizon
