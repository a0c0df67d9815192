"""Where landmarks come from, and what is known of the ways between them: from a map, or from experience."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..core.motion import way_out
from ..core.values import Experience
from ..core.world import World
from .landmark import surcharge
from .roadmap import Graph, Roadmap
from .traversal import Caution, traversed, visited

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

MOST_VISITED = 8192
"""The most landmarks without a map, where nothing else bounds the space of goals."""
Exits = tuple[np.ndarray, np.ndarray, int]
"""Free paths away from the start and from the goal, and to how many landmarks each of their poses is linked."""


class LandmarkSource(Protocol):
    def extended(self, roadmap: Roadmap, experience: Experience, rng: np.random.Generator) -> Roadmap:
        """With new landmarks and edges, and with what the experience says of them."""

    def charges(self, roadmap: Roadmap) -> Caution | None:
        """What edges cost beyond what the cost model says."""

    def exits(self, start: np.ndarray, goal: np.ndarray) -> Iterator[Exits]:
        """Ways on to the roadmap, to be tried in turn."""

    def links(self, gaps: np.ndarray) -> np.ndarray:
        """Marks the landmarks that a pose of an exit may be linked to, given their distances, nearest first."""

    def leaf_costs(
        self, graph: Graph, poses: np.ndarray, path: np.ndarray, costs: np.ndarray, missed: np.ndarray
    ) -> np.ndarray:
        """What search pays for the leaves that the network proposed, to which the cost model gave `costs`."""


@dataclass(frozen=True, eq=False)
class MapLandmarks:
    settings: LandmarkPlannerSettings
    world: World

    def extended(self, roadmap: Roadmap, experience: Experience, rng: np.random.Generator) -> Roadmap:
        """First from the map. Evenly spaced landmarks are then added to where attempts fail."""
        attempts = experience.attempts
        if not len(roadmap.landmarks):
            candidates = self.world.clearance.scatter(self.settings.spacing, rng)
        elif self.world.sight:
            candidates = attempts.pose[:0]
        else:
            candidates = attempts.pose[~attempts.won]
        roadmap = roadmap.extended(self.world, self.settings, candidates)
        return visited(roadmap, self.world.space, experience.poses[::16])[0]

    def charges(self, roadmap: Roadmap) -> None:
        return None

    def exits(self, start: np.ndarray, goal: np.ndarray) -> Iterator[Exits]:
        """An end may be too cramped to see the roadmap."""
        yield start[None], goal[None], self.settings.links
        yield way_out(self.world, start), way_out(self.world, goal), 8 * self.settings.links

    def links(self, gaps: np.ndarray) -> np.ndarray:
        return np.isfinite(gaps)

    def leaf_costs(
        self, graph: Graph, poses: np.ndarray, path: np.ndarray, costs: np.ndarray, missed: np.ndarray
    ) -> np.ndarray:
        return costs


@dataclass(frozen=True, eq=False)
class VisitedLandmarks:
    settings: LandmarkPlannerSettings
    world: World

    def extended(self, roadmap: Roadmap, experience: Experience, rng: np.random.Generator) -> Roadmap:
        candidates = rng.permutation(experience.poses[-len(experience.attempts.pose) :])
        roadmap = roadmap.extended(self.world, self.settings, candidates, MOST_VISITED)
        return traversed(roadmap, self.world.space, experience)

    def charges(self, roadmap: Roadmap) -> Caution | None:
        return Caution.of(roadmap, self.world.space, self.settings)

    def exits(self, start: np.ndarray, goal: np.ndarray) -> Iterator[Exits]:
        yield start[None], goal[None], self.settings.links

    def links(self, gaps: np.ndarray) -> np.ndarray:
        """The further a link, the likelier an unknown wall."""
        near = gaps <= 2 * self.settings.spacing
        near[0, 0] = np.isfinite(gaps[0, 0])  # the robot is there, so it must get on to the roadmap somehow
        return near

    def leaf_costs(
        self, graph: Graph, poses: np.ndarray, path: np.ndarray, costs: np.ndarray, missed: np.ndarray
    ) -> np.ndarray:
        """The cost model may overlook a wall, so a leaf counts only as the roadmap prices it.

        One at an end of the plan is not on the roadmap, and counts only if it is very short.
        """
        leaves = poses[path[:-1]], poses[path[1:]]
        costs = np.where(self.world.space.distance(*leaves) <= self.settings.spacing, costs, np.inf)
        if len(path) > 3:
            known = np.array(list(map(graph.cost, path[1:-2], path[2:-1])))
            costs[1:-1] = known + surcharge(self.world, missed, *leaves, self.settings)[1:-1]
        return costs


def landmark_source(settings: LandmarkPlannerSettings, world: World) -> LandmarkSource:
    return MapLandmarks(settings, world) if world.mapped else VisitedLandmarks(settings, world)
