"""The sub-task tree. A full tree of depth K is one array of 2^K + 1 waypoints."""

from collections.abc import Callable

import numpy as np


def nodes(depth: int, layer: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices of the midpoints that a layer adds, between those of their left and right ends."""
    half = 2 ** (depth - layer)
    middle = np.arange(half, 2**depth, 2 * half)
    return middle - half, middle, middle + half


def full_depths(depth: int) -> np.ndarray:
    """The layer that adds each waypoint of a full tree."""
    depths = np.zeros(2**depth + 1, int)
    for layer in range(1, depth + 1):
        depths[nodes(depth, layer)[1]] = layer
    return depths


def grow(choose: Callable[[np.ndarray, np.ndarray], np.ndarray], layer: np.ndarray, depth: int) -> np.ndarray:
    """Eq. 7: adds layers below one, each midpoint chosen from its two ends alone. Waypoints lie on the first axis."""
    for _ in range(depth):
        finer = np.empty((2 * len(layer) - 1, *layer.shape[1:]), layer.dtype)
        finer[::2] = layer
        finer[1::2] = choose(layer[:-1], layer[1:])
        layer = finer
    return layer


def layer_cost(cost: Callable[[np.ndarray, np.ndarray], np.ndarray], layer: np.ndarray) -> np.ndarray:
    """Eq. 8: the costs of a layer's sub-tasks, summed. `cost` gets a flat batch of them."""
    starts, ends = (part.reshape(-1, layer.shape[-1]) for part in (layer[:-1], layer[1:]))
    return cost(starts, ends).reshape(-1, *layer.shape[1:-1]).sum(0)


def coarsen(depths: np.ndarray, levels: int) -> np.ndarray:
    """Indices of the waypoints left when sibling leaves are merged `levels` times. In a full tree, layer K − levels."""
    kept = np.arange(len(depths))
    for _ in range(levels):
        own = depths[kept]
        kept = np.delete(kept, 1 + np.flatnonzero((own[1:-1] > own[:-2]) & (own[1:-1] > own[2:])))
    return kept


def regrow(costs: np.ndarray, proposed: np.ndarray | None = None) -> np.ndarray:
    """Depths that make a tree of a path, given the cost of each leaf.

    Each span is split at half its cost, unless a finite depth is `proposed` for some of its waypoints.
    """
    proposed = np.full(len(costs) + 1, np.inf) if proposed is None else proposed
    along = np.concatenate([[0], np.cumsum(costs)])
    depths = np.zeros(len(proposed), int)
    spans = [(0, len(costs), 1)]
    while spans:
        left, right, depth = spans.pop()
        if right - left > 1:
            inside = slice(left + 1, right)
            off_centre = abs(2 * along[inside] - along[left] - along[right])
            middle = left + 1 + int(np.lexsort((off_centre, proposed[inside]))[0])
            depths[middle] = depth
            spans += [(left, middle, depth + 1), (middle, right, depth + 1)]
    return depths
