"""`ant-maze`, the paper's task: the Ant of AntMaze_UMaze-v5, for which a wall or a fall ends the episode."""

from typing import Any

import gymnasium
import numpy as np

from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.maps import grid
from subgoal.maps.files import map_of
from subgoal.outside.source import imported

U_MAZE = np.array([list(row) for row in ("#####", "#...#", "###.#", "#...#", "#####")]) == "#"
TOLERANCE = 1.0
MOST_CELLS = 1024
"""Each wall cell is a body in the simulator."""


def walls_of(config: Config) -> np.ndarray:
    if config.map is None:
        return U_MAZE
    found = map_of(config)
    if found.metric:
        raise InputError("ant-maze takes a text or MovingAI map, since each wall cell is a body in its simulator")
    walls = found.blocked
    if walls.size > MOST_CELLS:
        raise InputError(f"the map has {walls.size:,} cells; the limit for ant-maze is {MOST_CELLS:,}")
    if grid.regions(walls).max() > 1 or np.count_nonzero(~walls) < 2:
        raise InputError("ant-maze draws tasks from every free cell, so there must be two or more, all joined")
    return walls if walls[[0, -1]].all() and walls[:, [0, -1]].all() else np.pad(walls, 1, constant_values=True)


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

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, _, _, truncated, _ = self.env.step(action)
        contact = bool(self._is_wall[self._data.contact.geom].any())
        fallen = bool((self._data.qpos[4:6] ** 2).sum() > 0.5)  # the torso's axis points below the horizon
        reward = float(self.compute_reward(observation["achieved_goal"], observation["desired_goal"], None))
        info = {"success": reward == 0 and not (contact or fallen), "contact": contact, "fallen": fallen}
        return observation, reward, any(info.values()), truncated, info

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) <= TOLERANCE) - 1.0
