"""Our Gymnasium ids."""

from typing import Any, cast

import gymnasium

from subgoal.core.extras import require
from subgoal.envs.family import Report
from subgoal.envs.maze.environment import MapEnvironment
from subgoal.envs.maze.family import OF_A_MAP
from subgoal.envs.maze.goal_env import MapEnv
from subgoal.envs.maze.tasks import SPLITS, Split
from subgoal.envs.registry import FAMILIES
from subgoal.errors import InputError
from subgoal.runs.configure import configure

OF_THE_CONFIG = *OF_A_MAP, "maze_seed", "drive"
MAZE_IDS = {"MazePoint": "maze-point", "MazeRigid": "maze-rigid", "MazeSnake": "maze-snake", "MazeDrive": "maze-drive"}


def make(task: str, split: Split = "train", render_mode: str | None = None, **settings: Any) -> MapEnv:
    """Any setting that is not `OF_THE_CONFIG` is one of `MazeSettings`."""
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    own = {name: settings.pop(name) for name in OF_THE_CONFIG if name in settings}
    environment = FAMILIES[task].create(configure(task, maze=settings, **own), task, Report())
    return cast(MapEnvironment, environment).make(split, render_mode)


def make_walker(**settings: object) -> gymnasium.Env:
    return require("subgoal.envs.walker.goal_env:WalkerEnv")(**settings)


def register() -> None:
    for function in (make, make_walker):
        function.metadata = MapEnv.metadata  # type: ignore[union-attr]  # Gymnasium looks there for the render modes
    gymnasium.register("subgoal/Walker-v0", f"{__name__}:make_walker")
    for name, task in MAZE_IDS.items():
        gymnasium.register(f"subgoal/{name}-v0", f"{__name__}:make", kwargs={"task": task})
