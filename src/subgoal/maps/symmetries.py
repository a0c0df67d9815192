"""The ways to turn, mirror or reverse a sliding robot and all about it, under which it moves and senses as before."""

from itertools import product

import numpy as np

from subgoal.core.world import Symmetries


def symmetries(size: int, rays: int) -> Symmetries:
    """For poses of x, y, any heading and any joints. A turn counts only if it takes each ray to another."""
    turns = [quarters for quarters in range(4) if quarters * rays % 4 == 0]
    kinds = product((1, -1), turns, (False, True)[: 1 + (size > 2)])
    return Symmetries(*map(np.array, zip(*(_one(size, rays, *kind) for kind in kinds), strict=True)))


def _one(size: int, rays: int, mirror: int, quarters: int, reverse: bool) -> tuple[np.ndarray, ...]:
    """Mirrors y, then turns. Reversed, a body is the same shape with its other end called the front."""
    axes = np.arange(size)
    signs = np.full(size, mirror, np.float32)
    signs[0] = 1
    for _ in range(quarters):
        axes[:2] = axes[[1, 0]]
        signs[:2] = -signs[1], signs[0]
    if reverse:
        axes[3:] = axes[:2:-1]
    shifts = np.zeros(size, np.float32)
    shifts[2:3] = np.pi * (quarters / 2 + reverse)
    return axes, signs, shifts, mirror * (np.arange(rays) - quarters * rays // 4) % max(rays, 1)
