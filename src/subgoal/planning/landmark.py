"""The default planner network: a softmax over landmarks, each scored from its own features.

The network maps a pose to an embedding in which distance `d` stands for cost, and
π_p(m | a, b) ∝ exp(−(d(a, m)² + d(m, b)²) / temperature). Nothing here reads the roadmap's edges or their costs.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.motion import fitting, thin_out
from ..core.networks import MLP, mlp
from ..core.plans import Cost, Plan
from ..core.space import AnyArray, Space, namespace
from ..core.world import World
from .roadmap import Roadmap, longest_leaf

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

OUTPUT_SCALE = 10.0
NONE_BARRED = np.zeros(0, int)
ATTEMPTS = 4
"""Trees that the network may propose for one task when it plans alone."""
SECOND_OPINIONS = 12
"""Likeliest midpoints that are tested when a leaf is short enough for one more split to finish it."""


class LandmarkWeights(NamedTuple):
    net: MLP
    roadmap: Roadmap


def embed(net: MLP, features: AnyArray, groups: int) -> AnyArray:
    """Axes: group, pose, dimension."""
    output = net(features)
    return OUTPUT_SCALE * output.reshape(len(output), groups, output.shape[1] // groups).transpose(1, 0, 2)


def distances(first: AnyArray, second: AnyArray) -> AnyArray:
    """Between each of the first embeddings and each of the second.

    One Euclidean distance suits open floor but cannot describe branching corridors; a sum of several suits both.
    The first coordinate is also a toll on every way in or out, which is what a cramped pose costs.
    """
    xp = namespace(first)
    squares = (first**2).sum(-1)[:, :, None] + (second**2).sum(-1)[:, None] - 2 * first @ second.transpose(0, 2, 1)
    return xp.sqrt(xp.maximum(squares, 0) + 0.01).sum(0) + abs(first[0, :, :1]) + abs(second[0, :, 0])


def split_cost(to_middle: AnyArray, from_middle: AnyArray) -> AnyArray:
    """Q(m). A plain sum would be the same all along the best route; squares favour its middle."""
    return to_middle**2 + from_middle**2


def temperature(whole: AnyArray) -> AnyArray:
    """Grows with the task's cost, so that long tasks ask for no more precision than short ones."""
    return (1 + whole) * (1 + 0.01 * whole)


def surcharge(
    world: World, missed: np.ndarray, start: np.ndarray, end: np.ndarray, settings: LandmarkPlannerSettings
) -> np.ndarray:
    """The extra cost of sub-tasks like those that ran out of time: the same waypoint, from much the same place.

    Where long leaves are cut up, that waypoint is no landmark. Then a leaf pays for passing just ahead of the robot.
    """
    space = world.space
    extra = np.zeros(len(end), np.float32)
    for pose, waypoint in missed:
        if world.sight:
            ahead = min(settings.reach / 2 / (space.distance(pose, waypoint) + 1e-6), 1)
            along = space.offset(start, end)
            to_spot = space.offset(start, pose + ahead * (waypoint - pose))
            share = ((along * to_spot).sum(-1) / ((along**2).sum(-1) + 1e-6)).clip(0, 1)
            gap = np.linalg.norm(to_spot - share[:, None] * along, axis=-1)
            extra += settings.surcharge * np.maximum(1 - gap / settings.reach, 0)
        else:
            same = np.flatnonzero((end == waypoint).all(-1))
            extra[same] += settings.surcharge * (space.distance(start[same], pose) < settings.reach / 2)
    return extra


class Proposal(NamedTuple):
    waypoints: np.ndarray
    depths: np.ndarray
    landmarks: np.ndarray  # the number of each waypoint but the first and last
    costs: np.ndarray  # of each leaf; infinite if it is blocked or too long


