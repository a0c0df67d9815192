"""Landmarks are shared by every context, but what their edges cost is not."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...core.plans import Cost, Plan, Planner
from ...core.world import World
from .roadmap import Roadmap
from .sources import landmark_source

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings


@dataclass(frozen=True, eq=False)
class EvenCost:
    """A sum of these is least where every leaf costs `leaf`, so sub-goals crowd where the going is hard."""

    cost: Cost
    leaf: float

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        return (self.leaf + self.cost(start, end, clearance) ** 2 / self.leaf) / 2

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.cost.steps(start, end)


def evened(cost: Cost, settings: LandmarkPlannerSettings) -> Cost:
    return EvenCost(cost, settings.leaf_cost) if settings.leaf_cost else cost


def pricing(
    roadmap: Roadmap, world: World, settings: LandmarkPlannerSettings, cost: Cost
) -> Callable[[np.ndarray], Roadmap]:
    """A function from a pose to the roadmap as it is in that pose's context."""
    caution = landmark_source(settings, world).charges(roadmap)

    def priced(pose: np.ndarray) -> Roadmap:
        own = roadmap._replace(landmarks=world.space.in_context(roadmap.landmarks, pose)).priced(cost)
        return own if caution is None else caution.charged(own)

    return priced


class ContextPlanner:
    """Makes a planner for each task's context, and keeps the latest."""

    def __init__(
        self, world: World, priced: Callable[[np.ndarray], Roadmap], build: Callable[[Roadmap], Planner]
    ) -> None:
        self._space = world.space
        self._planner = lru_cache(64)(lambda pose: build(priced(np.frombuffer(pose, np.float32))))

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        return self._planner_at(start)(start, goal, missed)

    def frontier(self, rng: np.random.Generator) -> np.ndarray:
        return self._planner_at(self._space.low).frontier(rng)  # type: ignore[attr-defined]

    def _planner_at(self, pose: np.ndarray) -> Planner:
        return self._planner(self._space.in_context(self._space.low, pose).astype(np.float32).tobytes())
