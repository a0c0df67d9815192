"""Where robots have really gone, far more finely than any planner's graph. With no map, it alone vouches for a plan."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.plans import Plan
from ..core.search import least_costs
from ..core.space import Space
from .graph import NO_WAY, Graph
from .tree import regrow

CORRIDOR = 4.0
"""In steps, how far to the side of a leg the travelled way may run. A long leg allows a third of its length."""
ENDS_WITHIN = 2.0
"""In patches' sides, how near robots must have been to a start and to a goal."""
JOINTS = 8
"""Patches near a waypoint, from any of which the next leg may go on."""


class Ground(NamedTuple):
    """Patches of tracks that cross each other, so that no wall runs through one, and the steps between them."""

    side: float  # of a patch, in steps
    tolerance: float
    poses: np.ndarray  # patch, coordinate; in the order of the first
    modes: np.ndarray  # patch, slot: the values of a place's modes, and 0 in its other slots
    counted: np.ndarray  # slot: whether it holds a mode
    heads: np.ndarray  # link
    firsts: np.ndarray  # patch: its links are those from here to the next patch's

    @classmethod
    def empty(cls) -> "Ground":
        nothing = np.zeros((0, 0), np.float32)
        return cls(1.0, 1.0, nothing, nothing, np.zeros(0, bool), np.zeros(0, np.int32), np.zeros(1, np.int32))

    def vouched(self, space: Space, plan: Plan) -> Plan:
        """A guess, unless tracks lead along every leg. Where they bend away from one, it gains waypoints on them.

        A waypoint is a pose in `space`, and may go on with a place's slots.
        """
        if (tracks := self._tracks(space, plan.waypoints)) is None:
            return replace(plan, status="guess")
        poses = plan.waypoints[:, : space.size]
        joints = self.poses[[track[-1] for track in tracks[:-1]]]
        inner = np.where(space.distance(joints, poses[1:-1])[:, None] <= self.side, poses[1:-1], joints)
        legs = pairwise(np.concatenate([poses[:1], inner, poses[-1:]]))
        waypoints = [poses[0]]
        for (start, end), track in zip(legs, tracks, strict=True):
            waypoints += [*self._bends(space, start, self.poses[track], end), end]
        if len(waypoints) == len(poses):
            return replace(plan, waypoints=np.array(waypoints))
        lengths = space.distance(np.array(waypoints[:-1]), np.array(waypoints[1:]))
        return replace(plan, waypoints=np.array(waypoints), depths=regrow(lengths))

    def joins(self, space: Space, start: np.ndarray, goal: np.ndarray) -> bool:
        """Whether any tracks lead from a place to a pose."""
        if not len(first := self._at(space, start)):
            return False
        reached = least_costs(first, np.ones(len(self.heads)), self.heads, self.firsts)
        return bool(np.isfinite(reached[self._arrivals(space, goal)]).any())

    def _tracks(self, space: Space, waypoints: np.ndarray) -> list[list[int]] | None:
        """The patches along each leg. Each leg goes on from where the last one ended."""
        ends = self._at(space, waypoints[0])
        searches = []
        for number, (start, end) in enumerate(pairwise(waypoints), 2):
            width = max(CORRIDOR, 3 * self.side, space.distance(start[: space.size], end[: space.size]) / 3)
            if not len(ends):
                return None
            previous = self._along(space, ends, start[: space.size], end[: space.size], width)
            searches.append(previous)
            reached = np.array(list(previous))
            if number == len(waypoints):
                ends = np.intersect1d(reached, self._arrivals(space, end[: space.size]))
                ends = ends[self._gaps(space, ends, end[: space.size]).argsort()]
            else:
                gaps = self._gaps(space, reached, end)
                ends = reached[np.argsort(gaps)[:JOINTS][np.sort(gaps)[:JOINTS] <= min(gaps.min() + self.side, width)]]
        if not len(ends):
            return None
        tracks = [[int(ends[0])]]
        for previous in searches[::-1]:
            while previous[tracks[0][0]] >= 0:
                tracks[0].insert(0, previous[tracks[0][0]])
            tracks.insert(0, tracks[0][:1])
        return tracks[1:]

    def _along(
        self, space: Space, sources: np.ndarray, start: np.ndarray, end: np.ndarray, width: float
    ) -> dict[int, int]:
        """The patch before each that can be reached beside a leg, or -1. The ways keep as close to it as they can."""
        patches = self._strip(space, np.array([start[0], end[0]]), width)
        patches = np.union1d(patches[_aside(space, start, self.poses[patches], end) <= width], sources)
        counts = self.firsts[patches + 1] - self.firsts[patches]
        tails = np.repeat(np.arange(len(patches)), counts)
        heads = self.heads[np.repeat(self.firsts[patches] - np.cumsum(counts) + counts, counts) + np.arange(len(tails))]
        inside = np.isin(heads, patches)
        tails, heads = tails[inside], patches.searchsorted(heads[inside]).astype(np.int32)
        poses = self.poses[patches]
        costs = space.distance(poses[tails], poses[heads]) + self.side / 10
        costs = costs * (1 + (_aside(space, start, poses, end)[heads] / self.side) ** 2)
        backwards = Graph(len(patches), heads, tails, costs.astype(float))
        own = patches.searchsorted(sources)
        previous = backwards.following(own, backwards.costs_to_go(own))
        reached = previous != NO_WAY
        before = np.where(previous >= 0, patches[previous.clip(0)], -1)
        return dict(zip(patches[reached].tolist(), before[reached].tolist(), strict=True))

    def _at(self, space: Space, place: np.ndarray) -> np.ndarray:
        """The nearest patch in the place's mode, if robots came near. For a pose, that in each mode."""
        patches = self._strip(space, place[:1], ENDS_WITHIN * self.side)
        gaps = self._gaps(space, patches, place) if len(patches) else np.zeros(0)
        patches = patches[np.argsort(gaps)[np.sort(gaps) <= ENDS_WITHIN * self.side]]
        if not self.counted.any() or not len(patches):
            return patches[:1]
        return patches[np.unique(self.modes[patches], axis=0, return_index=True)[1]]

    def _arrivals(self, space: Space, goal: np.ndarray) -> np.ndarray:
        """Robots may only ever have left a goal. On their tracks within its tolerance, no wall lies between."""
        own = self._at(space, goal)
        return np.array(list(self._along(space, own, goal, goal, self.tolerance))) if len(own) else own

    def _gaps(self, space: Space, patches: np.ndarray, place: np.ndarray) -> np.ndarray:
        """Infinite to a patch in another mode."""
        gaps = space.distance(self.poses[patches], place[: space.size])
        if len(place) == space.size:
            return gaps
        return np.where((abs(self.modes[patches] - place[space.size :] * self.counted) < 2).all(1), gaps, np.inf)

    def _strip(self, space: Space, firsts: np.ndarray, width: float) -> np.ndarray:
        """The patches whose first coordinate lies within so many steps of a range."""
        if space.wraps[0] or not len(self.poses):
            return np.arange(len(self.poses))
        leeway = 1.01 * width * space.step[0]
        return np.arange(
            *self.poses[:, 0].searchsorted(np.array([firsts.min() - leeway, firsts.max() + leeway], np.float32))
        )

    def _bends(self, space: Space, start: np.ndarray, track: np.ndarray, end: np.ndarray) -> list[np.ndarray]:
        """The fewest of a track's poses that keep a line within a patch's side of it (Douglas and Peucker)."""
        gaps = _aside(space, start, track, end)
        if not len(track) or gaps.max() <= self.side:
            return []
        at = gaps.argmax()
        bend = track[at]
        return [*self._bends(space, start, track[:at], bend), bend, *self._bends(space, bend, track[at + 1 :], end)]


def _aside(space: Space, start: np.ndarray, poses: np.ndarray, end: np.ndarray) -> np.ndarray:
    """In steps, from each pose to the straight line between two."""
    way = space.offset(start, end)
    offsets = space.offset(start, poses)
    shares = (offsets @ way / max(way @ way, 1e-9)).clip(0, 1)
    return np.linalg.norm(offsets - shares[:, None] * way, axis=1)
