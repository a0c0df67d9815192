"""Finds the walls that run through cells, so that no place holds both sides of one."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from subgoal.core.rows import put, take
from subgoal.planning.places.cells import Cells
from subgoal.planning.places.placing import SLOTS

ANGLES = 16
"""Of the walls that are looked for."""
MOST_CROSSINGS = 0.02
"""Steps across a wall that is not quite at one of those angles, as a share of the visits on its emptier side."""
SAMPLE, LEAST_SAMPLE = 30_000, 80
"""The visits that all angles are tried on: in all, and in a cell. Only the best is tried on the rest."""
PROMISING = 0.15
"""The same share, up to which a plane is turned to fit better."""
TURNS = np.outer(np.pi / ANGLES / np.array([1, 2, 2, 4, 4, 8, 16, 32]), [1, -1]).ravel()
NARROWEST = 1e-4
"""In steps. A narrower gap between two steps is only their rounding."""
WELL_VISITED = 12
"""Passages through a node."""


class Visits(NamedTuple):
    """Both ends of every step."""

    cell: np.ndarray
    own: np.ndarray  # from the cell's corner
    other: np.ndarray  # the step's other end


class Cuts(NamedTuple):
    rank: np.ndarray  # the lower, the likelier a wall
    crossed: np.ndarray  # as a share of the visits on the emptier side
    planes: np.ndarray


def with_walls(cells: Cells, starts: np.ndarray, moves: np.ndarray) -> Cells:
    """Takes the places where steps begin, and their changes of pose. A cell is cut where hardly any step crosses."""
    points = np.concatenate([starts, starts + np.pad(moves, ((0, 0), (0, SLOTS)))])
    keys, first, cell, counts = np.unique(
        cells.in_modes(points), return_index=True, return_inverse=True, return_counts=True
    )
    corners = np.floor(points[first, :-SLOTS] / cells.sides[:-SLOTS]) * cells.sides[:-SLOTS]
    own = points[:, :-SLOTS] - corners[cell]
    visits = Visits(cell, own, own + np.concatenate([moves, -moves]))
    sample = take(
        visits, np.random.default_rng(0).random(len(cell)) * counts[cell] < max(SAMPLE / len(keys), LEAST_SAMPLE)
    )
    best = reduce(_better, (_narrowest(sample, np.tile(normal, (len(keys), 1))) for normal in _normals(moves.shape[1])))
    visits = take(visits, (best.crossed <= PROMISING)[cell])
    best = _narrowest(visits, best.planes[:, :-1])
    for turn in TURNS if moves.shape[1] > 1 else ():
        normals = best.planes[:, :-1].copy()
        normals[:, :2] = normals[:, :2] @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
        best = _better(best, _narrowest(take(visits, ((best.crossed > 0) | (best.rank > 0.1))[visits.cell]), normals))
    best.planes[:, -1] += (corners * best.planes[:, :-1]).sum(1)
    return cells._replace(cut=keys[best.crossed <= MOST_CROSSINGS], planes=best.planes[best.crossed <= MOST_CROSSINGS])


def _better(one: Cuts, other: Cuts) -> Cuts:
    put(one, other.rank < one.rank, take(other, other.rank < one.rank))
    return one


def _narrowest(visits: Visits, normals: np.ndarray) -> Cuts:
    """For each cell, the best plane with its normal."""
    cell = visits.cell
    own, other = ((points * normals[cell]).sum(1) for points in (visits.own, visits.other))
    ends = np.concatenate([np.minimum(own, other), np.maximum(own, other)])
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
    at = np.flatnonzero((emptier > 0) & (width > NARROWEST))
    shares = (spanning[at] + 1 + 1e-3 / (1 + width[at])) / emptier[at]  # one more, so that a stray visit is no wall
    least = np.full(len(normals), np.inf)
    np.minimum.at(least, owner[at], shares)
    at = at[shares == least[owner[at]]]
    middles = np.zeros(len(normals))
    middles[owner[at]] = along[at] + width[at] / 2
    crossed = np.full(len(normals), np.inf)
    crossed[owner[at]] = spanning[at] / emptier[at]
    return Cuts(least, crossed, np.column_stack([normals, middles]))


def _normals(size: int) -> np.ndarray:
    """Each axis, and in the plane of the first two every angle."""
    if size == 1:
        return np.eye(1)
    angles = np.arange(ANGLES) * np.pi / ANGLES
    turned = np.pad(np.stack([np.cos(angles), np.sin(angles)], 1).round(12), ((0, 0), (0, size - 2)))
    return np.concatenate([turned, np.eye(size)[2:]])


def beyond_a_wall(
    keys: np.ndarray, tails: np.ndarray, heads: np.ndarray, goes_on: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the steps that begin, and those that end, on the emptier side of a wall that no plane has fitted.

    A passage through a node joins the neighbours that it came from and went to. In a well-visited node with one
    side, the passages join all of the neighbours.
    """
    leaves = tails != heads
    passage = np.cumsum(np.append(0, (leaves | ~goes_on)[:-1]))
    count = passage[-1] + 1
    rows = np.flatnonzero(leaves)
    ends = np.stack([tails[rows], heads[rows]]).astype(np.int64)
    doors, door = np.unique(ends * len(keys) + ends[::-1], return_inverse=True)
    leaving, entering = door.reshape(2, -1) + count
    uncut = abs(keys[tails[rows]] - keys[heads[rows]]) != 1  # steps across a cut show only that it fits badly
    stays = uncut & goes_on[rows]
    links = np.append(passage[rows[uncut]], passage[rows[stays]] + 1), np.append(leaving[uncut], entering[stays])
    side = connected_components(csr_array((np.ones(len(links[0])), links), (count + len(doors),) * 2))[1]
    sizes = np.bincount(side[:count], minlength=side.max() + 1)
    node_of = np.zeros(len(sizes), int)
    node_of[side[passage]] = tails
    node_of[side[entering]] = heads[rows]
    largest = np.zeros(len(keys), int)
    np.maximum.at(largest, node_of, sizes)
    main = np.zeros_like(largest)
    main[node_of[sizes == largest[node_of]]] = np.flatnonzero(sizes == largest[node_of])
    halved = np.isin(keys + 1, keys) | np.isin(keys - 1, keys)
    beyond = (main[node_of] != np.arange(len(sizes))) & (halved | (largest >= WELL_VISITED))[node_of]
    at_end = beyond[side[passage]]
    at_end[rows] = beyond[side[entering]] | ~uncut
    return beyond[side[passage]], at_end
