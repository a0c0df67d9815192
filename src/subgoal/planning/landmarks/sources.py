"""Where landmarks come from, and what is known of the ways between them: from a map, or from experience."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ...core.motion import way_out
from ...core.values import Experience
from ...core.world import World
from .leaves import longest_leaf
from .roadmap import Roadmap
from .traversal import Caution, traversed, visited

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

MOST_VISITED = 8192
"""The most landmarks without a map, where nothing else bounds the space of goals."""


class Exits(NamedTuple):
    """How a task's ends get on to the roadmap."""

    paths: list[np.ndarray]  # free ones, away from the start and then from each goal
    links: int  # landmarks that each of their poses is linked to


class LandmarkSource(Protocol):
    @property
    def longest_direct(self) -> float:
        """The longest task that may be one leaf, with no landmark in it."""

    def extended(self, roadmap: Roadmap, experience: Experience, rng: np.random.Generator) -> Roadmap:
        """With new landmarks and edges, and with what the experience says of them."""

    def charges(self, roadmap: Roadmap) -> Caution | None:
        """What edges cost beyond what the cost model says."""

    def exits(self, start: np.ndarray, goals: np.ndarray) -> Iterator[Exits]:
        """Ways on to the roadmap, to be tried in turn."""

    def links(self, gaps: np.ndarray) -> np.ndarray:
        """Marks the landmarks that a pose of an exit may be linked to, given their distances, nearest first."""


@dataclass(frozen=True, eq=False)
class MapLandmarks:
    settings: LandmarkPlannerSettings
    world: World

    @property
    def longest_direct(self) -> float:
        return longest_leaf(self.settings, self.world)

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

    def exits(self, start: np.ndarray, goals: np.ndarray) -> Iterator[Exits]:
        """An end may be too cramped to see the roadmap."""
        yield Exits([end[None] for end in (start, *goals)], self.settings.links)
        yield Exits([way_out(self.world, end) for end in (start, *goals)], 8 * self.settings.links)

    def links(self, gaps: np.ndarray) -> np.ndarray:
        return np.isfinite(gaps)


@dataclass(frozen=True, eq=False)
class VisitedLandmarks:
    settings: LandmarkPlannerSettings
    world: World

    @property
    def longest_direct(self) -> float:
        """The cost model may overlook a wall, which only the roadmap knows of."""
        return self.settings.spacing

    def extended(self, roadmap: Roadmap, experience: Experience, rng: np.random.Generator) -> Roadmap:
        candidates = rng.permutation(experience.poses[-len(experience.attempts.pose) :])
        roadmap = roadmap.extended(self.world, self.settings, candidates, MOST_VISITED)
        return traversed(roadmap, self.world.space, experience)

    def charges(self, roadmap: Roadmap) -> Caution | None:
        return Caution.of(roadmap, self.world.space, self.settings)

    def exits(self, start: np.ndarray, goals: np.ndarray) -> Iterator[Exits]:
        yield Exits([end[None] for end in (start, *goals)], self.settings.links)

    def links(self, gaps: np.ndarray) -> np.ndarray:
        """The further a link, the likelier an unknown wall."""
        near = gaps <= 2 * self.settings.spacing
        near[0, 0] = np.isfinite(gaps[0, 0])  # the robot is there, so it must get on to the roadmap somehow
        return near


def landmark_source(settings: LandmarkPlannerSettings, world: World) -> LandmarkSource:
    return MapLandmarks(settings, world) if world.mapped else VisitedLandmarks(settings, world)
