"""What a map means for a round robot: where it can go, and the doors that it cannot pass."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from subgoal.maps.field import Field
from subgoal.maps.grid import regions, roomy_regions
from subgoal.maps.occupancy import FREE, GREY, KEEPOUT, UNKNOWN, Map

KINDS = "free", "wall", "unknown", "unknown", "keepout"


def notes(read: Map) -> list[str]:
    """Where the map was not read as its file has it."""
    grey = np.count_nonzero(read.cells == GREY)
    text = f"{grey:,} pixels of grey 205, the map saver's unknown, are blocked though free_thresh would free them"
    return [f"{text}; --free-grey frees them."] if grey else []


@dataclass(frozen=True, eq=False)
class Survey:
    whole: Map
    cropped: Map
    field: Field
    """Of the cropped map, as are `regions` and `doors`."""
    radius: float

    @cached_property
    def regions(self) -> np.ndarray:
        """Of the field's lattice points, numbered from the largest."""
        found = roomy_regions(self.field, self.radius)
        order = np.argsort(-np.bincount(found.ravel())[1:], kind="stable")
        return np.append(0, 1 + np.argsort(order)).astype(np.int32)[found]

    @cached_property
    def doors(self) -> np.ndarray:
        """Rows of x, y and width, the widest first: gaps between two places where the robot fits, that it does not.

        Each point too near a wall belongs to the nearest that is not. A door lies where neighbours belong to opposite
        sides. One narrower than the robot's radius counts only if it parts two regions.
        """
        squares = self.field.squares.ravel()
        width = self.field.squares.shape[1]
        tight = np.flatnonzero((squares > 0) & (self.regions.ravel() == 0))
        if not len(tight) or not self.regions.any():
            return np.zeros((0, 3))
        shifts = np.array([1, -1, width, -width, width + 1, width - 1, 1 - width, -1 - width])
        tails, heads = (tight[:, None] + shifts).ravel(), np.repeat(tight, 8)
        lengths = np.tile(np.repeat([1, 2**0.5], 4), len(tight))
        free = squares[tails] > 0
        points, (tails, heads) = np.unique([tails[free], heads[free]], return_inverse=True)
        graph = csr_array((lengths[free], (tails, heads)), (len(points),) * 2)
        region = self.regions.ravel()[points]
        owner = dijkstra(graph, indices=np.flatnonzero(region), return_predecessors=True, min_only=True)[2]
        tails, heads = (ends[(owner[tails] != owner[heads]) & (owner[tails] >= 0)] for ends in (tails, heads))
        places = np.stack(np.divmod(points, width)[::-1], 1)
        one, other = (places[owner[ends]] - places[heads] for ends in (tails, heads))
        opposite = (one * other).sum(1) < -0.5 * np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
        opposite &= np.linalg.norm(one - other, axis=1) > 3  # less is only the steps of a rounded corner
        wide = 2 * self.field.pitch * np.sqrt(squares[points[heads]]) >= self.radius
        marked = np.zeros(self.regions.shape, bool)
        marked.flat[points[heads[(opposite & wide) | (region[owner[tails]] != region[owner[heads]])]]] = True
        labels, count = ndimage.label(ndimage.binary_dilation(marked, iterations=2))
        spots = np.flatnonzero(marked)
        spots = spots[np.argsort(-squares[spots], kind="stable")]
        spots = spots[np.sort(np.unique(labels.flat[spots], return_index=True)[1])][:count]
        return self.field.pitch * np.stack([spots % width, spots // width, 2 * np.sqrt(squares[spots])], 1)

    def facts(self) -> dict[str, Any]:
        whole, (height, width) = self.whole, self.whole.cells.shape
        counts = np.bincount(whole.cells.ravel(), minlength=len(KINDS)).tolist()
        areas = np.bincount(self.regions.ravel())[1:] * self.field.pitch**2
        if not self.radius:
            areas = np.sort(np.bincount(regions(whole.blocked).ravel())[1:])[::-1] * whole.resolution**2
        doors = np.hstack([self.cropped.outward(self.doors[:, :2]), self.doors[:, 2:]]).round(3).tolist()
        corners = whole.outward(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * whole.size)
        return {
            "width": width,
            "height": height,
            "resolution": whole.resolution,
            "origin": list(whole.origin),
            "y_axis": "up" if whole.metric else "down",
            "bounds": [corners.min(0).round(6).tolist(), corners.max(0).round(6).tolist()],
            "free_cells": counts[FREE] + counts[KEEPOUT],
            "unknown_cells": counts[UNKNOWN] + counts[GREY],
            "keepout_cells": counts[KEEPOUT],
            "free_area": round(whole.free_area, 6),
            "radius": self.radius,
            "regions": len(areas),
            "region_areas": areas[:100].round(4).tolist(),
            "narrow_doors": [dict(zip(("x", "y", "width"), door, strict=True)) for door in doors],
            "notes": notes(whole),
        }

    def facts_at(self, place: np.ndarray) -> dict[str, Any]:
        kind = int(self.whole.kind_at(self.whole.inward(place)))
        x, y = self.cropped.inward(place)
        fits = kind == FREE and (not self.radius or self.field.least(np.array(x), np.array(y)) > self.radius)
        return {"free": kind == FREE, "cell": KINDS[kind] if kind >= 0 else "outside", "fits": bool(fits)}
