"""Nearest neighbours and cheapest routes with NumPy alone. They give what `subgoal.core.search` gives by SciPy."""

import numpy as np
from numpy.typing import ArrayLike


class KDTree:
    """As SciPy's, by brute force. A plan makes too few queries to repay a tree."""

    def __init__(self, data: np.ndarray, boxsize: np.ndarray) -> None:
        self.data = data
        self._periods = np.where(boxsize > 0, boxsize, np.inf)

    def query(self, points: np.ndarray, count: int, distance_upper_bound: float) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.array([np.append(self._gaps(point), np.full(count, np.inf)) for point in points])
        nearest = np.argsort(gaps, 1)[:, :count]
        gaps = np.take_along_axis(gaps, nearest, 1)
        within = gaps < distance_upper_bound
        return np.where(within, gaps, np.inf), np.where(within, nearest, len(self.data))

    def query_ball_point(self, point: np.ndarray, radius: float) -> np.ndarray:
        return np.flatnonzero(self._gaps(point) <= radius)

    def _gaps(self, point: np.ndarray) -> np.ndarray:
        apart = abs(self.data - point)
        return np.linalg.norm(np.minimum(apart, self._periods - apart), axis=1)


def search_from(start: int, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    return search_from_any([start], costs, heads, firsts)[1]


def search_from_any(
    starts: ArrayLike, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's least cost, and the node before it. A pass relaxes the edges out of the nodes that just improved."""
    to_come = np.full(len(firsts) - 1, np.inf)
    previous = np.full(len(firsts) - 1, -1)
    improved = np.array(starts)
    to_come[improved] = 0
    while len(improved):
        counts = firsts[improved + 1] - firsts[improved]
        edges = np.repeat(firsts[improved] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        tails = np.repeat(improved, counts)
        offers = to_come[tails] + costs[edges]
        better = np.flatnonzero(offers < to_come[heads[edges]])
        better = better[np.argsort(offers[better])]
        improved, best = np.unique(heads[edges[better]], return_index=True)
        to_come[improved] = offers[better[best]]
        previous[improved] = tails[better[best]]
    return to_come, previous
