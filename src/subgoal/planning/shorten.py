"""Pulls a route taut. Landmarks lie where they happened to fall, so a route over them zigzags."""

import numpy as np

from subgoal.core.plans import Cost
from subgoal.core.world import World

PULL = 0.6
"""The share of the way to its neighbours' middle by which a waypoint tries to move."""


def shortened(world: World, cost: Cost, waypoints: np.ndarray) -> np.ndarray:
    """Each waypoint moves or stays, whichever makes the whole route cheapest. One batch of tests serves for all.

    No leaf may come nearer to a wall than it was: a young cost model does not yet know what that costs.
    """
    space = world.space
    before, here, after = waypoints[:-2], waypoints[1:-1], waypoints[2:]
    choices = np.stack([waypoints, waypoints])
    choices[1, 1:-1] = space.confine(here + PULL * (space.difference(here, before) + space.difference(here, after)) / 2)
    leaves = [ends.reshape(-1, space.size) for ends in np.broadcast_arrays(choices[:, None, :-1], choices[None, :, 1:])]
    clearance = world.clearance(*leaves)
    costs = cost(leaves[0], leaves[1], clearance).reshape(2, 2, -1)
    clearance = clearance.reshape(2, 2, -1)
    costs[clearance < clearance[0, 0]] = np.inf
    best: list[tuple[float, list[int]]] = [(0.0, [0]), (0.0, [1])]  # for each choice of the latest waypoint
    for leaf in costs.transpose(2, 1, 0).tolist():
        best = [min((total + leaf[last][way[-1]], [*way, last]) for total, way in best) for last in (0, 1)]
    total, way = min(best)
    return choices[way, np.arange(len(way))] if total < np.inf else waypoints
