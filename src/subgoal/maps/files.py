"""Reads a map of any format, with its keep-out mask."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.maps import grid, ros
from subgoal.maps.occupancy import FREE, KEEPOUT, WALL, Map
from subgoal.maps.text import read_text, read_walls


def map_of(config: Config) -> Map:
    """The map that a config names, or else its generated maze."""
    if config.map is None:
        walls = grid.backtracker(config.maze.size, np.random.default_rng(config.maze_seed))
        found = Map(walls.astype(np.uint8), config.resolution or 1.0)
    else:
        found = read_map(Path(config.map).expanduser(), config.resolution, config.free_grey)
        if found.blocked.all():
            hint = "; check negate, mode and free_thresh" * found.metric
            raise InputError(f"{config.map} has no free cell{hint}")
    return found if config.keepout is None else with_keepout(found, Path(config.keepout).expanduser())


def read_map(path: Path, resolution: float | None = None, free_grey: bool = False) -> Map:
    """The name's ending tells a YAML file or an image from text."""
    if description := _description(path, resolution):
        return ros.read_image(path, description, free_grey)
    return Map(read_walls(path).astype(np.uint8), resolution or 1.0)


def files_of(path: Path) -> list[Path]:
    """Those that reading a map opens."""
    return [path, ros.describe(path, read_text(path)).image_beside(path)] if _is_yaml(path) else [path]


def with_keepout(base: Map, path: Path) -> Map:
    """Forbids the free cells under the mask's occupied ones. A mask that has no frame of its own takes the map's."""
    mask = read_map(path, None if _is_yaml(path) else base.resolution)
    if mask.metric != base.metric:
        raise InputError(f"{path} and the map must both be images or both be text, since y runs opposite ways in them")
    if not _is_yaml(path):
        if mask.cells.shape != base.cells.shape:
            raise InputError(f"{path} differs in size from the map, and has no YAML file to say where it lies")
        mask = replace(mask, origin=base.origin)
    # Looking both ways misses no cell, whichever of the two is the finer.
    rows, columns = np.nonzero(~base.blocked)
    under = mask.kind_at(mask.inward(_centres(base, rows, columns))) == WALL
    marks = base.inward(_centres(mask, *np.nonzero(mask.cells == WALL)))
    kinds, cells = base.kind_at(marks), base.cells.copy()
    if len(marks) and (kinds < 0).all() and not under.any():
        raise InputError(f"all that {path} forbids lies off the map; check its origin and resolution")
    cells[rows[under], columns[under]] = cells[grid.cells(marks[kinds == FREE] / base.resolution)] = KEEPOUT
    if (cells != FREE).all():
        raise InputError(f"{path} forbids the whole map; a mask is black where the robot must not go")
    return replace(base, cells=cells)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _description(path: Path, resolution: float | None) -> ros.Description | None:
    if _is_yaml(path):
        if resolution is not None:
            raise InputError(f"{path} states its own resolution; leave out --resolution")
        return ros.describe(path, read_text(path))
    if path.suffix.lower() not in ros.IMAGE_SUFFIXES:
        return None
    if resolution is None:
        raise InputError(f"{path} is a bare image; name its YAML file instead, or pass --resolution in metres a pixel")
    return ros.Description.bare(path, resolution)


def _centres(owner: Map, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return owner.outward((np.stack([columns, rows], -1) + 0.5) * owner.resolution)
