"""Cuts the space of places into cells, none of which holds both sides of a wall."""

from typing import NamedTuple

import numpy as np

from .placing import SLOTS

PRIMES = np.random.default_rng(0).integers(1, 2**55, 80)
"""They make a key of a cell's coordinates."""


def keys_of(cells: np.ndarray) -> np.ndarray:
    return cells.astype(np.int64) @ PRIMES[: cells.shape[-1]]


def look_up(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each is among sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = keys.searchsorted(wanted).clip(0, len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


class Cells(NamedTuple):
    """A lattice over points of `Space.lattice`. In each mode, a cell of poses may be cut in two by a plane."""

    sides: np.ndarray  # coordinate
    modes: np.ndarray  # slot
    cut: np.ndarray  # the keys of those cells, as `in_modes` gives them
    planes: np.ndarray  # cut: a normal, and then how far along it the plane lies

    @classmethod
    def empty(cls, size: int) -> "Cells":
        return cls(np.ones(size), np.zeros(SLOTS, bool), np.zeros(0, np.int64), np.zeros((0, size - SLOTS + 1)))

    def of_poses(self, points: np.ndarray) -> np.ndarray:
        return keys_of(np.floor(points[:, :-SLOTS] / self.sides[:-SLOTS]))

    def in_modes(self, points: np.ndarray) -> np.ndarray:
        return self.of_poses(points) + self._of_slots(points, self.modes)

    def of_places(self, points: np.ndarray) -> np.ndarray:
        keys = self.in_modes(points)
        cut = look_up(self.cut, keys)
        planes = self.planes[cut[cut >= 0]]
        keys[cut >= 0] += (points[cut >= 0, :-SLOTS] * planes[:, :-1]).sum(1) > planes[:, -1]
        return keys + self._of_slots(points, ~self.modes)

    def _of_slots(self, points: np.ndarray, which: np.ndarray) -> np.ndarray:
        return np.floor(points[:, -SLOTS:] / self.sides[-SLOTS:] + 0.5).astype(np.int64) @ (PRIMES[-SLOTS:] * which)
