"""Nearest neighbours and cheapest routes, by SciPy. An exported runner has `commands.export.search` instead."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

__all__ = ["KDTree", "search_from"]


def search_from(start: int, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The node before each on its cheapest route, negative if there is none.

    The edges out of node n are those from `firsts[n]` to `firsts[n + 1]`. Of twin edges the cheaper counts.
    """
    graph = csr_array((costs, heads, firsts), (len(firsts) - 1,) * 2)
    return dijkstra(graph, indices=start, return_predecessors=True)[1]
