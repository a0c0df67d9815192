"""NEXT's tree search, for many problems side by side. Each array's first axis is the problem."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subgoal.config.baselines import NEXTSettings
from subgoal.core.world import World

Guide = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""For some problems and poses of each: the length that remains and the mean move, in the tree's steps."""
GOAL_BIAS = 0.05
CANDIDATES = 10
DEVIATION = 0.3
REWIRE = 3


@dataclass(eq=False)
class Trees:
    """Sample n is node n of every tree. One that collided stays as a dead end, which makes its place known."""

    world: World
    reach: float
    exploration: float
    poses: np.ndarray
    parent: np.ndarray
    cost: np.ndarray  # from the start; infinite for a dead end
    remaining: np.ndarray
    move: np.ndarray
    crowd: np.ndarray  # w: a kernel count of the nodes near each
    size: int = 0

    def apart(self, problems: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Axes: problem, given pose, node."""
        return self.world.space.distance(self.poses[problems, None, : self.size], poses[:, :, None])

    def promise(self, problems: np.ndarray, remaining: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        """The upper confidence bound."""
        total = self.crowd[problems, : self.size].sum(1, keepdims=True)
        return self.exploration * np.sqrt(np.log(total + 1) / crowd) - remaining

    def kernel(self, apart: np.ndarray) -> np.ndarray:
        return np.exp(-((apart / self.reach) ** 2))

    def steer(self, origin: np.ndarray, offset: np.ndarray) -> np.ndarray:
        shortened = offset * np.minimum(self.reach / (np.linalg.norm(offset, axis=-1, keepdims=True) + 1e-6), 1)
        return self.world.space.confine(origin + shortened * self.world.space.step)

    def guided(self, problems: np.ndarray, guide: Guide, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The most promising node, and the most promising of some moves about its mean."""
        known = problems, slice(self.size)
        promise = self.promise(problems, self.remaining[known], self.crowd[known])
        node = np.where(np.isfinite(self.cost[known]), promise, -np.inf).argmax(1)
        noise = DEVIATION * rng.standard_normal((len(node), CANDIDATES, self.poses.shape[-1]), np.float32)
        tries = self.steer(self.poses[problems, node, None], self.reach * (self.move[problems, node, None] + noise))
        crowd = self.kernel(self.apart(problems, tries)).sum(-1) + 1e-3
        return node, tries[np.arange(len(node)), self.promise(problems, guide(problems, tries)[0], crowd).argmax(1)]

    def towards(self, problems: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """RRT's step."""
        apart = self.apart(problems, target[:, None])[:, 0]
        node = np.where(np.isfinite(self.cost[problems, : self.size]), apart, np.inf).argmin(1)
        origin = self.poses[problems, node]
        return node, self.steer(origin, self.world.space.offset(origin, target))

    def add(self, problems: np.ndarray, parent: np.ndarray, pose: np.ndarray, cost: np.ndarray, guide: Guide) -> None:
        new = (problems, self.size)
        near = self.kernel(self.apart(problems, pose[:, None])[:, 0])
        self.crowd[problems, : self.size] += near
        self.poses[new] = pose
        self.parent[new] = parent
        self.cost[new] = cost
        self.crowd[new] = 1 + near.sum(1)
        self.remaining[new], self.move[new] = (part[:, 0] for part in guide(problems, pose[:, None]))
        self.size += 1

    def rewire(self, problems: np.ndarray) -> None:
        """As RRT* does about the newest node. Only a motion that would be an improvement is tested."""
        new = self.size - 1
        free = self.world.clearance
        pose = self.poses[problems, new]
        costs = self.cost[problems, : self.size]
        apart = self.apart(problems, pose[:, None])[:, 0]
        apart[apart > REWIRE * self.reach] = apart[:, new] = np.inf
        offers = costs + apart
        while len(hopeful := np.flatnonzero(offers.min(1) < self.cost[problems, new] - 1e-3)):
            node = offers[hopeful].argmin(1)
            clear = free(self.poses[problems[hopeful], node], pose[hopeful]) > 0
            won = problems[hopeful[clear]], new
            self.parent[won] = node[clear]
            self.cost[won] = offers[hopeful, node][clear]
            offers[hopeful, node] = np.inf
        through = self.cost[problems, new, None] + apart
        row, node = np.nonzero((through < costs - 1e-3) & np.isfinite(costs))
        clear = free(pose[row], self.poses[problems[row], node]) > 0
        moved = problems[row[clear]], node[clear]
        self.parent[moved] = new
        self.cost[moved] = through[row, node][clear]

    def path(self, problem: int) -> np.ndarray:
        """From the start to the newest node."""
        nodes = [self.size - 1]
        while nodes[-1]:
            nodes.append(self.parent[problem, nodes[-1]])
        return self.poses[problem, nodes[::-1]]


def search(
    world: World,
    settings: NEXTSettings,
    guide: Guide,
    start: np.ndarray,
    goal: np.ndarray,
    uniform: float,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """The first path found for each problem, or an empty one."""
    space = world.space
    shape = (len(start), settings.samples + 1)
    problems = np.arange(len(start))
    poses, moves = np.zeros((2, *shape, space.size), np.float32)
    costs, remaining, crowd = np.zeros((3, *shape))
    trees = Trees(
        world, settings.reach, settings.exploration, poses, np.zeros(shape, int), costs, remaining, moves, crowd
    )
    trees.add(problems, 0 * problems, start, 0.0 * problems, guide)
    paths = [start[:0]] * len(start)
    while len(problems) and trees.size <= settings.samples:
        if (draw := rng.random()) < GOAL_BIAS + uniform:
            target = goal[problems] if draw < GOAL_BIAS else space.sample(len(problems), rng)
            node, pose = trees.towards(problems, target)
        else:
            node, pose = trees.guided(problems, guide, rng)
        origin = trees.poses[problems, node]
        clear = world.clearance(origin, pose) > 0
        cost = np.where(clear, trees.cost[problems, node] + space.distance(origin, pose), np.inf)
        trees.add(problems, node, pose, cost, guide)
        if clear.any():
            trees.rewire(problems[clear])
        solved = clear & (space.distance(pose, goal[problems]) <= 0.9 * world.tolerance)
        for problem in problems[solved]:
            paths[problem] = trees.path(problem)
        problems = problems[~solved]
    return paths
