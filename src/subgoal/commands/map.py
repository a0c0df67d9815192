"""`subgoal map`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tyro.conf import FlagCreatePairsOff, Positional

from subgoal.commands.command import Command, Outcome
from subgoal.config import Config, parse
from subgoal.config.tasks import DRIVE_RADIUS, OriginYaw
from subgoal.core.values import Results
from subgoal.errors import InputError
from subgoal.maps.build import lattice_parts, map_of
from subgoal.maps.files import files_of
from subgoal.maps.grid import distance_field
from subgoal.maps.survey import Survey


def inspect_map(
    file: str | Path,
    *,
    at: ArrayLike | None = None,
    radius: float | None = None,
    resolution: float | None = None,
    keepout: str | Path | None = None,
    free_grey: bool = False,
    origin_yaw: OriginYaw | None = None,
    out: str | Path | None = None,
) -> Results:
    """Says how a map is read, and what a robot can reach of it. With `out`, also writes a PNG preview there."""
    named = {"map": str(file), "keepout": keepout and str(keepout), "radius": radius, "resolution": resolution}
    config = parse(named | {"free_grey": free_grey, "origin_yaw": origin_yaw}, Config)
    place = None if at is None else np.array(at, float)
    if place is not None and (place.shape != (2,) or not (abs(place) < 1e30).all()):
        raise InputError(f"at must be a finite x and y, not {place.tolist()}")
    whole = map_of(config)
    cropped = whole.cropped()
    usual = DRIVE_RADIUS if whole.metric else 0.0
    radius = usual if config.radius is None else config.radius
    field = distance_field(cropped.blocked, cropped.resolution, lattice_parts(cropped, radius))
    survey = Survey(whole, cropped, field, radius)
    facts = survey.facts() | ({} if place is None else survey.facts_at(place))
    if out is None:
        return facts
    from subgoal.commands.preview import preview

    out = Path(out).expanduser()
    read = (path for name in (file, keepout) if name for path in files_of(Path(name).expanduser()))
    if out.exists() and any(map(out.samefile, read)):
        raise InputError(f"the preview would overwrite {out}; choose another --out")
    try:
        preview(survey, place).savefig(out, dpi=130, format="png")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --out") from None
    return facts | {"preview": str(out)}


def _in_words(facts: Results) -> str:
    cells = facts["y_axis"] == "down" and facts["resolution"] == 1
    unit = "cells" if cells else "m"
    area = "cells" if cells else "m²"
    (left, bottom), (right, top) = facts["bounds"]
    yaw = facts["origin"][2]
    doors = facts["narrow_doors"]
    sizes = ", ".join(f"{size:,.4g}" if size < 1e3 else f"{size:,.0f}" for size in facts["region_areas"][:5])
    lines = [
        "Size: {width}×{height} cells".format(**facts) + ("" if cells else f" of {facts['resolution']:g} m"),
        f"Frame: x from {left:.10g} to {right:.10g}, y from {bottom:.10g} to {top:.10g} {unit}"
        + f"; y points {facts['y_axis']}"
        + (f"; the image is turned by {yaw:g} rad" if yaw else ""),
        f"Free: {facts['free_area']:,.1f} {area}"
        + " ({free_cells:,} cells; {unknown_cells:,} are unknown and {keepout_cells:,} kept out)".format(**facts),
        f"Regions for a radius of {facts['radius']:g}: {facts['regions']}"
        + (f", the largest of {sizes} {area}" if sizes else ""),
        f"Doors too narrow: {len(doors)}" + (", the widest being" if len(doors) > 5 else ""),
        *("  about {width:.2f} wide at ({x}, {y})".format(**door) for door in doors[:5]),
        *facts["notes"],
    ]
    if "free" in facts:
        cramped = facts["free"] and not facts["fits"]
        lines.append(f"That point: {facts['cell']}" + (", but too near a wall" if cramped else ""))
    return "\n".join([*lines, f"Preview: {facts['preview']}"])


@dataclass(frozen=True, kw_only=True)
class InspectMap(Command):
    """Say how a map is read, and write a preview."""

    file: Positional[Path]
    """A ROS map's YAML file, an image, or a text or MovingAI map."""
    at: tuple[float, float] | None = None
    """Also say whether this x and y is free."""
    radius: float | None = None
    """Of the robot. By default 0.22 m for an image, and 0 for text."""
    resolution: float | None = None
    """Metres to a pixel of a bare image, or to a cell of a text map."""
    keepout: Path | None = None
    """A mask, in a map's format, that is painted where the robot must not go."""
    free_grey: FlagCreatePairsOff[bool] = False
    """Let free_thresh decide on grey 205, the map saver's colour for unknown space."""
    origin_yaw: OriginYaw | None = None
    """For a map whose origin has a yaw: apply it, as RViz does, or ignore it, as Nav2's costmaps and AMCL do."""
    out: Path | None = None
    """Where the preview goes. By default NAME-preview.png in the working folder."""

    def __call__(self) -> Outcome:
        facts = inspect_map(**replace(self, out=self.out or Path(f"{self.file.stem}-preview.png")).arguments)
        return Outcome(facts, _in_words(facts))