@dataclass(frozen=True, eq=False)
class LandmarkPlanner:
    settings: LandmarkPlannerSettings
    world: World
    net: MLP
    landmarks: np.ndarray
    cost: Cost

    @staticmethod
    def init(settings: LandmarkPlannerSettings, space: Space, rng: np.random.Generator) -> LandmarkWeights:
        net = mlp(space.waves(space.low).size, settings.width, settings.groups * settings.group_size, rng)
        return LandmarkWeights(net, Roadmap.empty(space))

    def __call__(self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray) -> Plan:
        """Proposes a tree. If a leaf is bad, proposes again without the midpoint that made it."""
        goal = self.completions(start, goal)[0]
        trees = []
        barred = NONE_BARRED
        for _ in range(ATTEMPTS):
            trees.append(tree := self.propose(start, goal, missed, barred))
            bad = np.flatnonzero(np.isinf(tree.costs))
            if not len(bad) or not len(tree.landmarks):
                break
            barred = np.concatenate([barred, tree.landmarks[bad - (tree.depths[bad] > tree.depths[bad + 1])]])
        waypoints, depths, _, costs = min(trees, key=lambda tree: np.isinf(tree.costs).sum())
        leaves = waypoints[:-1], waypoints[1:]
        free = np.isfinite(costs).all() or (self.world.clearance(*leaves) > 0).all()
        return Plan("ok" if free else "crosses_wall", waypoints, depths, float(self.cost.steps(*leaves).sum()))

    def completions(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Whole poses for a goal that may be only a position: a few roomy ones, the cheapest to reach first."""
        if len(goal) == len(start):
            return goal[None]
        poses = fitting(self.world, goal, self.world.tolerance / 2)
        poses = poses[distances(self.embed(start[None]), self.embed(poses))[0].argsort()]
        return thin_out(self.world.space, poses, self.settings.reach)

    def embed(self, poses: np.ndarray) -> np.ndarray:
        return embed(self.net, self.world.space.waves(poses), self.settings.groups)

    @cached_property
    def embeddings(self) -> np.ndarray:
        return np.ascontiguousarray(self.embed(self.landmarks))

    def price(self, start: np.ndarray, end: np.ndarray, missed: np.ndarray) -> np.ndarray:
        """The cost of leaves. The cost model knows only short ones, so any other is infinite."""
        costs = surcharge(self.world, missed, start, end, self.settings)
        short = self.world.space.distance(start, end) <= longest_leaf(self.settings, self.world)
        costs[~short] = np.inf
        if short.any():
            costs[short] += self.cost(start[short], end[short])
        return costs

    def propose(
        self, start: np.ndarray, goal: np.ndarray, missed: np.ndarray, barred: np.ndarray = NONE_BARRED
    ) -> Proposal:
        """Splits the task, layer by layer, until every leaf is easy or no landmark helps it."""
        count = len(self.landmarks)
        poses = np.concatenate([self.landmarks, [start, goal]])
        ends = self.embed(poses[count:])
        embeddings = np.concatenate([self.embeddings, ends], 1)
        path = np.array([count, count + 1])
        depths = np.zeros(2, int)
        costs = self.price(poses[count:-1], poses[-1:], missed)
        settled = np.zeros(1, bool)
        rows = distances(ends, embeddings)  # from each waypoint to every pose
        for depth in range(1, self.settings.depth + 1):
            lengths = self.world.space.distance(poses[path[:-1]], poses[path[1:]])
            easy = self.settings.leaf_cost or 1.5 * np.maximum(lengths, self.settings.reach)
            hard = np.flatnonzero(~settled & (costs > easy))
            if not len(hard) or len(path) - 2 >= count:
                break
            scores = split_cost(rows[hard], rows[hard + 1])
            scores[:, path] = scores[:, barred] = np.inf
            middles, halves = self._middles(poses, path[hard], path[hard + 1], scores, missed)
            nearer = np.maximum(rows[hard, middles], rows[hard + 1, middles]) < rows[hard, path[hard + 1]]
            helps = (halves.sum(0) < costs[hard]) | (np.isinf(costs[hard]) & nearer)
            settled[hard[~helps]] = True
            split = hard[helps]
            middles = middles[helps]
            halves = halves[:, helps]
            costs[split] = halves[0]
            costs = np.insert(costs, split + 1, halves[1])
            settled = np.insert(settled, split + 1, False)
            path = np.insert(path, split + 1, middles)
            depths = np.insert(depths, split + 1, depth)
            rows = np.insert(rows, split + 1, distances(embeddings[:, middles], embeddings), 0)
        return Proposal(poses[path], depths, path[1:-1], costs)

    def _middles(
        self, poses: np.ndarray, left: np.ndarray, right: np.ndarray, scores: np.ndarray, missed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest midpoint of each leaf, unless a runner-up tests better, and the costs of its two halves."""
        tries = min(SECOND_OPINIONS, len(self.landmarks))
        likely = np.argpartition(scores, tries - 1)[:, :tries]
        likely = np.take_along_axis(likely, np.take_along_axis(scores, likely, 1).argsort(1), 1)
        short = self.world.space.distance(poses[left], poses[right]) <= 1.7 * longest_leaf(self.settings, self.world)
        tested = short[:, None] | (np.arange(tries) == 0)
        leaf = np.nonzero(tested)[0]
        middle = likely[tested]
        halves = np.full((2, *likely.shape), np.inf, np.float32)
        starts, ends = np.concatenate([left[leaf], middle]), np.concatenate([middle, right[leaf]])
        halves[:, tested] = self.price(poses[starts], poses[ends], missed).reshape(2, -1)
        leaves = np.arange(len(left))
        best = halves.sum(0).argmin(1)
        return likely[leaves, best], halves[:, leaves, best]
