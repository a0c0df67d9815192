"""Where a point or a disc needs landmarks: close together in narrow passages, and far apart on open floor."""

import numpy as np

from ..core.motion import thin_out
from ..core.space import Space
from .field import Field

SIGHT = 104.0
"""In steps, the longest straight motion between two such landmarks."""
OPEN_SPACING = 3
"""Off the middle line of a passage, landmarks are at least this many spacings apart."""


def medial_axis(field: Field, space: Space, radius: float, spacing: float, rng: np.random.Generator) -> np.ndarray:
    """Places that each stand for a disc of free floor about them.

    The ridges of the field come first. They run down the middle of every passage and through every door, and
    neighbouring discs on them overlap, so whatever the robot can pass is joined. The rest shorten the routes.
    """
    step = float(space.step[0])
    room = (field.pitch * np.sqrt(field.squares) - radius) / step
    look = max(round(step / field.pitch), 1)
    padded = np.pad(room, look, "edge")
    height, width = room.shape
    slope = np.zeros_like(room)
    for down, right in (shift for shift in np.ndindex(3, 3) if shift != (1, 1)):
        beside = padded[down * look :, right * look :][:height, :width]
        slope = np.maximum(slope, (beside - room) * step / (look * field.pitch * float(np.hypot(down - 1, right - 1))))
    ridge = (slope < 0.5) & (room > 0)
    every = max(int(spacing * step / field.pitch), 1)
    wanted = ridge.copy()
    wanted[::every, ::every] |= room[::every, ::every] >= spacing
    rows, columns = np.nonzero(wanted)
    room = room[rows, columns]
    ridge = ridge[rows, columns]
    order = np.lexsort((rng.random(len(room)), -room, ~ridge))
    # On a lattice, routes would tie, and an exported runner might break the ties another way.
    places = (np.stack([columns, rows], 1) + rng.uniform(-0.02, 0.02, (len(rows), 2))) * field.pitch
    spacings = np.clip(0.7 * room, np.where(ridge, spacing, OPEN_SPACING * spacing), max(0.35 * SIGHT, spacing))
    return thin_out(space, places[order].astype(np.float32), spacings[order])
