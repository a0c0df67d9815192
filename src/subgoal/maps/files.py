"""Reads a map of any format, with its keep-out mask."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.text import read_text
from ..errors import InputError
from .occupancy import FREE, KEEPOUT, WALL, Map
from .ros import IMAGE_SUFFIXES, Description, describe, read_image, read_paint
from .text import read_walls

if TYPE_CHECKING:
    from subgoal.config.tasks import OriginYaw


def read_floor(path: Path, resolution: float | None, free_grey: bool, yaw: OriginYaw | None) -> Map:
    """A map that has some."""
    found = read_map(path, resolution, free_grey, yaw)
    if found.blocked.all():
        hint = "; check negate, mode and free_thresh" if found.metric else ""
        raise InputError(f"{path} has no free cell{hint}")
    return found


def read_map(path: Path, resolution: float | None = None, free_grey: bool = False, yaw: OriginYaw | None = None) -> Map:
    """The name's ending tells a YAML file or an image from text."""
    if description := _description(path, resolution, yaw):
        return read_image(path, description, free_grey)
    return Map(read_walls(path).astype(np.uint8), resolution or 1.0)


def files_of(path: Path) -> list[Path]:
    """Those that reading a map opens."""
    return [path, describe(path, read_text(path)).image_beside(path)] if _is_yaml(path) else [path]


def with_keepout(base: Map, path: Path, yaw: OriginYaw | None) -> Map:
    """Forbids the free cells under the mask's paint. A mask that has no frame of its own takes the map's."""
    description = _description(path, None if _is_yaml(path) else base.resolution, yaw)
    mask = read_paint(path, description) if description else read_map(path, base.resolution)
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
    kinds = base.kind_at(marks)
    cells = base.cells.copy()
    if len(marks) and (kinds < 0).all() and not under.any():
        raise InputError(f"all that {path} forbids lies off the map; check its origin and resolution")
    cells[rows[under], columns[under]] = KEEPOUT
    columns, rows = (marks[kinds == FREE] / base.resolution).astype(int).T
    cells[rows, columns] = KEEPOUT
    if KEEPOUT not in cells:
        raise InputError(f"{path} forbids nothing: none of its paint lies on the map's free floor")
    if (cells != FREE).all():
        raise InputError(f"{path} forbids the whole map; a mask is white, and painted where the robot must not go")
    return replace(base, cells=cells)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _description(path: Path, resolution: float | None, yaw: OriginYaw | None) -> Description | None:
    if _is_yaml(path):
        if resolution is not None:
            raise InputError(f"{path} states its own resolution; leave out --resolution")
        return _turned(path, describe(path, read_text(path)), yaw)
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return None
    if resolution is None:
        raise InputError(f"{path} is a bare image; name its YAML file instead, or pass --resolution in metres a pixel")
    return Description(path.name, resolution)


def _turned(path: Path, description: Description, yaw: OriginYaw | None) -> Description:
    """ROS's own tools disagree about an origin's yaw, so only the user can say which frame the robot has."""
    x, y, turn = description.origin
    if yaw is None and abs(turn) > 1e-6:
        raise InputError(
            f"the origin of {path} has a yaw of {turn:g}, which Nav2's AMCL and costmaps ignore and RViz applies; "
            "pass --origin-yaw ignore if they localise your robot, or else --origin-yaw apply"
        )
    return description._replace(origin=(x, y, 0.0)) if yaw == "ignore" else description


def _centres(owner: Map, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return owner.outward((np.stack([columns, rows], -1) + 0.5) * owner.resolution)
