"""Puts a config's robot on its map, and refuses a map that is too large for it."""

import math
from dataclasses import replace

import numpy as np

from subgoal.config import DRIVE, DRIVE_RADIUS, Config
from subgoal.envs.maze import Maze
from subgoal.envs.robots import BODIES
from subgoal.errors import InputError
from subgoal.maps.files import map_of
from subgoal.maps.grid import distance_field
from subgoal.maps.occupancy import Map
from subgoal.maps.ros import MOST_PIXELS

MOST_FREE_AREA = {"maze-point": 100_000, "maze-rigid": 2500, "maze-snake": 1000, DRIVE: 20_000}
"""In cells or square metres."""
USUAL_SPACING = {"maze-point": 0.45, "maze-rigid": 0.45, "maze-snake": 0.45, DRIVE: 0.2}
"""Of landmarks. Closer ones are more, so the limit on the area falls."""


def maze_of(config: Config, stored: Map | None = None) -> Maze:
    """On the config's own map, unless one is given."""
    settings, radius = config.maze, config.radius or 0.0
    if config.task == DRIVE:
        radius, drive = DRIVE_RADIUS if config.radius is None else radius, config.drive
        settings = replace(settings, step=drive.speed * drive.period, tolerance=drive.tolerance, cells_per_radian=1.0)
    if stored is None:
        stored = map_of(config)
        stored = stored.cropped() if stored.metric else stored
        _check_area(config, stored, settings.step)
    field = distance_field(stored.blocked, stored.resolution, lattice_parts(stored, radius))
    return Maze(stored, field, BODIES[config.task](settings), radius, settings)


def lattice_parts(chosen: Map, radius: float) -> int:
    """Into how many parts the field cuts a cell: enough to know a clearance to a fiftieth of the radius."""
    pitch = max(radius / 4, 0.02) if radius else 0.06
    parts = 2 if chosen.exact_for(radius) else math.ceil(chosen.resolution / pitch)
    if chosen.cells.size * parts**2 > MOST_PIXELS:
        area, most = (cells * (chosen.resolution / parts) ** 2 for cells in (chosen.cells.size * parts**2, MOST_PIXELS))
        raise InputError(f"the map spans an area of {area:,.0f}; the limit with a radius of {radius:g} is {most:,.0f}")
    return parts


def _check_area(config: Config, chosen: Map, step: float) -> None:
    closeness = min(getattr(config.planner, "spacing", np.inf) * step / USUAL_SPACING[config.task], 1)
    coordinates = 2 if config.task == DRIVE else len(BODIES[config.task](config.maze).coordinates)
    if chosen.free_area > (most := round(MOST_FREE_AREA[config.task] * closeness**coordinates)):
        unit = "free cells" if chosen.resolution == 1 and not chosen.metric else "m² of free floor"
        fix = " with landmarks this close; raise planner.spacing" if closeness < 1 else ""
        raise InputError(f"the map has {chosen.free_area:,.0f} {unit}; the limit for {config.task} is {most:,}{fix}")
