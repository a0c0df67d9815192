"""The directed graph that every plan is searched on, whether its nodes come from a map or from visits."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ..core.search import least_costs

ARRIVED, NO_WAY = -1, -2


class Way(Protocol):
    def __call__(self, node: int) -> tuple[int, float]:
        """Returns the next node towards a goal, or `ARRIVED` or `NO_WAY`, and the cost that is left."""


class Graph(NamedTuple):
    """Its edges are in the order of their heads, and cost more than 0. Of twin edges the cheaper counts."""

    size: int
    tails: np.ndarray
    heads: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, size: int, tails: np.ndarray, heads: np.ndarray, costs: np.ndarray) -> Graph:
        order = np.argsort(heads.astype(np.int64) * size + tails)
        return cls(size, tails[order].astype(np.int32), heads[order].astype(np.int32), costs[order].astype(float))

    def joined(self, other: Graph) -> Graph:
        at = self.heads.searchsorted(other.heads)
        tails, heads, costs = (np.insert(own, at, more) for own, more in zip(self[1:], other[1:], strict=True))
        return Graph(max(self.size, other.size), tails, heads, costs)

    def costs_to_go(self, goals: np.ndarray) -> np.ndarray:
        """Searches backwards from the goals, for each node's least cost to any of them."""
        firsts = self.heads.searchsorted(np.arange(self.size + 1, dtype=np.int32)).astype(np.int32)
        return least_costs(goals, self.costs, self.tails, firsts)

    def following(self, goals: np.ndarray, left: np.ndarray) -> np.ndarray:
        """Each node's next, by its `costs_to_go`. A tie goes to the higher number, so an export agrees with its run."""
        best = np.flatnonzero(left[self.heads] + self.costs == left[self.tails])
        following = np.full(self.size, NO_WAY)
        np.maximum.at(following, self.tails[best], self.heads[best])
        following[np.isinf(left)] = NO_WAY
        following[goals] = ARRIVED
        return following

    def way(self, goals: np.ndarray, left: np.ndarray) -> Way:
        following = self.following(goals, left)
        return lambda node: (following[node], left[node])


def route_from(first: int, way: Way) -> tuple[list[int], int]:
    """Returns the nodes along a way, and what comes after them: `ARRIVED`, `NO_WAY` or one of them again."""
    route = [first]
    while (following := way(route[-1])[0]) >= 0 and following not in route:
        route.append(following)
    return route, following
