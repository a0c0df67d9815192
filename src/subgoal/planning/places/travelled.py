"""The graph for SciPy's algorithms, which an export does without."""

import numpy as np
from scipy.sparse import csr_array

from subgoal.planning.places.graph import PlaceGraph


def travelled(graph: PlaceGraph, weights: np.ndarray | None = None) -> csr_array:
    """The edges that robots have gone along, with their costs or with other weights."""
    known = graph.odds > 0
    weights = graph.costs if weights is None else weights
    return csr_array((weights[known], (graph.tails[known], graph.heads[known])), (len(graph.places),) * 2, float)
