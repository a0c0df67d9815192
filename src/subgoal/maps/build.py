"""Puts a config's robot on its map, and refuses a map that is too large for it."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from subgoal.config import Config
from subgoal.config.tasks import MazeSettings
from subgoal.errors import InputError
from subgoal.maps.bodies import BODIES, Body
from subgoal.maps.files import read_floor, with_keepout
from subgoal.maps.grid import backtracker, distance_field, thinned
from subgoal.maps.maze import Maze
from subgoal.maps.occupancy import Map
from subgoal.maps.ros import MOST_PIXELS

SMALL_MAZE = 256
"""Free cells, up to which landmarks are spread evenly."""
BENCHMARK_CELLS = 15 * 15
EVEN_SHARE = 0.05
"""Of the limit on the area, what is left where landmarks could be sparse and are not."""


class Robot(NamedTuple):
    body: str
    """Its name in `BODIES`."""
    most_area: float = math.inf
    """Of free floor, in cells or square metres."""
    usual_spacing: float = 0.45
    """Of landmarks. Closer ones are more, so the limit on the area falls."""


def maze_of(config: Config, robot: Robot, stored: Map | None = None) -> Maze:
    """On the config's own map, unless one is given. The maze's settings have what was decided from the map."""
    chosen = cropped_map_of(config) if stored is None else stored
    body = BODIES[robot.body](config.maze)
    radius = config.radius or 0.0
    settings = _decided(config.maze, body, chosen, radius)
    if stored is None:
        _check_area(replace(config, maze=settings), robot, body, chosen)
    field = distance_field(chosen.blocked, chosen.resolution, lattice_parts(chosen, radius))
    return Maze(chosen, field, body, radius, settings)


def map_of(config: Config) -> Map:
    """The map that a config names, or else its generated maze."""
    if config.map is None:
        rng = np.random.default_rng(config.maze_seed)
        walls = thinned(backtracker(config.maze.size, rng), config.maze.removed, rng)
        found = Map(walls.astype(np.uint8), config.resolution or 1.0)
    else:
        found = read_floor(Path(config.map).expanduser(), config.resolution, config.free_grey, config.origin_yaw)
    if config.keepout is None:
        return found
    return with_keepout(found, Path(config.keepout).expanduser(), config.origin_yaw)


def cropped_map_of(config: Config) -> Map:
    whole = map_of(config)
    return whole.cropped() if whole.metric else whole


def _decided(settings: MazeSettings, body: Body, chosen: Map, radius: float) -> MazeSettings:
    if settings.landmarks == "sparse" and body.length:
        raise InputError("maze.landmarks cannot be 'sparse' for a body: they stand for discs of free floor")
    if settings.landmarks is None:
        small = chosen.exact_for(radius) and chosen.free_area <= SMALL_MAZE
        settings = replace(settings, landmarks="even" if small or body.length else "sparse")
    if settings.route_allowance is None:
        settings = replace(settings, route_allowance=3.0 if chosen.size.prod() > BENCHMARK_CELLS else 0.0)
    return settings


def _check_area(config: Config, robot: Robot, body: Body, chosen: Map) -> None:
    closeness = min(getattr(config.planner, "spacing", np.inf) * config.maze.step / robot.usual_spacing, 1)
    most = robot.most_area * closeness ** (len(body.coordinates) if body.length else 2)
    fix = " with landmarks this close; raise planner.spacing" if closeness < 1 else ""
    if config.maze.landmarks == "even" and not body.length:
        most *= EVEN_SHARE
        fix = fix or " with even landmarks"
    if chosen.free_area > np.round(most):
        unit = "free cells" if chosen.resolution == 1 and not chosen.metric else "m² of free floor"
        raise InputError(f"the map has {chosen.free_area:,.0f} {unit}; the limit for {config.task} is {most:,.0f}{fix}")


def lattice_parts(chosen: Map, radius: float) -> int:
    """Into how many parts the field cuts a cell: enough to know a clearance to a fiftieth of the radius."""
    pitch = max(radius / 4, 0.02) if radius else 0.06
    parts = 2 if chosen.exact_for(radius) else math.ceil(chosen.resolution / pitch)
    if chosen.cells.size * parts**2 > MOST_PIXELS:
        area, most = (cells * (chosen.resolution / parts) ** 2 for cells in (chosen.cells.size * parts**2, MOST_PIXELS))
        raise InputError(f"the map spans an area of {area:,.0f}; the limit with a radius of {radius:g} is {most:,.0f}")
    return parts
