"""`subgoal map`."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config import DRIVE_RADIUS, Config, parse
from subgoal.envs.build import lattice_parts
from subgoal.errors import InputError
from subgoal.maps.files import files_of, map_of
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
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Says how a map is read, and what a robot can reach of it. With `out`, also writes a PNG preview there."""
    named = {"map": str(file), "keepout": keepout and str(keepout), "radius": radius, "resolution": resolution}
    config: Config = parse(named | {"free_grey": free_grey})
    place = None if at is None else np.array(at, float)
    if place is not None and (place.shape != (2,) or not (abs(place) < 1e30).all()):
        raise InputError(f"at must be a finite x and y, not {place.tolist()}")
    whole = map_of(config)
    cropped, radius = whole.cropped(), DRIVE_RADIUS * whole.metric if config.radius is None else config.radius
    field = distance_field(cropped.blocked, cropped.resolution, lattice_parts(cropped, radius))
    survey = Survey(whole, cropped, field, radius)
    facts = survey.facts() | ({} if place is None else survey.facts_at(place))
    if out is None:
        return facts
    from subgoal.pictures.preview import preview

    out = Path(out).expanduser()
    read = (path for name in (file, keepout) if name for path in files_of(Path(name).expanduser()))
    if out.exists() and any(map(out.samefile, read)):
        raise InputError(f"the preview would overwrite {out}; choose another --out")
    try:
        preview(survey, place).savefig(out, dpi=130, format="png")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --out") from None
    return facts | {"preview": str(out)}


def summary(facts: dict[str, Any]) -> str:
    cells = facts["y_axis"] == "down" and facts["resolution"] == 1
    unit, area = ("cells", "cells") if cells else ("m", "m²")
    ((left, bottom), (right, top)), doors = facts["bounds"], facts["narrow_doors"]
    sizes = ", ".join(f"{size:,.4g}" if size < 1e3 else f"{size:,.0f}" for size in facts["region_areas"][:5])
    lines = [
        "Size: {width}×{height} cells".format(**facts) + f" of {facts['resolution']:g} m" * (not cells),
        f"Frame: x from {left:.10g} to {right:.10g}, y from {bottom:.10g} to {top:.10g} {unit}"
        + f"; y points {facts['y_axis']}"
        + f"; the image is turned by {facts['origin'][2]:g} rad" * bool(facts["origin"][2]),
        f"Free: {facts['free_area']:,.1f} {area}"
        + " ({free_cells:,} cells; {unknown_cells:,} are unknown and {keepout_cells:,} kept out)".format(**facts),
        f"Regions for a radius of {facts['radius']:g}: {facts['regions']}"
        + f", the largest of {sizes} {area}" * bool(sizes),
        f"Doors too narrow: {len(doors)}" + ", the widest being" * (len(doors) > 5),
        *("  about {width:.2f} wide at ({x}, {y})".format(**door) for door in doors[:5]),
        *facts["notes"],
    ]
    if "free" in facts:
        lines.append(f"That point: {facts['cell']}" + ", but too near a wall" * (facts["free"] and not facts["fits"]))
    return "\n".join([*lines, f"Preview: {facts['preview']}"])
