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


def least_costs(starts: ArrayLike, costs: np.ndarray, heads: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Each pass relaxes the edges out of the nodes that just improved."""
    least = np.full(len(firsts) - 1, np.inf)
    improved = np.array(starts, int)
    least[improved] = 0
    while len(improved):
        counts = firsts[improved + 1] - firsts[improved]
        edges = np.repeat(firsts[improved] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        offers = np.repeat(least[improved], counts) + costs[edges]
        better = offers < least[heads[edges]]
        np.minimum.at(least, heads[edges[better]], offers[better])
        improved = np.unique(heads[edges[better]])
    return least
