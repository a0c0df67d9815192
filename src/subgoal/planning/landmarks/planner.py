"""Plans by joining a task's ends to the roadmap, and searching."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.networks import MLP
from ...core.plans import Cost, Plan
from ...core.search import KDTree
from ...core.space import Space
from ...core.world import World
from ..graph import ARRIVED, Graph, route_from
from ..network import planner_network
from ..tree import regrow
from .leaves import goal_poses, longest_leaf, surcharge
from .roadmap import LEAST_COST, Roadmap
from .shorten import shortened
from .sources import Exits, LandmarkSource, landmark_source

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings


class LandmarkWeights(NamedTuple):
    net: MLP
    roadmap: Roadmap

    @classmethod
    def init(cls, settings: LandmarkPlannerSettings, space: Space, rng: np.random.Generator) -> LandmarkWeights:
        return cls(planner_network(space.waves(space.low).size, settings, rng), Roadmap.empty(space))


@dataclass(frozen=True, eq=False)
class LandmarkPlanner:
    settings: LandmarkPlannerSettings
    world: World
    roadmap: Roadmap
    cost: Cost

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        world, room = self.world, self.settings.room
        for exits in self._source.exits(start, goal_poses(self.settings, world, goal)):
            if len(waypoints := self._search(exits, missed)):
                if room is not None and world.mapped and not (world.sight or len(missed)):
                    waypoints = shortened(world, waypoints, room)
                steps = self.cost.steps(waypoints[:-1], waypoints[1:])
                return Plan("ok", waypoints, regrow(steps), float(steps.sum()))
        return Plan.failed("no_route", world.space)

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        """A landmark to explore from, if there is any. The less it was visited, the likelier."""
        odds = (1.0 + self.roadmap.visits) ** -2
        return rng.choice(self.roadmap.landmarks, 1, p=odds / odds.sum()) if len(odds) else self.roadmap.landmarks

    def _search(self, exits: Exits, missed: np.ndarray) -> np.ndarray:
        """Returns the cheapest waypoints, or none. The exits' poses are nodes too, numbered after the landmarks."""
        poses = np.concatenate([self.roadmap.landmarks, *exits.paths])
        ends = len(self.roadmap.landmarks) + np.cumsum([0, *map(len, exits.paths[:-1])])
        tails, heads = self._links(poses, ends, exits.links)
        costs = np.maximum(self.cost(poses[tails], poses[heads]), LEAST_COST)
        graph = self._graph.joined(Graph.of(len(poses), tails, heads, costs))
        if len(missed):
            concerned = (self.world.space.distance(poses[:, None], missed[:, 1]) <= self.world.sight).any(-1)
            edges = np.flatnonzero(concerned[graph.heads])
            leaves = poses[graph.tails[edges]], poses[graph.heads[edges]]
            graph.costs[edges] += surcharge(self.settings, self.world, missed, *leaves)
        route, after = route_from(ends[0], graph.way(ends[1:], graph.costs_to_go(ends[1:])))
        return poses[route] if after == ARRIVED else poses[:0]

    def _links(self, poses: np.ndarray, ends: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The edges along the exits, between those and the landmarks near them, and from the start to a near goal."""
        space, start, goals = self.world.space, ends[0], ends[1:]
        own = np.arange(start, len(poses))
        longest = 2 * longest_leaf(self.settings, self.world)
        gaps, near = self._index.query(space.lattice(poses[own]), count, distance_upper_bound=longest)
        linked = self._source.links(gaps)
        further = np.delete(own, ends - start)
        inner = np.concatenate([np.repeat(own, count)[linked.ravel()], further - 1])
        outer = np.concatenate([near[linked], further])
        leaving = inner < ends[1:].min(initial=len(poses))
        direct = goals[space.distance(poses[start], poses[goals]) <= self._source.longest_direct]
        tails = np.concatenate([np.where(leaving, inner, outer), np.full(len(direct), start)])
        return tails, np.concatenate([np.where(leaving, outer, inner), direct])

    @cached_property
    def _index(self) -> KDTree:
        return self.world.space.index(self.roadmap.landmarks)

    @cached_property
    def _graph(self) -> Graph:
        return self.roadmap.graph()

    @cached_property
    def _source(self) -> LandmarkSource:
        return landmark_source(self.settings, self.world)
