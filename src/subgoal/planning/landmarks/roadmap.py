"""Landmarks, joined by the learned cost."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.motion import neighbour_pairs, thin_out
from ...core.plans import Cost
from ...core.space import Space
from ...core.world import World
from ..graph import Graph
from .leaves import longest_leaf

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

LEAST_CLEARANCE = 0.4
"""The room that a landmark needs, in steps."""
LEAST_COST = 1e-6
"""What an edge costs at least, whatever the cost model says."""


class Roadmap(NamedTuple):
    landmarks: np.ndarray  # landmark, pose
    pairs: np.ndarray  # pair, end: landmarks with no known wall between them
    clearance: np.ndarray  # pair
    costs: np.ndarray  # pair, direction
    witnessed: np.ndarray  # pair: a robot has travelled it
    visits: np.ndarray  # landmark

    @classmethod
    def empty(cls, space: Space) -> Roadmap:
        landmarks = np.zeros((0, space.size), np.float32)
        costs = np.zeros((0, 2), np.float32)
        return cls(
            landmarks, np.zeros((0, 2), np.int32), np.zeros(0, np.float32), costs, np.zeros(0, bool), np.zeros(0, int)
        )

    def graph(self) -> Graph:
        tails, heads = self.pairs.ravel(), self.pairs[:, ::-1].ravel()
        return Graph.of(len(self.landmarks), tails, heads, np.maximum(self.costs.ravel(), LEAST_COST))

    def extended(
        self, world: World, settings: LandmarkPlannerSettings, candidates: np.ndarray, most: int | None = None
    ) -> Roadmap:
        """Adds the candidates that lie in no landmark's neighbourhood, the first ones first. Call `priced` next."""
        space = world.space
        known = len(self.landmarks)
        if known:
            gaps = space.index(self.landmarks).query(space.lattice(candidates), distance_upper_bound=settings.spacing)
            candidates = candidates[np.isinf(gaps[0])]
        candidates = candidates[world.clearance(candidates, candidates) > LEAST_CLEARANCE]
        landmarks = np.concatenate([self.landmarks, thin_out(space, candidates, settings.spacing)])
        landmarks = landmarks[:most]
        pairs = neighbour_pairs(space, landmarks, known, settings.neighbours, longest_leaf(settings, world))
        clearance = world.clearance(*landmarks[pairs.T])
        return self._replace(
            landmarks=landmarks,
            pairs=np.concatenate([self.pairs, pairs[clearance > 0]], dtype=np.int32),
            clearance=np.concatenate([self.clearance, clearance[clearance > 0]]),
            witnessed=np.pad(self.witnessed, (0, int((clearance > 0).sum()))),
        )

    def priced(self, cost: Cost) -> Roadmap:
        costs = np.zeros(self.pairs.shape, np.float32)
        for first in range(0, len(costs), 4096):
            batch = slice(first, first + 4096)
            one, other = self.landmarks[self.pairs[batch].T]
            costs[batch, 0] = cost(one, other, self.clearance[batch])
            costs[batch, 1] = cost(other, one, self.clearance[batch])
        return self._replace(costs=costs)
