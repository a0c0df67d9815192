"""A run, opened: its folder, its arena and its latest policy."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from subgoal.arenas.gym import GymArena
from subgoal.arenas.maze import MazeArena
from subgoal.arenas.walker import WalkerArena
from subgoal.catalogue import METHODS
from subgoal.config import BUILT_IN, WALKER, Config, parse
from subgoal.errors import InputError
from subgoal.extras import require
from subgoal.outside.contract import Report
from subgoal.outside.source import Source, name_of
from subgoal.parts import policy_of, untrained
from subgoal.policy import Policy
from subgoal.storage import RunFolder
from subgoal.types import BaselineMethod, Method, Mode

Parts = Iterable[str | type]
"""The user's own planner and cost model, as classes or as module:name."""


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    """As stored. The arena's also has what was measured."""
    arena: MazeArena | GymArena | WalkerArena

    def __post_init__(self) -> None:
        if self.config.own_parts and "" not in sys.path:
            sys.path.append("")  # a part's module may be a file in the working folder

    @classmethod
    def new(cls, folder: RunFolder, config: Config, source: Source, report: Report) -> "Run":
        """Writes nothing yet. A Gymnasium environment is checked and measured, into the report."""
        if config.task not in BUILT_IN:
            return cls(folder, config, GymArena.measured(config, source, report))
        return cls(folder, config, WalkerArena(config) if config.task == WALKER else MazeArena(config))

    @classmethod
    def open(cls, path: str | Path, env: Source | None = None, parts: Parts = (), **changes: Any) -> "Run":
        folder = RunFolder.existing(path)
        config = parse(asdict(folder.config()) | changes)
        if set(config.own_parts) - set(map(name_of, [parts] if isinstance(parts, str | type) else parts)):
            names = " ".join(config.own_parts)
            raise InputError(
                f"this run trained with your own code; name it again with --parts {names} (parts= in Python)"
            )
        if config.task not in BUILT_IN:
            return cls(folder, config, GymArena.stored(folder, config, env))
        if env is not None:
            raise InputError(f"--env is for Gymnasium environments, and this run trained on {config.task}")
        return cls(folder, config, WalkerArena(config) if config.task == WALKER else MazeArena(config, folder.map()))

    @cached_property
    def method(self) -> Method:
        """Making it imports JAX."""
        from subgoal.compiling import use_cache

        use_cache()
        entry = METHODS[self.config.method]
        return getattr(require(entry.module), entry.name)(self.arena)

    @property
    def modes(self) -> tuple[Mode, ...]:
        return get_args(Mode) if self.config.baseline is None else ("full",)

    def weights(self) -> Any:
        """The last checkpoint's."""
        if self.config.baseline is None:
            return self.folder.restore("weights", untrained(self.arena.config, self.arena.world))
        return self.folder.restore("weights", self._baseline.untrained(np.random.default_rng(0)))

    def policy(self, planner: Mode = "full", weights: Any = None) -> Policy:
        """With the given weights, or the last checkpoint's."""
        if planner not in self.modes:
            raise InputError(
                f"unknown planner {planner!r} for {self.config.method}; choose from {', '.join(self.modes)}"
            )
        weights, arena = self.weights() if weights is None else weights, self.arena
        if self.config.baseline is None:
            return policy_of(arena.config, arena.world, arena.interface, weights, planner)
        return self._baseline.policy(weights)

    @property
    def _baseline(self) -> BaselineMethod:
        return cast(BaselineMethod, self.method)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.arena.close()
