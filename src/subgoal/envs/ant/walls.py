"""The collision query of `ant-maze`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...maps.maze import Maze, strew
from ..gym.adapter import GymAdapter
from ..surroundings import Arrays, Manifest, Surroundings, stored_maze

if TYPE_CHECKING:
    from subgoal.envs.gym.measures import Measures

CELL = 4.0
BODY_RADIUS = 0.5
"""Nearer to a wall than this, no stance keeps the legs off it."""


@dataclass(eq=False)
class AntClearance:
    """The map's collision query, for a disc. The simulator's origin is the middle of the map, and its y points up."""

    maze: Maze
    """A point on the same map."""
    measures: Measures

    def __post_init__(self) -> None:
        self.calls = 0
        self._step = float(np.mean(self.measures.step))
        self._scale = np.array([CELL, -CELL], np.float32)
        self._corner = (-self._scale * self.maze.map.size / 2 - self.measures.origin).astype(np.float32)

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        cells = self.maze.world.clearance(self._on_map(start), self._on_map(end)) * self.maze.settings.step
        self.calls += len(cells)
        return (CELL * cells - BODY_RADIUS) / self._step

    def overlap(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        self.calls += len(start)
        cells = (BODY_RADIUS + margin * self._step) / CELL
        return self.maze.world.clearance.overlap(
            self._on_map(start), self._on_map(end), cells / self.maze.settings.step
        )

    def _on_map(self, pose: np.ndarray) -> np.ndarray:
        return ((pose - self._corner) / self._scale).clip(-1, np.add(self.maze.map.size, 1).astype(np.float32))

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        fine = spacing * self._step / CELL / self.maze.settings.step
        return strew(self.maze, fine, rng) * self._scale + self._corner


def ant_surroundings(manifest: Manifest, arrays: Arrays) -> Surroundings:
    adapter = GymAdapter(manifest.measures)
    return Surroundings(adapter.world(AntClearance(stored_maze(manifest, arrays), manifest.measures)), adapter)
