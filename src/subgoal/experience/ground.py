"""Makes the `Ground` of stored steps.

Two tracks that are merely near each other may have a wall between them, however near they are. Two that cross cannot.
So a patch is the tracks in one small cell that cross each other, in the plane of the first two coordinates.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from subgoal.core.rows import take
from subgoal.core.values import Transitions
from subgoal.core.world import World
from subgoal.planning.ground import Ground
from subgoal.planning.places.cells import keys_of
from subgoal.planning.places.placing import LEAP, Placing

PARTNERS = 1, 2, 3, 4, 7, 12, 20
"""Within a cell, each track is tried against those that come so many after it: against all, if they are few."""
BRIDGED = 2
"""The most passages in a row that a link may pass over."""
THIN = 12
"""Tracks in a cell up to which they are also tried against those of the cells about it."""
TOUCH = 1e-3
"""In cells, the gap at which two tracks meet."""


class Passages(NamedTuple):
    """Each is a track's way through one cell, taken to be straight. They are in the order of time."""

    start: np.ndarray  # in cells
    move: np.ndarray
    modes: np.ndarray
    goes_on: np.ndarray  # to the next passage


def ground_of(world: World, steps: Transitions, placing: Placing | None = None) -> Ground:
    """The steps are oldest first. Their poses may go on with a place's slots."""
    space = world.space
    steps = steps._replace(pose=steps.pose[:, : space.size], next_pose=steps.next_pose[:, : space.size])
    lengths = space.distance(steps.pose, steps.next_pose)
    if not lengths.any() or space.context.any():
        return Ground.empty()
    fast = float(np.quantile(lengths[lengths > 0], 0.9))
    side = max(float(np.clip(1.5 * fast, world.tolerance / 8, world.tolerance / 2)), fast / 8)
    counted = np.zeros(0, bool) if placing is None else placing.modes
    passages = _passages(world, steps, placing, side)
    cell = np.unique(_keys(passages, 1, 0), return_inverse=True)[1]
    patch = _groups(_crossings(passages, cell), len(cell))
    kept = _counts(patch, cell)
    thin = np.flatnonzero(np.bincount(cell)[cell] <= THIN)
    few = take(passages, thin)
    met = np.hstack([thin[_crossings(few, np.unique(_keys(few, 3, at), return_inverse=True)[1])] for at in range(3)])
    rows = np.flatnonzero(kept)
    track = np.cumsum(~passages.goes_on) - ~passages.goes_on
    onward = np.stack([rows[:-1], rows[1:]])[:, (np.diff(track[rows]) == 0) & (np.diff(rows) <= BRIDGED + 1)]
    met = np.hstack([met, met[::-1]])
    met[1] += passages.goes_on[met[1]]  # a robot that changes tracks where they meet comes to the other's next passage
    met = met[:, kept[met].all(0)]
    _, first, numbers, sizes = np.unique(patch[rows], return_index=True, return_inverse=True, return_counts=True)
    middles = passages.start[rows] + passages.move[rows] / 2
    means = np.stack([np.bincount(numbers, column) / sizes for column in middles.T], 1)
    poses = space.confine((4 * means).round() / 4 * side * space.step + space.low).astype(np.float32)  # no logged pose
    order = np.argsort(poses[:, 0], kind="stable")
    patch[rows] = np.argsort(order)[numbers]
    tails, heads = patch[np.hstack([onward, met])]
    links = csr_array((tails != heads, (tails, heads)), (len(order),) * 2)
    links.eliminate_zeros()
    modes = np.zeros((len(order), len(counted)), np.float32)
    modes[:, counted] = passages.modes[rows[first[order]]]
    heads, firsts = links.indices.astype(np.int32), links.indptr.astype(np.int32)
    return Ground(side, world.tolerance, poses[order], modes, counted, heads, firsts)


