"""Sampling and joining poses with a collision query."""

import numpy as np
from numpy.typing import ArrayLike

from .space import Space
from .world import World


def thin_out(space: Space, poses: np.ndarray, spacing: ArrayLike) -> np.ndarray:
    """Keeps each pose, in order, unless it lies within the `spacing` of one already kept."""
    index = space.index(poses)
    covered = np.zeros(len(poses), bool)
    kept = []
    radii = np.broadcast_to(spacing, len(poses))
    for number in range(len(poses)):
        if not covered[number]:
            kept.append(number)
            covered[index.query_ball_point(index.data[number], radii[number])] = True
    return poses[kept]


def neighbour_pairs(space: Space, poses: np.ndarray, first: int, count: int, reach: float) -> np.ndarray:
    """Pairs of numbers, each once, that join every pose from `first` on to its `count` nearest within `reach`."""
    index = space.index(poses)
    nearest = index.query(index.data[first:], count + 1, distance_upper_bound=reach)[1]
    own = np.repeat(np.arange(first, len(poses)), count + 1)
    other = nearest.ravel()
    codes = (np.minimum(own, other) * len(poses) + np.maximum(own, other))[(other != own) & (other < len(poses))]
    return np.stack(np.divmod(np.unique(codes), len(poses)), 1)


def way_out(world: World, pose: np.ndarray, moves: int = 8) -> np.ndarray:
    """Short free motions from a cramped pose towards more room. The path starts with the pose itself."""
    rng, path = np.random.default_rng(0), [pose]  # a fixed pattern of tries, so that plans repeat
    room = world.clearance(pose, pose)[0]
    for _ in range(moves):
        tries = np.concatenate([world.space.near(np.tile(path[-1], (32, 1)), size, rng) for size in (0.3, 1.0, 2.0)])
        rooms = np.where(world.clearance(path[-1], tries) > 0, world.clearance(tries, tries), 0)
        if rooms.max() > room:
            room = rooms.max()
            path.append(tries[rooms.argmax()])
    return np.array(path)


def nearest_free(world: World, pose: np.ndarray, furthest: float) -> np.ndarray:
    """A batch of the pose itself if it is free, or else of the nearest free one that a few tries find, if any."""
    if world.clearance(pose, pose)[0] > 0:
        return pose[None]
    tries = world.space.near(np.tile(pose, (256, 1)), furthest / 2, np.random.default_rng(0))
    gaps = np.where(world.clearance(tries, tries) > 0, world.space.distance(pose, tries), np.inf)
    return tries[gaps.argmin(), None][: int(gaps.min() <= furthest)]


def fitting(world: World, place: np.ndarray, leeway: float) -> np.ndarray:
    """The free poses that fit a pose or a position, roomiest first; none if it lies in a wall.

    A position is completed by trial. Only if no trial fits there may the poses lie up to `leeway` off it.
    """
    space = world.space
    given = len(place)
    rng = np.random.default_rng(0)
    if space.bounded and ((place[:2] < space.low[:2]) | (place[:2] > space.high[:2])).any():
        return np.zeros((0, space.size), np.float32)
    if given == space.size:
        return place[None][world.clearance(place, place) > 0]
    for shift in (0.0, leeway / given**0.5):
        poses = space.sample(512, rng)
        poses[:, :given] = place + rng.uniform(-shift, shift, (512, given)) * space.step[:given]
        clearance = world.clearance(poses, poses)
        if clearance.max() > 0:
            break
    order = np.argsort(-clearance, kind="stable")
    return poses[order[clearance[order] > max(clearance.max() / 2, 0)]]
