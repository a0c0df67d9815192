"""Pulls a route taut. Landmarks lie where they happened to fall, so a route over them zigzags."""

import numpy as np

from ...core.space import Space
from ...core.world import World

SWEEPS = 6
PULL, JOINT_PULL = 0.1, 0.6
"""The share of the way to its neighbours' middle that a waypoint moves in a sweep. A joint seldom meets a wall."""
EFFORT = 6
"""Passes times coordinates. The more a pose has, the dearer its tests."""


def shortened(world: World, waypoints: np.ndarray, room: float) -> np.ndarray:
    """A leaf keeps a clearance of `room`, if it had as much."""
    for _ in range(max(EFFORT // world.space.size, 1)):
        waypoints = _shortest_mix(world, np.stack([waypoints, _smoothed(world.space, waypoints)]), room)
    return waypoints


def _smoothed(space: Space, waypoints: np.ndarray) -> np.ndarray:
    """With no regard for walls."""
    pull = np.where(space.places | space.wraps, PULL, JOINT_PULL).astype(np.float32)
    moved = waypoints.copy()
    for _ in range(SWEEPS):
        moved[1:-1] += pull * np.diff(space.difference(moved[:-1], moved[1:]), axis=0) / 2
    moved[1:-1] = space.confine(moved[1:-1])
    return moved


def _shortest_mix(world: World, routes: np.ndarray, room: float) -> np.ndarray:
    """Takes each waypoint from the first route, which is free, or from the second. One batch tests them all."""
    leaves = [
        ends.reshape(-1, world.space.size) for ends in np.broadcast_arrays(routes[:, None, :-1], routes[None, :, 1:])
    ]
    clearance = world.clearance(*leaves).reshape(2, 2, -1)
    lengths = world.space.distance(*leaves).reshape(2, 2, -1)
    lengths[(clearance < np.minimum(clearance[0, 0], room)) | (clearance <= 0)] = np.inf
    best: list[tuple[float, list[int]]] = [(0.0, [0]), (0.0, [1])]  # for each choice of the latest waypoint
    for leaf in lengths.transpose(2, 1, 0).tolist():
        best = [min((total + leaf[last][way[-1]], [*way, last]) for total, way in best) for last in (0, 1)]
    total, way = min(best)
    return routes[way, np.arange(len(way))] if total < np.inf else routes[0]
