"""Learns what counts as arrival by asking the reward function about made-up pairs, which takes no simulator step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from subgoal.errors import InputError

Inside = Callable[[np.ndarray], np.ndarray]
"""Takes offsets of the achieved goal from the desired one, and says which count as arrived."""


class Arrival(NamedTuple):
    """An ellipsoid about the goal, inside which every probe arrived. An ignored coordinate has infinite radius."""

    centre: np.ndarray
    radius: np.ndarray
    period: np.ndarray  # 0 for a coordinate that does not wrap


def fit(inside: Inside, spread: np.ndarray, rng: np.random.Generator) -> Arrival:
    """`spread` is how much each coordinate varies, which sets the scale to search on."""
    size = len(spread)
    centre = np.zeros(size)
    radius = np.full(size, np.inf)
    period = np.zeros(size)
    for axis, unit in enumerate(np.eye(size)):
        up, down = (edge(inside, 0 * unit, sign * unit, spread[axis]) for sign in (1, -1))
        if np.isinf(min(up, down)):
            continue
        if np.isinf(max(up, down)):  # a threshold: anywhere beyond it will do, so aim a little beyond
            up, down = np.minimum([up, down], max(3 * min(up, down), spread[axis] / 10))
        if up + down <= 1e-6 * spread[axis]:
            raise InputError(f"compute_reward accepts only an exact match in goal number {axis}; pass --gym.tolerance")
        centre[axis] = (up - down) / 2 * (abs(up - down) > 1e-3 * (up + down))
        radius[axis] = (up + down) / 2
        period[axis] = _period(inside, centre[axis] * unit, unit, radius[axis], spread[axis])
    kept = np.isfinite(radius)
    if not kept.any():
        raise InputError("compute_reward ignores each of the goal's numbers; pass --gym.tolerance")
    rays = np.concatenate([rng.choice([-1.0, 1.0], (16, size)), rng.normal(size=(32, size))]) * kept
    rays *= np.where(kept, radius, 0) / np.linalg.norm(rays, axis=1, keepdims=True)
    return Arrival(centre, radius * min(1, *(edge(inside, centre, ray, 1) for ray in rays)), period)


def edge(inside: Inside, origin: np.ndarray, direction: np.ndarray, scale: float) -> float:
    """How far one can go in a direction before first leaving."""
    lengths = np.append(0, scale * np.geomspace(1e-7, 1e3, 60))
    for _ in range(5):
        outside = ~inside(origin + lengths[1:, None] * direction)
        if not outside.any():
            return np.inf if len(lengths) > 9 else lengths[-1]
        lengths = np.linspace(lengths[outside.argmax()], lengths[outside.argmax() + 1], 9)
    return lengths[0]


def _period(inside: Inside, origin: np.ndarray, direction: np.ndarray, radius: float, spread: float) -> float:
    """The shift after which arrival recurs, or 0."""
    shifts = np.concatenate(
        [radius * np.arange(2, min(4 * spread / radius, 2000) + 2), [1, np.pi, 2 * np.pi, 180, 360]]
    )
    shifts = np.sort(shifts[shifts >= 2 * radius])
    hits = inside(origin + shifts[:, None] * direction)
    if not hits.any():
        return 0
    again = shifts[hits.argmax()]
    up, down = (edge(inside, origin + again * direction, sign * direction, radius) for sign in (1, -1))
    period = again + (up - down) / 2
    return period if np.isfinite(period) and inside(origin + np.outer([-1, 2, 3], period * direction)).all() else 0
