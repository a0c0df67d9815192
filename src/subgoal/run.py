"""A run, opened: its folder, its arena and its latest policy."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from subgoal import parts
from subgoal.arenas.gym import GymArena
from subgoal.arenas.maze import MazeArena
from subgoal.config import MAZE_STEPS, Config, parse
from subgoal.errors import InputError
from subgoal.outside.source import Source
from subgoal.policy import Policy
from subgoal.storage import RunFolder
from subgoal.types import Mode


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    """As stored. The arena's also has what was measured."""
    arena: MazeArena | GymArena

    @classmethod
    def open(cls, path: str | Path, env: Source | None = None, **changes: Any) -> "Run":
        folder = RunFolder.existing(path)
        config = parse(asdict(folder.config()) | changes)
        if config.task not in MAZE_STEPS:
            return cls(folder, config, GymArena.stored(folder, config, env))
        if env is not None:
            raise InputError(f"--env is for Gymnasium environments, and this run trained on {config.task}")
        return cls(folder, config, MazeArena(config, folder.map()))

    def policy(self, planner: Mode = "full", weights: Any = None) -> Policy:
        """With the given weights, or the last checkpoint's."""
        config, world = self.arena.config, self.arena.world
        weights = weights or self.folder.restore("weights", parts.untrained(config, world))
        return Policy(config, world, self.arena.interface, weights, planner)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.arena.close()
