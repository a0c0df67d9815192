"""The way from every node to a goal: by search over the graph, or by the planner network alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ...core.networks import MLP, mlp
from ...core.search import search_from_any
from ...core.space import AnyArray, Space, namespace
from ..landmark import split_cost
from .graph import PlaceGraph
from .placing import SLOTS, Placing

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

ARRIVED, NO_WAY = -1, -2
LOTTERY_PASSES = 12
SETTLED = 4.5
"""The change in a gate's cost below which no further pass is made."""
BESIDE = 4.5
"""In steps, the longest edge between neighbours."""
WAVES = 96


class Way(Protocol):
    def __call__(self, node: int) -> tuple[int, float]:
        """The next node, `ARRIVED` or `NO_WAY`, and the cost that is left."""


class Router(Protocol):
    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        """To any of some nodes. `missed` are those at which the robot has stalled, or that it failed to reach."""


@dataclass(frozen=True, eq=False)
class Search:
    graph: PlaceGraph
    surcharge: float

    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        left, costs = self._costs_to_go(goals, missed)
        graph = self.graph
        best = np.isfinite(left[graph.tails]) & (left[graph.heads] + costs == left[graph.tails])
        following = np.full(len(left), NO_WAY)
        np.maximum.at(following, graph.tails[best], graph.heads[best])  # a tie goes the same way in an export
        following[goals] = ARRIVED
        return lambda node: (following[node], left[node])

    def _costs_to_go(self, goals: np.ndarray, missed: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Search takes a gate's best outcome, so each pass charges that one for what the others would cost."""
        graph, gated = self.graph, self._gated
        plain = graph.costs + self._charges(missed)
        costs = plain.copy()
        for more in range(LOTTERY_PASSES)[::-1]:
            left = search_from_any(goals, *graph.backwards(costs))[0]
            outcomes = np.minimum(left[graph.heads[gated]], 2 * left[np.isfinite(left)].max() + 1)
            expected = np.bincount(graph.tails[gated], graph.odds[gated] * outcomes)[graph.tails[gated]]
            charged = plain[gated] + np.maximum(expected - outcomes, 0)
            if not more or (abs(charged - costs[gated]) < SETTLED).all():
                break
            costs[gated] = charged
        return left, costs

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
    """Embeds places so that a distance between embeddings, which differs by direction, stands for cost."""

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
        outputs = 2 * settings.groups * settings.group_size
        return cls(waves.astype(np.float32), mlp(2 * WAVES + 1, settings.width, outputs, rng, 0.1))

    def features(self, space: Space, graph: PlaceGraph) -> np.ndarray:
        phases = (graph.places / space.step) @ self.waves
        gates = np.arange(len(phases)) >= len(graph.keys)
        return np.concatenate([np.cos(phases), np.sin(phases), 3 * gates[:, None]], 1, dtype=np.float32)


def quasimetric(start: AnyArray, end: AnyArray, groups: int) -> AnyArray:
    """Half of an embedding gives a sum of Euclidean distances. The other half adds its largest rise.

    A sum of the rises would not do: by it, every loop costs the same both ways round.
    """
    xp = namespace(start)
    change = end - start
    half = change.shape[-1] // 2
    squares = (change[..., :half] ** 2).reshape(*change.shape[:-1], groups, -1).sum(-1)
    return 10 * (xp.sqrt(squares + 1e-4).sum(-1) + 4 * xp.maximum(change[..., half:].max(-1), 0))


@dataclass(frozen=True, eq=False)
class Trees:
    """Splits a task at the network's likeliest midpoint, and then its first half, down to a leaf. It reads no edge."""

    settings: LandmarkPlannerSettings
    space: Space
    places: np.ndarray
    embeddings: np.ndarray
    placing: Placing
    cells: int
    """How many of the places are visited cells. The others are gates."""

    def __call__(self, goals: np.ndarray, missed: Sequence[int]) -> Way:
        @cache
        def way(node: int) -> tuple[int, float]:
            if node in goals:
                return ARRIVED, 0.0
            outward = self._from(node)
            end = goal = goals[outward[goals].argmin()]
            near = self._leaves_from(node)
            for _ in range(self.settings.depth):
                if outward[end] <= self.settings.reach and near[end]:
                    break
                scores = split_cost(outward, self._to(end))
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

    def _from(self, node: int) -> np.ndarray:
        return self._rows(node, True)

    def _to(self, node: int) -> np.ndarray:
        return self._rows(node, False)

    @cached_property
    def _rows(self) -> Callable[[int, bool], np.ndarray]:
        @lru_cache(2**25 // max(len(self.places), 1))
        def row(node: int, outward: bool) -> np.ndarray:
            own, every = self.embeddings[node], self.embeddings
            start, end = (own, every) if outward else (every, own)
            return quasimetric(start, end, self.settings.groups)

        return row
