"""The three bodies. The default is that of Gymnasium's BipedalWalker."""

from typing import NamedTuple

PIXELS = 30
"""To a world unit."""


class Body(NamedTuple):
    hull: tuple[tuple[int, int], ...]  # in pixels
    leg: tuple[int, int]  # width and length of a segment, in pixels
    hips: tuple[float, ...]  # where along the hull each pair of legs is, in world units
    torque: float
    effort: float  # what a unit of action costs at one joint

    @property
    def joints(self) -> int:
        return 4 * len(self.hips)

    @property
    def readings(self) -> int:
        """Four of the hull, five of each leg, and ten ranges."""
        return 4 + 10 * len(self.hips) + 10


BIPED = (-30, 9), (6, 9), (34, 1), (34, -8), (-30, -8)
BODIES = {
    "short": Body(BIPED, (8, 17), (0.0,), 80.0, 0.028),
    "default": Body(BIPED, (8, 34), (0.0,), 80.0, 0.028),
    "long": Body(((-46, 13), (6, 13), (50, 5), (50, -12), (-46, -12)), (10, 51), (-1.2, 0.85), 300.0, 0.0131),
}
