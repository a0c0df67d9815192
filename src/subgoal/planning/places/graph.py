"""The places that robots have been in, joined by the ways that they went."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.search import KDTree
from ...core.space import Space
from .cells import Cells, look_up
from .placing import SLOTS, Placing


class Edges(NamedTuple):
    tails: np.ndarray
    heads: np.ndarray
    costs: np.ndarray
    steps: np.ndarray
    odds: np.ndarray


class PlaceGraph(NamedTuple):
    """Its first nodes are visited cells. The others are gates, for jumps and for changes of mode."""

    placing: Placing
    cells: Cells
    keys: np.ndarray  # visited cell, sorted
    places: np.ndarray  # node, place
    visits: np.ndarray  # visited cell
    boxes: np.ndarray  # visited cell, least and greatest, coordinate of the pose: its visits, in `Space.lattice`
    usual_start: np.ndarray  # slot: where episodes mostly begin
    tails: np.ndarray  # edge, in the order of the heads
    heads: np.ndarray
    costs: np.ndarray
    steps: np.ndarray  # edge: the part of its cost that is time
    odds: np.ndarray  # edge: out of a gate, how likely that outcome is; otherwise 1 if travelled, and 0 if guessed

    @classmethod
    def empty(cls, space: Space) -> "PlaceGraph":
        whole, real = np.zeros(0, np.int32), np.zeros(0, np.float32)
        places = np.zeros((0, space.size), np.float32)
        return cls(
            Placing.empty(),
            Cells.empty(space.size),
            np.zeros(0, np.int64),
            places,
            whole,
            np.zeros((0, 2, space.size - SLOTS), np.float32),
            np.zeros(SLOTS, np.float32),
            whole,
            whole,
            real,
            real,
            real,
        )

    def was_travelled(self, edges: np.ndarray) -> np.ndarray:
        return (self.odds[edges] == 1) | (self.tails[edges] >= len(self.keys))

    def edges(self, route: np.ndarray) -> np.ndarray:
        """The number of the edge between each two nodes of a route, or -1."""
        count = len(self.places)
        return look_up(
            self.heads.astype(np.int64) * count + self.tails, route[1:].astype(np.int64) * count + route[:-1]
        )


@dataclass(frozen=True, eq=False)
class Atlas:
    """Finds the nodes of robots and goals. It reads no edge."""

    space: Space
    graph: PlaceGraph

    def node(self, places: np.ndarray) -> np.ndarray:
        """That of each place's cell, or -1 if no robot has been in it."""
        return look_up(self.graph.keys, self.graph.cells.of_places(self.space.lattice(places)))

    def near(self, place: np.ndarray, count: int) -> np.ndarray:
        """Visited cells, nearest first, and the place's own before all."""
        found = self._index.query(self.space.lattice(place[None]), count, distance_upper_bound=np.inf)[1].ravel()
        found = np.concatenate([self.node(place[None]), found])
        return found[(found >= 0) & (found < len(self.graph.keys))]

    def goal_nodes(self, goal: np.ndarray) -> tuple[np.ndarray, bool]:
        """All that have the goal's pose, whatever else they hold. If there is none, the nearest, and False."""
        if len(own := self._at(goal)):
            return own, True
        nearest = self.space.distance(self._visited, goal).argmin()
        return np.union1d(self._at(self._visited[nearest, :-SLOTS]), [nearest]), False

    def within(self, goal: np.ndarray, radius: float) -> np.ndarray:
        """The cells from which a robot can get this near, be it across a thin wall. None if it has momentum."""
        if self.graph.placing.momentum:
            return np.zeros(0, int)
        point = self.space.lattice(np.pad(goal, (0, SLOTS))[None])[0, :-SLOTS]
        return np.flatnonzero(np.linalg.norm(point.clip(*self.graph.boxes.swapaxes(0, 1)) - point, axis=1) < radius)

    def _at(self, pose: np.ndarray) -> np.ndarray:
        key = self.graph.cells.of_poses(self.space.lattice(np.pad(pose, (0, SLOTS))[None]))
        nodes = np.flatnonzero(self._pose_keys == key)
        places = self._visited[nodes]
        places[:, :-SLOTS] = pose
        return nodes[self.node(places) == nodes]

    @property
    def _visited(self) -> np.ndarray:
        return self.graph.places[: len(self.graph.keys)]

    @cached_property
    def _pose_keys(self) -> np.ndarray:
        return self.graph.cells.of_poses(self.space.lattice(self._visited))

    @cached_property
    def _index(self) -> KDTree:
        return self.space.index(self._visited)
