"""The space of poses, with distance measured in steps at full speed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .search import KDTree
from .shapes import Features, Numbers, Poses

SHORTEST_WAVE = 20.0
"""In steps, the finest detail of a map that `Space.waves` resolves."""


def namespace(array: Any) -> Any:
    """Returns NumPy or JAX, whichever the array is of. NumPy 1, which an export may meet, cannot say so itself."""
    return array.__array_namespace__() if hasattr(array, "__array_namespace__") else np


def numbers(name: str, values: Any, size: int) -> np.ndarray:
    try:
        array = np.asarray(values, float).ravel()
    except (TypeError, ValueError):
        raise InputError(f"the {name} must be numbers, not {values!r}") from None
    if len(array) != size:
        raise InputError(f"the {name} must have {size} numbers, not {len(array)}")
    if not (abs(array) < 1e30).all():
        raise InputError(f"the {name} is not finite")
    return array


def rows_of(name: str, values: Any, size: int) -> np.ndarray:
    """`numbers` for a batch."""
    numbers(name, values[0], size)
    return numbers(name, values, len(values) * size).reshape(-1, size)


@dataclass(frozen=True, eq=False)
class Space:
    """A box of poses, some of whose coordinates wrap round. Poses are always in the user's own units.

    A pose may end with its task's context: numbers that the robot cannot change, such as the height of a track's
    stumps. Their step is infinite, so they count towards no distance, yet every network that reads a pose sees them.
    """

    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    wraps: np.ndarray
    step: np.ndarray
    """How far each coordinate can move in one step."""
    places: np.ndarray
    """Marks the coordinates that say where the robot is. The others are its posture."""
    bounded: bool = True
    """False where `low` and `high` are only the extremes seen so far."""

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def extent(self) -> np.ndarray:
        return self.high - self.low

    @cached_property
    def context(self) -> np.ndarray:
        """Marks the coordinates that are the context."""
        return np.isinf(self.step)

    @cached_property
    def stride(self) -> np.ndarray:
        """`step`, but zero for the context."""
        return np.where(self.context, 0, self.step)

    def with_context(self, names: Sequence[str], low: ArrayLike, high: ArrayLike) -> "Space":
        return self.longer(names, low, high, np.inf)

    def longer(self, names: Sequence[str], low: ArrayLike, high: ArrayLike, step: float) -> "Space":
        low = np.array(low, np.float32)
        no = np.zeros(len(names), bool)
        high = np.where(high > low, high, low + 1).astype(np.float32)
        more = {"low": low, "high": high, "wraps": no, "step": np.full_like(low, step), "places": no}
        longer: Any = {name: np.concatenate([getattr(self, name), values]) for name, values in more.items()}
        return replace(self, names=(*self.names, *names), **longer)

    def in_context(self, poses: np.ndarray, of: np.ndarray) -> np.ndarray:
        """Poses with the context of another."""
        return np.where(self.context, of, poses)

    def difference(self, start: Poses, end: Poses) -> Poses:
        """The shortest way from start to end. A goal may leave out trailing coordinates, which then do not count."""
        given = end.shape[-1]
        change = end - start[..., :given]
        extent = self.extent[:given]
        return change - (change / extent).round() * (extent * self.wraps[:given])

    def offset(self, start: Poses, end: Poses) -> Poses:
        """The difference, in steps."""
        return self.difference(start, end) / self.step[: end.shape[-1]]

    def distance(self, start: Poses, end: Poses) -> Numbers:
        return (self.offset(start, end) ** 2).sum(-1) ** 0.5

    def confine(self, pose: Poses) -> Poses:
        """Wraps what wraps and clips the rest."""
        xp = namespace(pose)
        wrapped = pose - xp.floor((pose - self.low) / self.extent) * (self.extent * self.wraps)
        return xp.minimum(xp.maximum(wrapped, self.low), self.high) if self.bounded else wrapped

    def checked(self, name: str, values: ArrayLike, inward: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A user's pose or position in our frame, with its angles wrapped. It may still lie in a wall."""
        try:
            pose = np.array(values, float)
        except (TypeError, ValueError):
            raise InputError(f"the {name} must be numbers, not {values!r}") from None
        if pose.shape not in ((2,), (self.size,)):
            forms = " ".join(self.names) + (", or x y" if self.size > 2 else "")
            raise InputError(f"the {name} must be {forms}, not {pose.tolist()}")
        if not (abs(pose) < 1e30).all():
            raise InputError(f"the {name} must be finite, not {pose.tolist()}")
        pose = inward(pose)
        for axis in range(2, len(pose)):
            low, high = float(self.low[axis]), float(self.high[axis])
            if self.wraps[axis] and not low <= pose[axis] <= high:
                pose[axis] = (pose[axis] - low) % (high - low) + low
            if not low - 1e-3 <= pose[axis] <= high + 1e-3:  # leeway for a limit typed with few digits
                raise InputError(
                    f"the {name}'s {self.names[axis]} must be within {low:.4g} to {high:.4g}, not {pose[axis]:g}"
                )
            pose[axis] = min(max(pose[axis], low), high)
        return pose.astype(np.float32)

    def doubtful(self, poses: np.ndarray) -> np.ndarray:
        """The numbers of the poses or positions that lie outside the box, or are not finite."""
        given = poses.shape[1]
        within = (poses >= self.low[:given]) & (poses <= self.high[:given]) | self.wraps[:given] & (abs(poses) < 1e30)
        return np.flatnonzero(~within.all(1))

    def completed(self, goal: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """A goal with the coordinates that it leaves out taken from a pose."""
        return np.concatenate([goal, pose[..., goal.shape[-1] :]], -1)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(self.low, self.high, (count, self.size)).astype(np.float32)

    def near(self, pose: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
        """A random pose for each given one, at a root-mean-square distance of `spread`."""
        noise = rng.standard_normal(pose.shape, np.float32) * (spread / int((~self.context).sum()) ** 0.5)
        return self.confine(pose + noise * self.stride)

    def lattice(self, pose: np.ndarray) -> np.ndarray:
        """Coordinates for building and querying an `index`."""
        steps = (pose - self.low).astype(float) / self.step
        return np.where(self.wraps, steps % self._periods % self._periods, steps)  # twice, as -tiny % p is p

    def index(self, poses: np.ndarray) -> KDTree:
        """A nearest-neighbour index that measures as `distance` does."""
        return KDTree(self.lattice(poses), boxsize=self._periods * self.wraps)

    @cached_property
    def _periods(self) -> np.ndarray:
        return np.where(self.context, 1, self.extent.astype(float) / self.step)

    def centred(self, pose: Poses) -> Features:
        """A pose as network input within ±1, with a cosine and a sine for each coordinate that wraps."""
        xp = namespace(pose)
        unit = (pose - self.low) / self.extent * 2 - 1
        angle = unit[..., self.wraps] * np.float32(np.pi)
        return xp.concatenate([unit[..., ~self.wraps], xp.cos(angle), xp.sin(angle)], -1)

    def posture(self, pose: Poses) -> Features:
        """Network input for the coordinates that are not places."""
        xp = namespace(pose)
        unit = (pose - self.low) / self.extent * 2 - 1
        angle = unit[..., self.wraps] * np.float32(np.pi)
        harmonics = [wave(order * angle) for order in (1, 2) for wave in (xp.cos, xp.sin)]
        return xp.concatenate([unit[..., ~self.wraps & ~self.places], *harmonics], -1)

    def waves(self, pose: Poses, shortest: float = SHORTEST_WAVE) -> Features:
        """Network input that tells places apart at every scale from the whole map to a wall, and the posture."""
        xp = namespace(pose)
        axes, frequencies = self._bands(shortest)
        phase = ((pose - self.low) / self.step)[..., axes] * frequencies
        return xp.concatenate([xp.cos(phase), xp.sin(phase), self.posture(pose)], -1)

    @cached_property
    def _bands(self) -> Callable[[float], tuple[np.ndarray, np.ndarray]]:
        @cache
        def bands(shortest: float) -> tuple[np.ndarray, np.ndarray]:
            longest = max(2 * self._periods[self.places].max(initial=0), 2 * shortest)
            lengths = np.geomspace(longest, shortest, 1 + round(2 * np.log2(longest / shortest)))
            axes = np.flatnonzero(self.places)
            return np.repeat(axes, len(lengths)), np.tile(2 * np.pi / lengths, len(axes)).astype(np.float32)

        return bands
