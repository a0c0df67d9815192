"""Plans over arrangements. They are far too many to list, so the graph is grown from the start, best node first."""

from __future__ import annotations

import heapq
import time
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.plans import Mode
from ...core.rows import join, take
from ...core.shapes import Flags
from ...core.things import Arrangement
from ..graph import Graph, route_from
from .model import UNLIKELY, Miss, MoveModel, Options, Step
from .presses import PressCount

MOST_EDGES, MOST_WITH_A_ROUTE = 200_000, 12_000
"""The moves that a search tries in all; and if it has some route, however unlikely."""
GREED, PATIENT_NODES = 1.2, 40
"""Weight of the estimate of what is left. It grows by 1 for so many nodes, to trade the shortest plan for speed."""
CELL = 1.0
"""In steps of the hand, the side of the cells within which two places are the same node."""


class Rearrangement(NamedTuple):
    """A plan of moves."""

    steps: list[Step]
    arrangements: Arrangement  # before each move, and after the last
    cost: float  # infinite if no possible moves lead to the goal. Any steps are then the least unlikely ones
    obstacle: np.ndarray  # the columns of what is in the way, if so


class MovePlanner:
    """In the mode "policy" the network picks the likeliest move straight to the goal, and in "none" the first one."""

    def __init__(self, model: MoveModel, mode: Mode) -> None:
        self.model, self.things, self.mode = model, model.things, mode
        self._counted = self.things.near[self.things.flag_columns] > 0
        self._presses = PressCount(self.things.presses, self._counted)
        self.seconds: deque[float] = deque(maxlen=1000)
        """Of the latest plans."""

    def __call__(
        self, now: np.ndarray, wanted: np.ndarray, missed: Sequence[Miss] = (), earlier: Sequence[Step] = ()
    ) -> Rearrangement:
        """From one observation to another. What is left of an `earlier` plan is kept unless there is a cheaper one."""
        began = time.perf_counter()
        plan = self._plan(now, wanted, missed, earlier)
        self.seconds.append(time.perf_counter() - began)
        return plan

    def _plan(
        self, now: np.ndarray, wanted: np.ndarray, missed: Sequence[Miss], earlier: Sequence[Step]
    ) -> Rearrangement:
        start, goal = self.things.arrangement(now), self.things.arrangement(wanted)
        search = Search(self, start, goal, missed)
        if len(fixed := self.things.fixed[self._unmovable(now, wanted)]):
            return Rearrangement([], search.nodes[0], np.inf, fixed)
        if np.isinf(search.left[0]):
            return Rearrangement([], search.nodes[0], np.inf, self._unreachable(start, goal))
        if self.mode == "full":
            search.follow(earlier)
            search.grow()
        else:
            search.descend(judged=self.mode == "policy")
        options, arrangements, arrives = search.route()
        steps = list(map(Step, options.moves.tolist(), options.targets))
        unlikely = np.flatnonzero((options.log_odds < UNLIKELY) & (self.mode != "none"))
        if arrives and not len(unlikely):
            return Rearrangement(steps, arrangements, float(self.model.prices[options.moves].sum()), np.zeros(0, int))
        if len(unlikely):
            obstacle = self.model.obstacle(take(arrangements, unlikely[0]), steps[unlikely[0]])
        else:
            obstacle = self._unreachable(take(arrangements, -1), goal)
        return Rearrangement(steps, arrangements, np.inf, obstacle)

    def done(self, now: np.ndarray, wanted: np.ndarray) -> Flags:
        """Marks those of a batch of observations that are as their goals."""
        amiss = self.amiss(self.things.arrangement(now), self.things.arrangement(wanted))
        return ~np.concatenate([*amiss, self._unmovable(now, wanted)], -1).any(-1)

    def amiss(self, arrangements: Arrangement, goal: Arrangement) -> tuple[np.ndarray, np.ndarray]:
        """Marks the things and the flags that are not as the goal has them."""
        away = self.things.remoteness(goal.places - arrangements.places) > 1
        return away, (arrangements.flags != goal.flags) & self._counted

    def estimate(self, arrangements: Arrangement, goal: Arrangement) -> np.ndarray:
        """For a batch, the cost of one move for each thing that is amiss, and of the presses that the flags need."""
        prices, count = self.model.prices, self.things.size
        presses = self._presses(arrangements.flags, goal.flags)
        price = np.mean(prices[count:], where=np.isfinite(prices[count:])) if self.model.known[count:].any() else 1
        return np.where(self.amiss(arrangements, goal)[0], prices[:count], 0).sum(1) + price * presses

    def _unmovable(self, now: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Marks the fixed numbers that the goal needs changed."""
        near = self.things.near[self.things.fixed]
        return (abs(wanted - now)[..., self.things.fixed] > near) & (near > 0)

    def _unreachable(self, start: Arrangement, goal: Arrangement) -> np.ndarray:
        """The columns of a thing that is amiss, first one that the logs never moved; or those of the flags."""
        things = self.things
        away, flags = self.amiss(start, goal)
        unmoved = away & ~self.model.known[: things.size]
        if unmoved.any() or not flags.any():
            return things.columns_of(int((unmoved if unmoved.any() else away).argmax()))
        return things.flag_columns[flags]


class Search:
    """The graph of one task. Node 0 is its start."""

    def __init__(self, planner: MovePlanner, start: Arrangement, goal: Arrangement, missed: Sequence[Miss]) -> None:
        self.planner, self.goal, self.missed = planner, goal, missed
        self.nodes: list[Arrangement] = []
        """Each is a batch of one."""
        self.spent: list[float] = []
        self.left: list[float] = []
        self._numbers: dict[bytes, int] = {}
        self._queue: list[tuple[float, float, int]] = []
        self._edges: list[tuple[np.ndarray, np.ndarray, Options]] = []
        self._greed = GREED
        self._cheapest = np.inf  # of the routes to the goal so far
        self._reach(Arrangement(*(part[None] for part in start)), np.zeros(1))

    def grow(self) -> None:
        """Expands the best nodes, more at a time as it goes on, until none promises a cheaper route."""
        expanded: set[int] = set()
        tried = 0
        while tried < (MOST_EDGES if np.isinf(self._cheapest) else MOST_WITH_A_ROUTE):
            if (greed := GREED + len(expanded) / PATIENT_NODES) > 1.5 * self._greed:
                self._greed = greed
                self._queue = sorted((self.spent[node] + greed * rest, rest, node) for _, rest, node in self._queue)
            batch: list[int] = []
            while self._queue and self._queue[0][0] < self._cheapest and len(batch) <= min(len(expanded) // 12, 64):
                if (node := heapq.heappop(self._queue)[2]) not in expanded:
                    expanded.add(node)
                    batch.append(node)
            if not batch:
                return
            tried += len(self._expand(np.array(batch))[0])

    def follow(self, steps: Sequence[Step]) -> None:
        node = np.zeros(1, int)
        for move, target in steps:
            node = self._add(node, self.nodes[node[0]], np.array([move]), target[None])[0]

    def descend(self, judged: bool) -> None:
        """With no search: it takes one move after another that leaves less amiss, and never looks back."""
        node = 0
        while self.left[node] > 0:
            amiss = sum(each.sum() for each in self.planner.amiss(self.nodes[node], self.goal))
            heads, options = self._expand(np.array([node]))
            after = [sum(each.sum() for each in self.planner.amiss(self.nodes[head], self.goal)) for head in heads]
            better = np.flatnonzero(np.less(after, amiss))
            best = better[options.costs[better].argsort(kind="stable") if judged else slice(None)][:1]
            self._edges[-1] = np.full(len(best), node), heads[best], take(options, best)
            if not len(best):
                return
            node = heads[best[0]]

    def route(self) -> tuple[Options, Arrangement, bool]:
        """The cheapest to the goal, or if there is none, to where least is amiss. Also says whether it arrives."""
        if not self._edges:
            return Options(*np.zeros((4, 0), int)), self.nodes[0], self.left[0] == 0
        tails, heads = (np.concatenate([edge[end] for edge in self._edges]) for end in (0, 1))
        options = join([edge[2] for edge in self._edges])
        reached = np.unique(np.append(heads, 0))
        left = np.array(self.left)[reached]
        ends = reached[left == left.min()]
        graph = Graph.of(len(self.nodes), tails, heads, options.costs)
        nodes = route_from(0, graph.way(ends, graph.costs_to_go(ends)))[0]
        edges = [
            np.where((tails == tail) & (heads == head), options.costs, np.inf).argmin()
            for tail, head in pairwise(nodes)
        ]
        return take(options, np.array(edges, int)), join([self.nodes[node] for node in nodes]), left.min() == 0

    def _expand(self, nodes: np.ndarray) -> tuple[np.ndarray, Options]:
        before = join([self.nodes[node] for node in nodes])
        which, moves, targets = self.planner.model.candidates(before, self.goal.places)
        return self._add(nodes[which], take(before, which), moves, targets)

    def _add(
        self, tails: np.ndarray, before: Arrangement, moves: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, Options]:
        options, after = self.planner.model.outcomes(before, moves, targets, self.missed)
        heads = self._reach(after, np.array([self.spent[tail] for tail in tails]) + options.costs)
        self._edges.append((tails, heads, options))
        return heads, options

    def _reach(self, arrangements: Arrangement, spent: np.ndarray) -> np.ndarray:
        """Returns the arrangements' nodes, of which any that are new join the queue."""
        left = self.planner.estimate(arrangements, self.goal)
        things, away = self.planner.things, self.planner.amiss(arrangements, self.goal)[0]
        placed = ~away & ((things.near[things.place_columns] > 0) | ~things.axes).all(1)
        cells = np.where(placed[..., None], 2**30, np.rint(arrangements.places / CELL))
        keys = np.hstack([cells.reshape(len(spent), things.axes.size), away, arrangements.flags]).astype(np.int32)
        nodes = np.zeros(len(spent), int)
        for row, (key, cost, rest) in enumerate(zip(keys, spent.tolist(), left.tolist(), strict=True)):
            nodes[row] = node = self._numbers.setdefault(key.tobytes(), len(self.nodes))
            if node == len(self.nodes):
                self.nodes.append(Arrangement(*(part[row : row + 1] for part in arrangements)))
                self.spent.append(np.inf)
                self.left.append(rest)
            if cost < self.spent[node]:
                self.spent[node] = cost
                heapq.heappush(self._queue, (cost + self._greed * rest, rest, node))
                self._cheapest = min(self._cheapest, cost) if rest == 0 else self._cheapest
        return nodes
