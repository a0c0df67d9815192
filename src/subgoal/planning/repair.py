"""Search checks the planner network's tree, and replaces the parts that are blocked or wasteful."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.plans import Cost, Plan
from ..core.search import KDTree, search_from
from ..core.world import World
from .landmark import NONE_BARRED, LandmarkPlanner, Proposal, surcharge
from .roadmap import Graph, Roadmap, longest_leaf
from .shorten import shortened
from .sources import LandmarkSource, landmark_source
from .tree import regrow

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings


@dataclass(frozen=True, eq=False)
class RepairedPlanner:
    network: LandmarkPlanner
    roadmap: Roadmap

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        for pose in self.network.completions(start, goal):
            if route := self.repair(self.network.propose(start, pose, missed), missed):
                return _planned(self.network.cost, *route)
        return Plan.failed("no_route", self.network.world.space)

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """A landmark to explore from, if there is any. The less it was visited, the likelier."""
        odds = (1.0 + self.roadmap.visits) ** -2
        return rng.choice(self.roadmap.landmarks, 1, p=odds / odds.sum()) if len(odds) else self.roadmap.landmarks

    @cached_property
    def _index(self) -> KDTree:
        return self.network.world.space.index(self.roadmap.landmarks)

    @cached_property
    def _graph(self) -> Graph:
        return self.roadmap.graph()

    @cached_property
    def _source(self) -> LandmarkSource:
        return landmark_source(self.network.settings, self.network.world)

    def repair(self, proposal: Proposal, missed: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        exits = self._source.exits(*proposal.waypoints[[0, -1]])
        return next(filter(None, (self._search(proposal, *each, missed) for each in exits)), None)

    def _search(
        self, proposal: Proposal, leaving: np.ndarray, arriving: np.ndarray, neighbours: int, missed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The cheapest waypoints, with the depth at which each was proposed.

        `leaving` and `arriving` are free paths away from the start and the goal. The network's own leaves are
        discounted, so they stay wherever they are nearly as good as search's.
        """
        poses = np.concatenate([self.roadmap.landmarks, leaving, arriving])
        start = len(self.roadmap.landmarks)
        goal = len(poses) - len(arriving)
        tails, heads = self._links(poses, start, goal, neighbours)
        costs = self.network.cost(poses[tails], poses[heads])
        costs += surcharge(self.network.world, missed, poses[tails], poses[heads], self.network.settings)
        path = np.concatenate([[start], proposal.landmarks, [goal]])
        leaves = self._source.leaf_costs(self._graph, poses, path, proposal.costs, missed)
        tails, heads = np.concatenate([tails, path[:-1]]), np.concatenate([heads, path[1:]])
        costs = np.concatenate([costs, leaves * (1 - self.network.settings.slack)])
        previous = search_from(start, *self._with_edges(len(poses), tails, heads, costs, missed))
        if previous[goal] < 0:
            return None
        route = [goal]
        while route[-1] != start:
            route.append(previous[route[-1]])
        proposed = np.full(len(poses), np.inf)
        proposed[path] = proposal.depths
        return poses[route[::-1]], proposed[route[::-1]]

    def _links(self, poses: np.ndarray, start: int, goal: int, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        """Edges along the paths at the ends, and between those and the landmarks near them."""
        own = np.arange(start, len(poses))
        queries = self.network.world.space.lattice(poses[own])
        longest = 2 * longest_leaf(self.network.settings, self.network.world)
        gaps, near = self._index.query(queries, neighbours, distance_upper_bound=longest)
        linked = self._source.links(gaps)
        end = np.repeat(own, neighbours)[linked.ravel()]
        landmark = near[linked]
        out, back = np.arange(start, goal - 1), np.arange(goal, len(poses) - 1)
        tails = np.concatenate([np.where(end < goal, end, landmark), out, back + 1])
        return tails, np.concatenate([np.where(end < goal, landmark, end), out + 1, back])

    def _with_edges(
        self, size: int, tails: np.ndarray, heads: np.ndarray, costs: np.ndarray, missed: np.ndarray
    ) -> Graph:
        """The roadmap with more edges. They are inserted, not added, so that search picks the cheaper of twins."""
        graph, landmarks, world = self._graph, self.roadmap.landmarks, self.network.world
        known = graph.costs.astype(float)
        if len(missed):
            concerned = (world.space.distance(landmarks[:, None], missed[:, 1]) <= world.sight).any(-1)
            edges = np.flatnonzero(concerned[graph.heads])
            ends = landmarks[graph.firsts.searchsorted(edges, "right") - 1], landmarks[graph.heads[edges]]
            known[edges] += surcharge(world, missed, *ends, self.network.settings)
        order = np.argsort(tails)
        order = order[np.isfinite(costs[order])]
        firsts = np.pad(graph.firsts, (0, size - len(landmarks)), "edge")
        at = firsts[tails[order]]
        firsts = firsts + tails[order].searchsorted(np.arange(size + 1)).astype(firsts.dtype)
        return Graph(np.insert(known, at, costs[order]), np.insert(graph.heads, at, heads[order]), firsts)


@dataclass(frozen=True, eq=False)
class SearchingPlanner:
    """Answers a query on a map. Search would overrule the network's tree wherever that is dearer, so it makes none."""

    repaired: RepairedPlanner

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        network = self.repaired.network
        world = network.world
        for pose in network.completions(start, goal):
            ends = np.stack([start, pose])
            bare = Proposal(ends, np.zeros(2, int), NONE_BARRED, network.price(ends[:1], ends[1:], missed))
            if route := self.repaired.repair(bare, missed):
                waypoints, proposed = route
                if not (world.sight or len(missed)):
                    waypoints = shortened(world, waypoints, network.settings.room)
                return _planned(network.cost, waypoints, proposed)
        return Plan.failed("no_route", world.space)


def searches(settings: LandmarkPlannerSettings, world: World) -> bool:
    """Whether a `SearchingPlanner` makes the plans."""
    return world.mapped and settings.queries == "search"


def _planned(cost: Cost, waypoints: np.ndarray, proposed: np.ndarray) -> Plan:
    steps = cost.steps(waypoints[:-1], waypoints[1:])
    return Plan("ok", waypoints, regrow(steps, proposed), float(steps.sum()))
