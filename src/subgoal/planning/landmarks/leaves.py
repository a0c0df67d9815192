"""The sub-tasks that a plan over landmarks is made of: how long they may be, where they may end, and what they cost."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.motion import fitting, thin_out
from ...core.world import World

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings


def longest_leaf(settings: LandmarkPlannerSettings, world: World) -> float:
    return max(settings.reach, world.sight)


def goal_poses(settings: LandmarkPlannerSettings, world: World, goal: np.ndarray) -> np.ndarray:
    """Returns the goal, or a few roomy poses there if it is only a position."""
    if len(goal) == world.space.size:
        return goal[None]
    return thin_out(world.space, fitting(world, goal, world.tolerance / 2), settings.reach)


def surcharge(
    settings: LandmarkPlannerSettings, world: World, missed: np.ndarray, start: np.ndarray, end: np.ndarray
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
