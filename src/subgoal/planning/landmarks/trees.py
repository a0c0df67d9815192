"""Plans by the planner network alone, which splits a task at landmarks. Nothing here reads the roadmap's edges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.networks import MLP
from ...core.plans import Cost, Plan
from ...core.world import World
from ..network import Estimates, quasimetric, split_cost
from .leaves import goal_poses, longest_leaf, surcharge

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

ATTEMPTS = 4
"""Trees that the network may propose for one task."""
SECOND_OPINIONS = 12
"""Likeliest midpoints that are tested when a leaf is short enough for one more split to finish it."""


class Proposal(NamedTuple):
    waypoints: np.ndarray
    depths: np.ndarray
    landmarks: np.ndarray  # the number of each waypoint but the first and last
    costs: np.ndarray  # of each leaf; infinite if it is blocked or too long


@dataclass(frozen=True, eq=False)
class TreePlanner:
    settings: LandmarkPlannerSettings
    world: World
    net: MLP
    landmarks: np.ndarray
    cost: Cost

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """Proposes a tree. If a leaf is bad, proposes again without the midpoint that made it."""
        goals = goal_poses(self.settings, self.world, goal)
        goal = goals[quasimetric(self.embed(start), self.embed(goals), self.settings.groups).argmin()]
        trees = []
        barred = np.zeros(0, int)
        for _ in range(ATTEMPTS):
            trees.append(tree := self._propose(start, goal, missed, barred))
            bad = np.flatnonzero(np.isinf(tree.costs))
            if not len(bad) or not len(tree.landmarks):
                break
            barred = np.concatenate([barred, tree.landmarks[bad - (tree.depths[bad] > tree.depths[bad + 1])]])
        waypoints, depths, _, costs = min(trees, key=lambda tree: np.isinf(tree.costs).sum())
        leaves = waypoints[:-1], waypoints[1:]
        free = np.isfinite(costs).all() or (self.world.clearance(*leaves) > 0).all()
        return Plan("ok" if free else "crosses_wall", waypoints, depths, float(self.cost.steps(*leaves).sum()))

    def embed(self, poses: np.ndarray) -> np.ndarray:
        return self.net(self.world.space.waves(poses))

    @cached_property
    def estimates(self) -> Estimates:
        return Estimates(self.embed(self.landmarks), self.settings.groups)

    def _propose(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray, barred: np.ndarray) -> Proposal:
        """Splits the task, layer by layer, until every leaf is easy or no landmark helps it."""
        count, groups, estimates = len(self.landmarks), self.settings.groups, self.estimates
        poses = np.concatenate([self.landmarks, [start, goal]])
        first, last = self.embed(poses[count:])
        path = np.array([count, count + 1])
        depths = np.zeros(2, int)
        costs = self._price(poses[count:-1], poses[-1:], missed)
        settled = np.zeros(1, bool)
        estimated = quasimetric(first[None], last[None], groups)  # for each leaf
        from_start = quasimetric(first, estimates.embeddings, groups)
        to_goal = quasimetric(estimates.embeddings, last, groups)
        for depth in range(1, self.settings.depth + 1):
            lengths = self.world.space.distance(poses[path[:-1]], poses[path[1:]])
            easy = self.settings.leaf_cost or 1.5 * np.maximum(lengths, self.settings.reach)
            hard = np.flatnonzero(~settled & (costs > easy))
            if not len(hard) or len(path) - 2 >= count:
                break
            outward = np.array([estimates.outward(node) if node < count else from_start for node in path[hard]])
            inward = np.array([estimates.inward(node) if node < count else to_goal for node in path[hard + 1]])
            scores = split_cost(outward, inward)
            scores[:, path[1:-1]] = scores[:, barred] = np.inf
            middles, halves = self._middles(poses, path[hard], path[hard + 1], scores, missed)
            guesses = np.stack([outward, inward])[:, np.arange(len(hard)), middles]
            helps = (halves.sum(0) < costs[hard]) | (np.isinf(costs[hard]) & (guesses.max(0) < estimated[hard]))
            settled[hard[~helps]] = True
            split = hard[helps]
            costs = _halved(costs, split, halves[:, helps])
            estimated = _halved(estimated, split, guesses[:, helps])
            settled = np.insert(settled, split + 1, False)
            path = np.insert(path, split + 1, middles[helps])
            depths = np.insert(depths, split + 1, depth)
        return Proposal(poses[path], depths, path[1:-1], costs)

    def _middles(
        self, poses: np.ndarray, left: np.ndarray, right: np.ndarray, scores: np.ndarray, missed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest midpoint of each leaf, unless a runner-up tests better, and the costs of its two halves."""
        tries = min(SECOND_OPINIONS, len(self.landmarks))
        likely = np.argpartition(scores, tries - 1)[:, :tries]
        likely = np.take_along_axis(likely, np.take_along_axis(scores, likely, 1).argsort(1), 1)
        short = self.world.space.distance(poses[left], poses[right]) <= 1.7 * longest_leaf(self.settings, self.world)
        tested = (short[:, None] | (np.arange(tries) == 0)) & np.isfinite(np.take_along_axis(scores, likely, 1))
        leaf = np.nonzero(tested)[0]
        middle = likely[tested]
        halves = np.full((2, *likely.shape), np.inf, np.float32)
        starts, ends = np.concatenate([left[leaf], middle]), np.concatenate([middle, right[leaf]])
        halves[:, tested] = self._price(poses[starts], poses[ends], missed).reshape(2, -1)
        leaves = np.arange(len(left))
        best = halves.sum(0).argmin(1)
        return likely[leaves, best], halves[:, leaves, best]

    def _price(self, start: np.ndarray, end: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """The cost of leaves. The cost model knows only short ones, so any other is infinite."""
        costs = surcharge(self.settings, self.world, missed, start, end)
        short = self.world.space.distance(start, end) <= longest_leaf(self.settings, self.world)
        costs[~short] = np.inf
        if short.any():
            costs[short] += self.cost(start[short], end[short])
        return costs


def _halved(values: np.ndarray, leaves: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Puts two values in the place of each of some leaves' one."""
    values[leaves] = halves[0]
    return np.insert(values, leaves + 1, halves[1])
