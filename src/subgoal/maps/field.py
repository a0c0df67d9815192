"""The distance to the nearest wall, for any place. Runs on NumPy and JAX alike."""

from typing import NamedTuple

import numpy as np

from ..core.shapes import Numbers
from ..core.space import namespace


class Field(NamedTuple):
    """Exact at the points of a square lattice that has every corner of a cell among them."""

    squares: np.ndarray  # row, column: the squared distance, in pitches
    pitch: float

    def least(self, x: Numbers, y: Numbers, stretch: Numbers = 0.0) -> Numbers:
        """A lower bound on the distance from a place.

        The least of the bounds at places `stretch` apart also holds between them. Both follow from one fact: the
        squared distance, less the square of the position, is concave. At n pitches from a wall the bound falls short
        by about 1/(8n) of one.
        """
        xp = namespace(x)
        rows, columns = self.squares.shape
        u, v = xp.clip(x / self.pitch, 0, columns - 1), xp.clip(y / self.pitch, 0, rows - 1)
        column, row = xp.minimum(xp.floor(u), columns - 2), xp.minimum(xp.floor(v), rows - 2)
        u = u - column
        v = v - row
        corner = row.astype(xp.int32) * columns + column.astype(xp.int32)
        squares = xp.asarray(self.squares).ravel()
        below, above = ((1 - u) * squares[left] + u * squares[left + 1] for left in (corner, corner + columns))
        square = (1 - v) * below + v * above - u * (1 - u) - v * (1 - v) - (stretch / self.pitch) ** 2 / 4
        return self.pitch * xp.sqrt(xp.maximum(square, 0))
