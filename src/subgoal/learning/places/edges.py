"""The learned cost over places: what each way has cost the robots that went it, in that direction."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.motion import neighbour_pairs
from subgoal.core.plans import Cost
from subgoal.core.rows import join, take
from subgoal.core.values import Transitions
from subgoal.core.world import World
from subgoal.learning.places.walls import strays, with_walls
from subgoal.planning.places.cells import Cells, keys_of, look_up
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import LEAP, MODE_STEPS, SLOTS, Placing

MOST_NODES = 12_000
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
THROUGH = 3.0
"""How far beyond a jump's entrance a robot aims."""
BEHIND = 0.05
"""How much of the step that brought a robot to a wall counts again while it stays there."""
WAITING = 0.5
"""What a gate costs for each step that robots spend before it, for each time that it opens."""
BORROWED = 4
"""How many jumps those from the gates beside one count for."""
NEIGHBOURS = 6


class Edges(NamedTuple):
    tails: np.ndarray
    heads: np.ndarray
    costs: np.ndarray
    steps: np.ndarray
    odds: np.ndarray


class Travels:
    """Sorts the stored steps, whose poses are places, into nodes."""

    def __init__(self, settings: LandmarkPlannerSettings, world: World, placing: Placing, steps: Transitions) -> None:
        self.settings, self.world, self.space, self.placing, self.steps = settings, world, world.space, placing, steps
        self.moves = self.space.offset(steps.pose, steps.next_pose)
        lengths = np.linalg.norm(self.moves[:, :-SLOTS], axis=1)
        self.jumps = (lengths > LEAP) | (abs(self.moves[:, -SLOTS:][:, ~placing.modes]) > 2 * LEAP).any(1)
        self.events = (self.jumps | self.moves[:, -SLOTS:][:, placing.modes].any(1)) & ~steps.failed
        points = self.space.lattice(np.concatenate([steps.pose, steps.next_pose]))
        self.cells = self._cells(points)
        self.keys, nodes, self.visits = np.unique(self.cells.of_places(points), return_inverse=True, return_counts=True)
        self.tail, self.head = nodes.reshape(2, -1)
        by_node, firsts = points[nodes.argsort(), :-SLOTS], np.cumsum(self.visits) - self.visits
        self.boxes = np.stack([end.reduceat(by_node, firsts) for end in (np.minimum, np.maximum)], 1).astype(np.float32)
        # A robot that is stuck at a wall, or slow in mud, must not draw its cell's middle there.
        weights = np.tile(np.where(self.jumps, 0, lengths) ** 2 + 1e-6, 2)
        middles = np.stack([np.bincount(nodes, weights * column) for column in points.T], 1)
        self.places = (middles / np.bincount(nodes, weights)[:, None] * self.space.step + self.space.low).astype(
            np.float32
        )

    def graph(self, cost: Cost | None, geometric: bool) -> PlaceGraph:
        """A `cost` prices the travelled edges in place of what happened. If `geometric`, it prices all near pairs."""
        if geometric:
            places, edges = self.places, self._neighbours(self.settings.neighbours, self.settings.reach)
        else:
            gate_of, gates = self._gates()
            places = np.concatenate([self.places, gates])
            guesses = self._neighbours(NEIGHBOURS, 1.5 * self.cells.sides.max())
            guesses = guesses._replace(costs=guesses.costs + self.settings.doubt, odds=0 * guesses.odds)
            edges = join([self._travelled(places, gate_of), self._outcomes(places, gate_of), guesses])
        if cost is not None:
            own = np.flatnonzero((edges.odds > 0) & (edges.tails < len(self.keys)))
            edges.costs[own] = HOP + cost(places[edges.tails[own]], places[edges.heads[own]])
        _, first = np.unique(edges.heads.astype(np.int64) * len(places) + edges.tails, return_index=True)
        edges = take(edges, first[np.isfinite(edges.costs[first])])
        begins = np.append(
            True, (self.steps.later[:-1] == 0) & (self.steps.pose[1:] != self.steps.next_pose[:-1]).any(1)
        )
        usual_start = np.median(self.steps.pose[begins, -SLOTS:], axis=0)
        columns = (column.astype(np.int32 if column.dtype.kind == "i" else np.float32) for column in edges)
        return PlaceGraph(self.placing, self.cells, self.keys, places, self.visits, self.boxes, usual_start, *columns)

    def _cells(self, points: np.ndarray) -> Cells:
        cells = Cells.empty(self.space.size)._replace(modes=self.placing.modes)
        sides = np.full(self.space.size, self.settings.spacing)
        for axis, column in enumerate(points[:: len(points) // 20_000 + 1, :-SLOTS].T):
            values = np.unique(column.round(4))
            if 1 < len(values) < len(column) / 50:  # on a grid, each of its squares
                sides[axis] = min(np.diff(values).min() * 0.999, sides[axis])
        widening = np.append(np.ones(self.space.size - SLOTS, bool), ~self.placing.modes)
        sides[~widening] = MODE_STEPS / 2
        while len(np.unique(cells._replace(sides=sides).of_places(points[:: len(points) // 200_000 + 1]))) > MOST_NODES:
            sides[widening] *= 1.2
        moves = np.where(self.jumps[:, None], 0, self.moves[:, :-SLOTS])
        # A robot that slides along a wall came to it from one side, which may have been in another cell.
        rows = np.arange(len(moves))[:, None]
        latest = np.maximum.accumulate(rows * (moves != 0))
        sliding = moves.any(1, keepdims=True) & (latest < rows) & (self.steps.later[latest] >= rows - latest)
        behind = np.take_along_axis(moves, latest, 0).clip(-BEHIND, BEHIND) * sliding
        return with_walls(cells._replace(sides=sides), points[: len(moves)], moves - behind)

    def _gates(self) -> tuple[np.ndarray, np.ndarray]:
        """The gate of each step, or -1, and the gates' places. A gate is one kind of event out of one node."""
        steps, rows = self.steps, np.flatnonzero(self.events)
        modes = np.where(self.placing.modes, self.moves[rows, -SLOTS:], 0)
        _, gate = np.unique(
            keys_of(np.column_stack([self.tail[rows], self.jumps[rows], modes.round()])), return_inverse=True
        )
        onward = np.where(
            self.jumps[rows, None], self.moves[rows - 1] * (steps.later[rows - 1] > 0)[:, None], self.moves[rows]
        )
        onward[:, -SLOTS:] = 0
        onward /= np.linalg.norm(onward, axis=1, keepdims=True) + 1e-9
        aims = np.where(
            self.jumps[rows, None],
            steps.pose[rows] + THROUGH * onward * self.space.step,
            steps.next_pose[rows] + 0.5 * onward * self.space.step,
        )
        gate_of = np.full(len(self.events), -1)
        gate_of[rows] = len(self.keys) + gate
        places = np.stack([np.bincount(gate, column) for column in aims.T], 1) / np.bincount(gate)[:, None]
        return gate_of, places.astype(np.float32)

    def _outcomes(self, places: np.ndarray, gate_of: np.ndarray) -> Edges:
        """A jump that was seldom made is taken to end as those beside it did, or a lucky one would look safe."""
        shape = len(places), len(places)
        counts = csr_array((np.ones(self.events.sum()), (gate_of[self.events], self.head[self.events])), shape)
        leaps = np.unique(gate_of[self.events & self.jumps])
        pairs = self.space.index(places[leaps]).query_pairs(MODE_STEPS - 0.5, output_type="ndarray")
        beside = csr_array((np.ones(len(pairs)), tuple(leaps[pairs.T])), shape)
        odds = _shares(counts + BORROWED * _shares((beside + beside.T) @ counts)).tocoo()
        # A gate that seldom opens for the robots that are there depends on something that no place holds.
        waits = np.zeros(len(places))
        waits[gate_of[self.events]] = self.visits[self.tail[self.events]] / 2 / self.world.pace
        costs = 1 + WAITING * waits[odds.row] / counts.sum(1)[odds.row]
        return Edges(odds.row, odds.col, costs, np.ones(odds.nnz), odds.data)

    def _travelled(self, places: np.ndarray, gate_of: np.ndarray) -> Edges:
        """Every step from one node to another, and every longer stretch that was nearly straight and had no event inside."""
        steps, space, pace = self.steps, self.space, self.world.pace
        rate = steps.failed.mean()
        hazard = (np.bincount(self.tail, steps.failed, len(places)) + rate) / (
            np.bincount(self.tail, minlength=len(places)) + 1
        )
        risk = np.append(0, np.cumsum(hazard[self.tail]))
        breaks = np.append(0, np.cumsum(self.events | steps.failed))
        ends = np.where(self.events, gate_of, self.head)
        reached = np.where(self.jumps[:, None], places[ends], steps.next_pose)
        stray_start, stray_end = strays(self.keys, self.tail, self.head, steps.later > 0)
        found = []
        for length in dict.fromkeys([1, *(round(stretch * pace) for stretch in STRETCHES)]):
            first = np.flatnonzero(steps.later >= length - 1)[:: max(min(int(pace), length // 2), 1)]
            first = np.union1d(first, np.flatnonzero(self.events) - length + 1)
            first = first[(first >= 0) & (steps.later[first] >= length - 1)]
            last = first + length - 1
            sound = (breaks[last] == breaks[first]) & ~steps.failed[last] & (self.tail[first] != ends[last])
            sound &= self.events[last] | ~stray_start[first] & ~stray_end[last]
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
            found.append(np.rec.fromarrays([code, speed.clip(0.02, 3), (risk[last + 1] - risk[first]) / length]))
        code, speed, danger = (np.concatenate([part[name] for part in found]) for name in ("f0", "f1", "f2"))
        codes, edge, seen = np.unique(code, return_inverse=True, return_counts=True)
        tails, heads = np.divmod(codes, len(places))
        span = np.linalg.norm(self._without_modes(space.offset(places[tails], places[heads])), axis=1)
        # The faster robots count for more: they show what the agent can do by now.
        time = span * np.bincount(edge, speed**2) / np.bincount(edge, speed**3)
        danger = np.bincount(edge, danger) / seen * time * pace + hazard[heads]
        stalls = self._stalls(tails, space.offset(places[tails], places[heads]))
        costs = (HOP + time) * (1 + 0.5 / seen) + STALLING * stalls * (stalls + 0.5) / (1.1 - stalls) + FAILURE * danger
        return Edges(tails, heads, costs, time, np.ones(len(costs)))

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
        return Edges(tails, heads, HOP + lengths, lengths, np.ones(len(lengths)))

    def _without_modes(self, offsets: np.ndarray) -> np.ndarray:
        offsets[:, -SLOTS:][:, self.placing.modes] = 0
        return offsets


def _bearings(nodes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A key for each node and direction. In a plane there are eight directions."""
    offsets = offsets[:, :-SLOTS]
    signs = np.sign(offsets) * (abs(offsets) > 0.38 * np.linalg.norm(offsets, axis=1, keepdims=True))
    return keys_of(np.column_stack([nodes, signs]))


def _shares(counts: csr_array) -> csr_array:
    return csr_array(counts / np.maximum(counts.sum(1), 1)[:, None])
