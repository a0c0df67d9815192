"""A planner without search tests the same leaves again and again, so their costs are kept."""

from dataclasses import dataclass, field

import numpy as np

from ...core.plans import Cost

MOST_REMEMBERED = 200_000


@dataclass(frozen=True, eq=False)
class RememberedCost:
    cost: Cost
    _known: dict[bytes, float] = field(default_factory=dict)

    def __call__(self, start: np.ndarray, end: np.ndarray, clearance: np.ndarray | None = None) -> np.ndarray:
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        keys = [ends.tobytes() for ends in np.concatenate([start, end], 1)]
        if new := {key: row for row, key in enumerate(keys) if key not in self._known}:
            rows = list(new.values())
            self._known.update(zip(new, self.cost(start[rows], end[rows]).tolist(), strict=True))
        return np.array([self._known[key] for key in keys], np.float32)

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.cost.steps(start, end)
