"""Nearest neighbours and cheapest routes, by SciPy. An export has `runtime.search` in its place."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

__all__ = ["KDTree", "search_from", "search_from_any"]


def search_from(start: int, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The node before each on its cheapest route, negative if there is none."""
    graph = csr_array((costs, heads, firsts), (len(firsts) - 1,) * 2)
    return dijkstra(graph, indices=start, return_predecessors=True)[1]


def search_from_any(
    starts: ArrayLike, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's least cost from any of the starts, and the node before it.

    The edges out of node n are those from `firsts[n]` to `firsts[n + 1]`. Of twin edges the cheaper counts.
    """
    graph = csr_array((costs, heads, firsts), (len(firsts) - 1,) * 2)
    return dijkstra(graph, indices=starts, return_predecessors=True, min_only=True)[:2]
