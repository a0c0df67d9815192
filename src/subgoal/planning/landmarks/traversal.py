"""What stored trajectories say about a roadmap. Without a map they are the only evidence of walls."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.space import Space
from ...core.values import Experience
from .roadmap import Roadmap

if TYPE_CHECKING:
    from subgoal.config.parts import LandmarkPlannerSettings

HOPS = (1, 2, 4, 8, 16, 32)


def visited(roadmap: Roadmap, space: Space, poses: np.ndarray) -> tuple[Roadmap, np.ndarray, np.ndarray]:
    """Counts visits. Also returns each pose's distance to its nearest landmark, and that one's number."""
    count = len(roadmap.landmarks)
    gaps, nearest = space.index(roadmap.landmarks).query(space.lattice(poses[: None if count else 0]))
    return roadmap._replace(visits=np.bincount(nearest, minlength=count)), gaps, nearest


def traversed(roadmap: Roadmap, space: Space, experience: Experience) -> Roadmap:
    """Counts visits, and marks the edges that a robot has travelled in a fairly straight line."""
    count = len(roadmap.landmarks)
    poses = experience.poses
    roadmap, gaps, nearest = visited(roadmap, space, poses)
    if not len(gaps):
        return roadmap
    # The nearest landmark can lie across a thin wall, so only the closer half of the matches counts.
    rows = np.flatnonzero(gaps <= np.median(gaps))
    along = np.cumsum(space.distance(np.roll(poses, 1, 0), poses), dtype=float)
    travelled = []
    for hop in HOPS:
        first, last = rows[:-hop], rows[hop:]
        direct = along[last] - along[first] <= 1.3 * space.distance(poses[first], poses[last]) + 1
        ends = np.sort([nearest[first], nearest[last]], axis=0)[:, direct & (last - first <= experience.later[first])]
        travelled.append(np.unique(ends[0] * count + ends[1]))
    codes = roadmap.pairs[:, 0].astype(int) * count + roadmap.pairs[:, 1]
    return roadmap._replace(witnessed=roadmap.witnessed | np.isin(codes, np.concatenate(travelled)))


class Caution(NamedTuple):
    """Charges for edges that nobody travelled, and for the boundary of the visited region, where the walls are."""

    boundary: np.ndarray  # pair, direction
    untravelled: np.ndarray  # pair, 1

    @classmethod
    def of(cls, roadmap: Roadmap, space: Space, settings: LandmarkPlannerSettings) -> Caution | None:
        if not len(roadmap.pairs):
            return None
        index = space.index(roadmap.landmarks)
        one, other = roadmap.landmarks[roadmap.pairs.T]
        places = space.lattice(np.stack([other, one, one + space.difference(one, other) / 2]))
        around = 1 + index.query_ball_point(places, 0.7 * settings.reach, return_length=True)
        boundary = np.clip(np.quantile(around, 0.7) / np.minimum(around[:2], around[2]).T, 1, 2) ** 3
        return cls(boundary, settings.untravelled_cost * ~roadmap.witnessed[:, None])

    def charged(self, roadmap: Roadmap) -> Roadmap:
        return roadmap._replace(
            costs=(roadmap.costs * self.boundary / np.median(self.boundary) + self.untravelled).astype(np.float32)
        )
