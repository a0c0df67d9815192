"""The learned cost over places: what each way has cost the robots that went it, in that direction."""

from itertools import pairwise

import numpy as np

from subgoal.core.motion import neighbour_pairs
from subgoal.core.plans import Cost
from subgoal.core.rows import join, take
from subgoal.learning.places.gates import gates_of, outcomes
from subgoal.learning.places.nodes import Nodes
from subgoal.learning.places.walls import beyond_a_wall
from subgoal.planning.places.cells import keys_of, look_up
from subgoal.planning.places.graph import Edges, PlaceGraph
from subgoal.planning.places.placing import SLOTS

STRETCHES = 2, 4, 7, 12
"""The lengths, in steps at full speed, of the stretches that may be edges."""
BENT = 1.1
"""The most that a stretch may be longer than its chord."""
HOP = 2.0
"""What each edge costs, so that of two equal routes that with the longer edges wins."""
FAILURE = 400.0
"""What it costs to end an episode without success."""
STALLING = 40.0
"""Scales what it costs to leave a node in a direction in which robots get nowhere."""
THINNESS = 0.5
"""Scales what a node costs more for being less visited than the busiest that it leads to."""
NEIGHBOURS, FURTHEST_GUESS = 10, 2.5
"""Of a node, to which a way is guessed; and within how many cells."""
WELL_TRIED = 200
"""Visits to a node from which a guess bears the whole `untravelled_cost`. With few, it says little that nobody went."""
LAST_RESORT = 4000.0
"""What such an edge costs more."""
UNTRIED = 0.5
"""The odds of an edge that only distance speaks for."""


