"""The way from every node to a goal: by search over the graph, or by the planner network alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ...core.networks import MLP
from ...core.space import Space
from ..graph import ARRIVED, Graph, Way
from ..network import Estimates, planner_network, split_cost
from .graph import PlaceGraph
from .placing import SLOTS, Placing

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

LOTTERY_PASSES = 12
SETTLED = 4.5
"""The change in a gate's cost below which no further pass is made."""
BESIDE = 4.5
"""In steps, the longest edge between neighbours."""
WAVES = 96


class Router(Protocol):
    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        """To any of some nodes. `missed` are those at which the robot has stalled, or that it failed to reach."""


@dataclass(frozen=True, eq=False)
class SearchRouter:
    graph: PlaceGraph
    surcharge: float

    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        """Search takes a gate's best outcome, so each pass charges that one for what the others would cost."""
        graph, gated = self.graph, self._gated
        plain = graph.costs + self._charges(missed)
        priced = Graph(len(graph.places), graph.tails, graph.heads, plain.copy())
        for more in range(LOTTERY_PASSES)[::-1]:
            left = priced.costs_to_go(goals)
            outcomes = np.minimum(left[graph.heads[gated]], 2 * left[np.isfinite(left)].max() + 1)
            expected = np.bincount(graph.tails[gated], graph.odds[gated] * outcomes)[graph.tails[gated]]
            charged = plain[gated] + np.maximum(expected - outcomes, 0)
            if not more or (abs(charged - priced.costs[gated]) < SETTLED).all():
                break
            priced.costs[gated] = charged
        return priced.way(goals, left)

    def _charges(self, missed: Sequence[int]) -> np.ndarray:
        """Where a robot has stalled, it goes on by short edges. A long one may be free from only a part of its cell."""
        graph = self.graph
        misses = np.bincount(np.array(missed, int), minlength=len(graph.places))
        beside = misses > 0
        beside[graph.heads[beside[graph.tails] & (graph.steps <= BESIDE)]] = True
        return self.surcharge * misses[graph.heads] + beside[graph.tails] * graph.steps**2

    @cached_property
    def _gated(self) -> np.ndarray:
        return np.flatnonzero(self.graph.tails >= len(self.graph.keys))


class PlaceNetwork(NamedTuple):
    """The planner network, with the random Fourier features by which it sees a place."""

    waves: np.ndarray  # coordinate, wave
    net: MLP

    @classmethod
    def init(cls, settings: LandmarkPlannerSettings, space: Space, rng: np.random.Generator) -> PlaceNetwork:
        directions = rng.standard_normal((space.size, WAVES))
        directions /= np.linalg.norm(directions[:-SLOTS], axis=0)
        directions[-SLOTS:] *= 0.5
        waves = directions * 2 * np.pi / np.geomspace(4, 600, WAVES)
        periods = np.where(space.wraps, space.extent / space.step, 1)[:, None] / (2 * np.pi)
        waves = np.where(space.wraps[:, None], (waves * periods).round() / periods, waves)
        return cls(waves.astype(np.float32), planner_network(2 * WAVES + 1, settings, rng))

    def features(self, space: Space, graph: PlaceGraph) -> np.ndarray:
        phases = (graph.places / space.step) @ self.waves
        gates = np.arange(len(phases)) >= len(graph.keys)
        return np.concatenate([np.cos(phases), np.sin(phases), 3 * gates[:, None]], 1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class TreeRouter:
    """Splits a task at the network's likeliest midpoint, and then its first half, down to a leaf. It reads no edge."""

    settings: LandmarkPlannerSettings
    space: Space
    places: np.ndarray
    estimates: Estimates
    placing: Placing
    cells: int
    """How many of the places are visited cells. The others are gates."""

    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        @cache
        def way(node: int) -> tuple[int, float]:
            if node in goals:
                return ARRIVED, 0.0
            outward = self.estimates.outward(node)
            end = goal = goals[outward[goals].argmin()]
            near = self._leaves_from(node)
            for _ in range(self.settings.depth):
                if outward[end] <= self.settings.reach and near[end]:
                    break
                scores = split_cost(outward, self.estimates.inward(end))
                scores[[node, end, *missed]] = np.inf
                scores[~near & (outward[end] <= 2 * self.settings.reach)] = np.inf
                end = scores.argmin()
            return end, outward[goal]

        return way

    def _leaves_from(self, node: int) -> np.ndarray:
        """Marks the nodes at which a leaf may end. A robot that aimed past a key would not pick it up."""
        modes = self.places[:, -SLOTS:][:, self.placing.modes]
        gates = np.arange(len(modes)) >= self.cells
        near = self.space.distance(self.places, self.places[node, :-SLOTS]) <= self.settings.reach
        return near & (gates | (abs(modes - modes[node]) < 1).all(1))
