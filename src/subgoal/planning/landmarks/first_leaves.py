"""The first leaf of many routes over landmarks at once."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.plans import Cost
from subgoal.core.values import FirstLeaves
from subgoal.core.world import World
from subgoal.planning.landmarks.leaves import longest_leaf
from subgoal.planning.landmarks.roadmap import Roadmap
from subgoal.planning.landmarks.sources import landmark_source

LINKS = 12
STARTS_AT_ONCE = 128
"""That are priced to every goal near them, which bounds the memory."""
FIRST_LEAF = 0.7
"""The share of its cost that is counted. Of the landmarks along one route, the furthest then wins."""


def first_leaves(
    settings: LandmarkPlannerSettings, world: World, roadmap: Roadmap, cost: Cost, starts: np.ndarray, goals: np.ndarray
) -> FirstLeaves:
    space, landmarks = world.space, roadmap.landmarks
    index = space.index(landmarks)

    def links(poses: np.ndarray, outward: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each pose's nearest landmarks, and the costs to or from them."""
        count = 1 + np.arange(min(LINKS, len(landmarks)))
        gaps, near = index.query(space.lattice(poses), count, distance_upper_bound=longest_leaf(settings, world))
        row, column = np.nonzero(landmark_source(settings, world).links(gaps))
        ends = poses[row], landmarks[near[row, column]]
        costs = np.full(near.shape, np.inf, np.float32)
        costs[row, column] = cost(*ends) if outward else cost(*ends[::-1])
        return near % len(landmarks), costs

    last, arriving = links(goals, False)
    onward = _costs_to_go(roadmap, last, arriving)
    near, leaving = links(starts, True)
    first = np.zeros((len(starts), len(goals)), np.int32)
    left = np.full(first.shape, np.inf, np.float32)
    for node, leaf in zip(near.T, leaving.T, strict=True):
        through = FIRST_LEAF * leaf[:, None] + onward[node]
        first = np.where(through < left, node[:, None], first)
        left = np.minimum(through, left)
    single = np.zeros(first.shape, bool)
    for row in range(0, len(starts), STARTS_AT_ONCE):
        part = slice(row, row + STARTS_AT_ONCE)
        start, goal = np.nonzero(space.distance(starts[part, None], goals) <= settings.reach)
        straight, routed = cost(starts[part][start], goals[goal]), left[part][start, goal]
        if world.mapped:
            single[part][start, goal] = FIRST_LEAF * straight <= routed
        else:  # only the roadmap knows of walls
            single[part][start, goal] = routed <= 2 * straight + settings.spacing
    return FirstLeaves(starts, goals, landmarks, first, single & np.isfinite(left), left / settings.reach)


def _costs_to_go(roadmap: Roadmap, last: np.ndarray, arriving: np.ndarray) -> np.ndarray:
    """Axes: landmark, goal. Search runs backwards from the goals, which join the roadmap as nodes of their own."""
    count = len(roadmap.landmarks)
    goal, link = np.nonzero(np.isfinite(arriving))
    tails = np.concatenate([roadmap.pairs[:, ::-1].ravel(), count + goal])
    heads = np.concatenate([roadmap.pairs.ravel(), last[goal, link]])
    costs = np.concatenate([roadmap.costs.ravel(), arriving[goal, link]]) + 1e-6
    graph = csr_array((costs, (tails, heads)), (count + len(last),) * 2)
    return np.ascontiguousarray(dijkstra(graph, indices=count + np.arange(len(last)))[:, :count].T, np.float32)
