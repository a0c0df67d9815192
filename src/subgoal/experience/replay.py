"""A store of the latest rows, for transitions and for attempts."""

from typing import Any, Generic, NamedTuple, cast

import numpy as np

from subgoal.core.rows import Rows
from subgoal.core.values import WIDE


class Replay(NamedTuple, Generic[Rows]):
    """A ring. The oldest rows go first, so those that follow a stored row are always still there."""

    rows: Rows
    added: int

    @property
    def room(self) -> int:
        return len(self.rows[0])

    @property
    def size(self) -> int:
        return min(self.added, self.room)

    def add(self, new: Rows, capacity: int) -> "Replay[Rows]":
        """Writes in place where it can. Room doubles, so a short run stays small.

        From half of `capacity` it takes the whole, so the old rows and their copy never need more than that.
        """
        rows = self.rows
        added = self.added + len(new[0])
        if self.room < min(added, capacity):
            room = max(added, 2 * self.room)
            room = capacity if 2 * room > capacity else room
            rows = type(rows)(*(_grown(name, column, room) for name, column in cast(Any, rows)._asdict().items()))
        slots = np.arange(self.added, added) % capacity
        for column, values in zip(rows, new, strict=True):
            column[slots[-capacity:]] = values[-capacity:]
        return Replay(rows, added)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Slots of stored rows, uniformly."""
        return rng.integers(self.size, size=shape)

    def latest(self, count: int) -> np.ndarray:
        """Slots of the newest rows, oldest first."""
        return np.arange(self.added - min(count, self.size), self.added) % max(self.room, 1)


def _grown(name: str, column: np.ndarray, room: int) -> np.ndarray:
    """The new rows take no memory until they are written. Senses are scaled to a few units, which a pose is not."""
    wide = not len(column) and name.endswith("senses") and column.shape[1] > WIDE
    grown = np.zeros((room, *column.shape[1:]), np.float16 if wide else column.dtype)
    grown[: len(column)] = column
    return grown
