"""The sub-task tree. A full tree of depth K is one array of 2^K + 1 waypoints."""

from collections.abc import Callable

import numpy as np

from subgoal.core.space import AnyArray


def nodes(depth: int, layer: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices of the midpoints that a layer adds, between those of their left and right ends."""
    half = 2 ** (depth - layer)
    middle = np.arange(half, 2**depth, 2 * half)
    return middle - half, middle, middle + half


def inner_nodes(depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`nodes` of all layers together."""
    left, middle, right = np.concatenate([nodes(depth, layer) for layer in range(1, depth + 1)], axis=1)
    return left, middle, right


def full_depths(depth: int) -> np.ndarray:
    """The layer that adds each waypoint of a full tree."""
    depths = np.zeros(2**depth + 1, int)
    for layer in range(1, depth + 1):
        depths[nodes(depth, layer)[1]] = layer
    return depths


def grow(
    choose: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    start: np.ndarray,
    goal: np.ndarray,
    depth: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 7: builds trees from the top, each midpoint from its two ends alone.

    `choose` returns midpoints and the draws that they came from. This returns the waypoints, and the draws in
    the order of `inner_nodes`, both with the nodes on the first axis.
    """
    waypoints = np.zeros((2**depth + 1, *start.shape), start.dtype)
    draws = []
    waypoints[0], waypoints[-1] = start, goal
    for layer in range(1, depth + 1):
        left, middle, right = nodes(depth, layer)
        waypoints[middle], drawn = choose(waypoints[left], waypoints[right])
        draws.append(drawn)
    return waypoints, np.concatenate(draws)


def log_probability(log_policy: Callable[..., AnyArray], waypoints: AnyArray, draws: AnyArray) -> AnyArray:
    """Proposition 1: log Pr(tree) is the sum of `log_policy(left, right, draw)` over its inner nodes."""
    left, _, right = inner_nodes(len(draws).bit_length())
    return log_policy(waypoints[left], waypoints[right], draws).sum(0)


def tree_cost(cost: Callable[[np.ndarray, np.ndarray], np.ndarray], waypoints: np.ndarray) -> np.ndarray:
    """Eq. 8: the costs of the sub-tasks of every layer, summed. `cost` gets flat batches of sub-tasks."""
    layers = [waypoints[:: 2**height] for height in range((len(waypoints) - 1).bit_length())]
    starts, ends = (np.concatenate([layer[part] for layer in layers]) for part in (slice(-1), slice(1, None)))
    size = waypoints.shape[-1]
    return cost(starts.reshape(-1, size), ends.reshape(-1, size)).reshape(starts.shape[:-1]).sum(0)


def coarsen(depths: np.ndarray, levels: int) -> np.ndarray:
    """Indices of the waypoints left when sibling leaves are merged `levels` times. In a full tree, layer K − levels."""
    kept = np.arange(len(depths))
    for _ in range(levels):
        own = depths[kept]
        kept = np.delete(kept, 1 + np.flatnonzero((own[1:-1] > own[:-2]) & (own[1:-1] > own[2:])))
    return kept


def regrow(costs: np.ndarray, proposed: np.ndarray) -> np.ndarray:
    """Depths that make a tree of a path, given the cost of each leaf.

    Each span is split at its shallowest proposed waypoint, or if it has none (all infinite), at half its cost.
    """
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
