"""Our Gymnasium ids."""

from typing import Any

import gymnasium

from subgoal.arenas.maze import MazeArena
from subgoal.config import MAZE_STEPS
from subgoal.envs.goal_env import MapEnv
from subgoal.envs.tasks import SPLITS, Split
from subgoal.errors import InputError
from subgoal.extras import require
from subgoal.settings import configure

OF_THE_CONFIG = "map", "maze_seed", "resolution", "keepout", "free_grey", "radius", "drive"


def make(task: str, split: Split = "train", render_mode: str | None = None, **settings: Any) -> MapEnv:
    """Any setting that is not `OF_THE_CONFIG` is one of `MazeSettings`."""
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    own = {name: settings.pop(name) for name in OF_THE_CONFIG if name in settings}
    return MazeArena(configure(task, maze=settings, **own)).make(split, render_mode)


def make_walker(**settings: Any) -> gymnasium.Env:
    return require("subgoal.walker.env").WalkerEnv(**settings)


def register() -> None:
    make_walker.metadata = {"render_modes": ["rgb_array"]}  # type: ignore[attr-defined]
    gymnasium.register("subgoal/Walker-v0", f"{__name__}:make_walker")
    make.metadata = MapEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks there for the render modes
    for task in MAZE_STEPS:
        gymnasium.register(f"subgoal/{task.title().replace('-', '')}-v0", f"{__name__}:make", kwargs={"task": task})
