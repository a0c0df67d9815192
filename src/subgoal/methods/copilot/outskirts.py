"""Chooses where a robot that explores over places goes next."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from subgoal.planning.places.graph import Atlas
from subgoal.planning.places.travelled import travelled

CLOSE = 6.0
"""Nodes within this many steps of each other are neighbours."""
WELL_VISITED = 120
"""Visits to the median node, from which there is little left to find between the known places."""


class Outskirts:
    def __init__(self, atlas: Atlas) -> None:
        graph = atlas.graph
        self._atlas = atlas
        self._forward = travelled(graph)
        close = travelled(graph, (graph.steps <= CLOSE).astype(float))
        visits = np.pad(graph.visits, (0, len(graph.places) - len(graph.keys)))
        self._crowding = visits + close.maximum(close.T) @ visits

    def draw(self, place: np.ndarray, goal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Returns a place that can be reached. The less it and its neighbours were visited, the likelier.

        A door out of a busy room has busy neighbours. So once all is well visited and the goal still unknown, a
        place's own visits decide.
        """
        atlas, graph = self._atlas, self._atlas.graph
        if not len(graph.keys):
            return place
        reachable = breadth_first_order(self._forward, atlas.near(place, 1)[0], return_predecessors=False)
        reachable = reachable[reachable < len(graph.keys)]
        shut_in = np.median(graph.visits) > WELL_VISITED and not atlas.goal_nodes(goal)[1]
        odds = (10.0 + (graph.visits if shut_in else self._crowding)[reachable]) ** -2.0
        return graph.places[rng.choice(reachable, p=odds / odds.sum())]
