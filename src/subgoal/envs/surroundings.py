"""What an exported runner makes again of its environment."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core.world import Adapter, World
from ..maps.bodies import BODIES
from ..maps.field import Field
from ..maps.maze import Maze
from ..maps.occupancy import Map

Manifest = Any
"""An export's manifest.json, with its objects as namespaces."""
Arrays = Mapping[str, np.ndarray]


class Surroundings(NamedTuple):
    world: World
    adapter: Adapter


def stored_maze(manifest: Manifest, arrays: Arrays) -> Maze:
    settings = manifest.config.maze
    cells = Map.in_frame(arrays["map.cells"], manifest.frame)
    field = Field(arrays["field.squares"], float(arrays["field.pitch"]))
    return Maze(cells, field, BODIES[manifest.body](settings), manifest.radius, settings)
