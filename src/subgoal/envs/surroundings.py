"""What an exported runner makes again of its environment."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from subgoal.core.world import Adapter, World
from subgoal.maps.bodies import BODIES
from subgoal.maps.field import Field
from subgoal.maps.maze import Maze
from subgoal.maps.occupancy import Map

Manifest = Any
"""An export's manifest.json, with its objects as namespaces."""
Arrays = Mapping[str, np.ndarray]


class Surroundings(NamedTuple):
    world: World
    adapter: Adapter
    driver: Callable[..., Any] | None = None
    """Makes what answers `Runner.drive`, for a robot with a laser."""


def stored_maze(manifest: Manifest, arrays: Arrays) -> Maze:
    settings = manifest.config.maze
    cells = Map.in_frame(arrays["map.cells"], manifest.frame)
    field = Field(arrays["field.squares"], float(arrays["field.pitch"]))
    return Maze(cells, field, BODIES[manifest.body](settings), manifest.radius, settings)