class Travels(Nodes):
    """The nodes, and the ways between them."""

    def graph(self, cost: Cost | None, geometric: bool, guessing: bool = True) -> PlaceGraph:
        """A `cost` prices the travelled edges in place of what happened. If `geometric`, it prices all near pairs."""
        if geometric:
            places, edges = self.places, self._neighbours(self.settings.neighbours, self.settings.reach)
        else:
            gate_of, gates = gates_of(self)
            places = np.concatenate([self.places, gates])
            guesses = [self._guesses() if guessing else self._last_resorts()]
            edges = join([self._travelled(places, gate_of), outcomes(self, places, gate_of), *guesses])
        if cost is not None:
            own = np.flatnonzero((edges.odds > 0) & (edges.tails < len(self.keys)))
            edges.costs[own] = HOP + cost(places[edges.tails[own]], places[edges.heads[own]])
        _, first = np.unique(edges.heads.astype(np.int64) * len(places) + edges.tails, return_index=True)
        edges = take(edges, first[np.isfinite(edges.costs[first])])
        start = self.world.usual_start
        usual_start = np.zeros(SLOTS, np.float32) if start is None else self.placing.slots(start)
        columns = (column.astype(np.int32 if column.dtype.kind == "i" else np.float32) for column in edges)
        return PlaceGraph(self.placing, self.cells, self.keys, places, self.visits, self.boxes, usual_start, *columns)

    def _travelled(self, places: np.ndarray, gate_of: np.ndarray) -> Edges:
        """Every step between two nodes, and every longer stretch that was nearly straight and had no event inside."""
        steps, space, pace = self.steps, self.space, self.world.pace
        rate = steps.failed.mean()
        hazard = (np.bincount(self.tail, steps.failed, len(places)) + rate) / (
            np.bincount(self.tail, minlength=len(places)) + 1
        )
        risk = np.append(0, np.cumsum(hazard[self.tail]))
        breaks = np.append(0, np.cumsum(self.events | steps.failed))
        ends = np.where(self.events, gate_of, self.head)
        reached = np.where(self.jumps[:, None], places[ends], steps.next_pose)
        start_beyond, end_beyond = beyond_a_wall(self.keys, self.tail, self.head, steps.later > 0)
        found = []
        for length in dict.fromkeys([1, *(round(stretch * pace) for stretch in STRETCHES)]):
            first = np.flatnonzero(steps.later >= length - 1)[:: max(min(int(pace), length // 2), 1)]
            first = np.union1d(first, np.flatnonzero(self.events) - length + 1)
            first = first[(first >= 0) & (steps.later[first] >= length - 1)]
            last = first + length - 1
            sound = (breaks[last] == breaks[first]) & ~steps.failed[last] & (self.tail[first] != ends[last])
            sound &= self.events[last] | ~start_beyond[first] & ~end_beyond[last]
            first, last = first[sound], last[sound]
            corners = [*(steps.pose[first + length * part // 3] for part in range(3)), reached[last]]
            chords = [self._without_modes(space.offset(*pair)) for pair in pairwise(corners)]
            chord = np.sum(chords, 0)
            straight = np.linalg.norm(chords, axis=-1).sum(0) <= BENT * np.linalg.norm(chord, axis=1) + 1e-3
            first, last, chord = first[straight], last[straight], chord[straight]
            span = self._without_modes(space.offset(places[self.tail[first]], places[ends[last]]))
            speed = (chord * span).sum(1) / (np.linalg.norm(span, axis=1) + 1e-6) / (length / pace)
            speed = np.where(self.events[last], np.maximum(speed, 0.5), speed)
            code = self.tail[first].astype(np.int64) * len(places) + ends[last]
            found.append((code, speed.clip(0.02, 3), (risk[last + 1] - risk[first]) / length))
        code, speed, danger = map(np.concatenate, zip(*found, strict=True))
        codes, edge, seen = np.unique(code, return_inverse=True, return_counts=True)
        tails, heads = np.divmod(codes, len(places))
        span = np.linalg.norm(self._without_modes(space.offset(places[tails], places[heads])), axis=1)
        # The faster robots count for more: they show what the agent can do by now.
        time = span * np.bincount(edge, speed**2) / np.bincount(edge, speed**3)
        danger = np.bincount(edge, danger) / seen * time * pace + hazard[heads]
        stalls = self._stalls(tails, space.offset(places[tails], places[heads]))
        rarity = 1 + 0.5 / seen  # an edge that was seen once costs half as much again
        stalling = STALLING * stalls * (stalls + 0.5) / (1.1 - stalls)  # steep where robots nearly always stall
        costs = (HOP + time) * rarity + stalling + FAILURE * danger
        return Edges(tails, heads, costs, time, np.ones(len(costs)))

    def _guesses(self) -> Edges:
        """With momentum most ways between neighbours cannot be gone, so each bears the whole `untravelled_cost`."""
        guesses = self._neighbours(NEIGHBOURS, FURTHEST_GUESS * self.cells.sides.max())
        tried = 1 if self.placing.momentum else np.minimum(self.visits[guesses.tails] / WELL_TRIED, 1)
        surcharge = self.settings.untravelled_cost * tried
        return guesses._replace(costs=guesses.costs + surcharge, odds=0 * guesses.odds)

    def _last_resorts(self) -> Edges:
        """Every step between two nodes. One that is no edge otherwise may cross a wall, but may be the only way."""
        rows = (self.tail != self.head) & ~self.events & ~self.steps.failed
        tails, heads = np.divmod(
            np.unique(self.tail[rows].astype(np.int64) * len(self.keys) + self.head[rows]), len(self.keys)
        )
        lengths = self.space.distance(self.places[tails], self.places[heads]).astype(float)
        return Edges(tails, heads, LAST_RESORT + lengths, lengths, np.ones(len(lengths)))

    def _stalls(self, tails: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """For each edge, the share of the time that robots got nowhere when they aimed that way from its tail."""
        steps, space = self.steps, self.space
        ahead = round(4 * self.world.pace)
        rows = np.flatnonzero(steps.later >= ahead)[:: round(self.world.pace)]
        aims = space.offset(steps.pose[rows], steps.waypoint[rows])
        far = np.linalg.norm(aims, axis=1)
        stalled = space.distance(steps.pose[rows + ahead], steps.waypoint[rows]) > far - 0.2
        stalled &= space.distance(steps.pose[rows], steps.pose[rows + ahead]) < 1.5
        weights = (far > 2) * rows / len(steps.later)  # the agent of today counts most
        kinds, kind = np.unique(_bearings(self.tail[rows], aims), return_inverse=True)
        shares = np.bincount(kind, weights * stalled) / (np.bincount(kind, weights) + 5)
        return np.append(shares, 0)[look_up(kinds, _bearings(tails, offsets))]

    def _neighbours(self, count: int, reach: float) -> Edges:
        pairs = neighbour_pairs(self.space, self.places, 0, count, reach)
        tails, heads = np.concatenate([pairs, pairs[:, ::-1]]).T
        lengths = self.space.distance(self.places[tails], self.places[heads]).astype(float)
        return Edges(tails, heads, HOP + lengths, lengths, np.full(len(lengths), UNTRIED))

    def _without_modes(self, offsets: np.ndarray) -> np.ndarray:
        offsets[:, -SLOTS:][:, self.placing.modes] = 0
        return offsets


def kept_to_the_logs(graph: PlaceGraph) -> PlaceGraph:
    """Makes a place dearer for being less visited than those about it. An agent knows least where its logs are thin."""
    visited = np.maximum(graph.tails, graph.heads) < len(graph.keys)
    tails, heads = graph.tails[visited], graph.heads[visited]
    busiest = graph.visits.copy()
    np.maximum.at(busiest, tails, graph.visits[heads])
    costs = graph.costs.copy()
    costs[visited] *= 1 + THINNESS * np.log(busiest / graph.visits)[heads]
    return graph._replace(costs=costs)


def _bearings(nodes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A key for each node and direction. In a plane there are eight directions."""
    offsets = offsets[:, :-SLOTS]
    signs = np.sign(offsets) * (abs(offsets) > 0.38 * np.linalg.norm(offsets, axis=1, keepdims=True))
    return keys_of(np.column_stack([nodes, signs]))
