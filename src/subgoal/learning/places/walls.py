"""Finds the walls that run through cells, so that no place holds both sides of one."""

from typing import NamedTuple

import numpy as np

from subgoal.core.rows import take
from subgoal.planning.places.cells import Cells, keys_of

ANGLES = 24
"""Of the walls that are looked for."""
MOST_CROSSINGS = 0.02
"""Steps across a wall that is not quite at one of those angles, as a share of the visits on its emptier side."""
SAMPLE, LEAST_SAMPLE = 30_000, 80
"""The visits that all angles are tried on: in all, and in a cell. Only the best angles are tried on the rest."""
BEST_ANGLES = 3


class Visits(NamedTuple):
    """Both ends of every step."""

    cell: np.ndarray
    own: np.ndarray  # from the cell's corner
    other: np.ndarray  # the step's other end


def with_walls(cells: Cells, before: np.ndarray, after: np.ndarray) -> Cells:
    """Takes the poses at both ends of steps. A cell is cut by a plane that hardly any step crosses."""
    size = before.shape[1]
    own = np.concatenate([before, after])
    corners = np.floor(own / cells.sides[:size])
    keys, first, cell, counts = np.unique(keys_of(corners), return_index=True, return_inverse=True, return_counts=True)
    corners *= cells.sides[:size]
    visits = Visits(cell, own - corners, np.concatenate([after, before]) - corners)
    sample = take(
        visits, np.random.default_rng(0).random(len(cell)) * counts[cell] < max(SAMPLE / len(keys), LEAST_SAMPLE)
    )
    normals = _normals(size)
    rough = np.stack([_narrowest(sample, np.tile(normal, (len(keys), 1)))[0] for normal in normals])
    best = np.full(len(keys), np.inf)
    planes = np.zeros((len(keys), size + 1))
    for ranked in rough.argsort(0)[:BEST_ANGLES]:
        likely = rough[ranked, np.arange(len(keys))] <= 3 * MOST_CROSSINGS
        crossings, along = _narrowest(take(visits, likely[cell]), normals[ranked])
        better = crossings < best
        best[better] = crossings[better]
        planes[better] = np.column_stack([normals[ranked], along + (corners[first] * normals[ranked]).sum(1)])[better]
    return cells._replace(cut=keys[best <= MOST_CROSSINGS], planes=planes[best <= MOST_CROSSINGS])


def _narrowest(visits: Visits, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the least share of steps that cross a plane with its normal, and how far along that plane lies."""
    cell = visits.cell
    ends = np.sort([(points * normals[cell]).sum(1) for points in (visits.own, visits.other)], axis=0).ravel()
    owner = np.tile(cell, 2)
    order = np.argsort(ends + 4 * abs(ends).max(initial=1) * owner, kind="stable")
    along = ends[order]
    owner = owner[order]
    counts = np.bincount(cell, minlength=len(normals))
    closed = np.cumsum(order >= len(cell))
    spanning = np.arange(1, len(order) + 1) - 2 * closed
    below = closed - (np.cumsum(counts) - counts)[owner]
    emptier = np.minimum(below, counts[owner] - below - spanning)
    width = np.diff(along, append=along[-1:])
    at = np.flatnonzero((emptier > 0) & (width > 0))
    shares = (spanning[at] + 1e-3 / (1 + width[at])) / emptier[at]
    least = np.full(len(normals), np.inf)
    np.minimum.at(least, owner[at], shares)
    at = at[shares == least[owner[at]]]
    middles = np.zeros(len(normals))
    middles[owner[at]] = along[at] + width[at] / 2
    return least, middles


def _normals(size: int) -> np.ndarray:
    """Each axis, and in the plane of the first two every angle."""
    if size == 1:
        return np.eye(1)
    angles = np.arange(ANGLES) * np.pi / ANGLES
    turned = np.pad(np.stack([np.cos(angles), np.sin(angles)], 1).round(12), ((0, 0), (0, size - 2)))
    return np.concatenate([turned, np.eye(size)[2:]])
