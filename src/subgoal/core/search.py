"""Nearest neighbours and cheapest routes, by SciPy. An export has `runtime.search` in its place."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

__all__ = ["KDTree", "least_costs"]


def least_costs(starts: ArrayLike, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Returns each node's least cost from any of the starts.

    The edges out of node n are those from `firsts[n]` to `firsts[n + 1]`. Of twin edges the cheaper counts.
    """
    return dijkstra(csr_array((costs, heads, firsts), (len(firsts) - 1,) * 2), indices=starts, min_only=True)