def _passages(world: World, steps: Transitions, placing: Placing | None, side: float) -> Passages:
    """A long step is cut into parts, and the steps within one cell are taken together. A jump covers no ground."""
    space = world.space
    moves = (space.offset(steps.pose, steps.next_pose) / side).astype(np.float32)
    lengths = np.linalg.norm(moves, axis=1)
    leaps = lengths * side > LEAP * max(side, 1)
    closes = (steps.later == 0) | steps.failed
    closes[-1] = True
    parts = np.where(leaps, 1, np.ceil(lengths).clip(1)).astype(np.int32)
    step = np.repeat(np.arange(len(moves)), parts + closes)
    share = ((np.arange(len(step)) - (np.cumsum(parts + closes) - parts - closes)[step]) / parts[step]).astype(
        np.float32
    )
    ends = share == 1
    poses = np.where(
        ends[:, None], steps.next_pose[step], steps.pose[step] + share[:, None] * moves[step] * side * space.step
    )
    points = space.lattice(poses) / side
    modes = np.zeros((len(step), 0), np.float32)
    if placing is not None and placing.modes.any():
        before, after = (placing.slots(senses)[:, placing.modes] for senses in (steps.senses, steps.next_senses))
        modes = np.where(ends[:, None], after[step], before[step])
    breaks = ends | leaps[step]
    keys = _keys(Passages(points, points, modes, ~ends), 1, 0)
    rows = np.flatnonzero(breaks | np.roll(breaks, 1) | (keys != np.roll(keys, 1)))
    move = space.offset(poses[rows], np.roll(poses[rows], -1, 0)) / side * ~breaks[rows, None]
    return Passages(points[rows], move.astype(np.float32), modes[rows], ~ends[rows])


def _keys(passages: Passages, width: int, shift: int) -> np.ndarray:
    """Of the cells that they begin in, or of blocks of so many cells. The odd shift keeps a grid's squares inside."""
    return keys_of(np.hstack([np.floor((passages.start + shift + 0.0137) / width), passages.modes.round()]))


def _crossings(passages: Passages, cell: np.ndarray) -> np.ndarray:
    """Two rows, of passages that lie in one cell and meet."""
    order = np.argsort(cell, kind="stable")
    counts = np.bincount(cell)
    firsts = (np.cumsum(counts) - counts)[cell[order]]
    rank = np.arange(len(cell)) - firsts
    sizes = counts[cell[order]]
    pairs = [np.zeros((2, 0), int)]
    for ahead in PARTNERS:
        own = np.flatnonzero(2 * ahead <= sizes)
        pair = order[np.stack([own, firsts[own] + (rank[own] + ahead) % sizes[own]])]
        pairs.append(pair[:, _meet(passages, *pair)])
    return np.hstack(pairs)


def _meet(passages: Passages, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each has an end on either side of the other, and their boxes overlap: beyond the plane, to within half a cell."""
    apart = (passages.start.take(other, 0) - passages.start.take(one, 0)).astype(np.float32).T
    own, theirs = passages.move.take(one, 0).T, passages.move.take(other, 0).T
    leeway = np.where(np.arange(len(apart)) < 2, TOUCH, 0.5)[:, None]
    meet = (abs(apart + (theirs - own) / 2) <= (abs(own) + abs(theirs)) / 2 + leeway).all(0)
    for line, start, move in ((own, apart, theirs), (theirs, -apart, own)) if len(apart) > 1 else ():
        first = line[0] * start[1] - line[1] * start[0]
        change = line[0] * move[1] - line[1] * move[0]
        meet &= abs(first + change / 2) <= abs(change) / 2 + TOUCH * np.hypot(line[0], line[1])
    return meet


def _groups(pairs: np.ndarray, count: int) -> np.ndarray:
    return connected_components(csr_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count)))[1]


def _counts(patch: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Marks the passages whose patch counts. Beside a large one, a track that only clips the cell is passed over."""
    sizes = np.bincount(patch)[patch]
    largest = np.zeros(cell.max() + 1, int)
    np.maximum.at(largest, cell, sizes)
    return (sizes > 2) | (largest[cell] < THIN)
