"""Logs as they are held in memory, whatever their format, and the checks that all of them pass."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subgoal.core.rows import take
from subgoal.errors import InputError

MOST_NUMBERS = 500_000_000
"""In the observations and actions together: 2 GB as they are held."""
MOST_COLUMNS = 4096
PART = 65_536


class Logs(NamedTuple):
    """One row for each observation. An episode's last row has no action, and holds zeros for it."""

    observations: np.ndarray
    achieved: np.ndarray  # with no columns, if it is not known which numbers are the goal
    actions: np.ndarray
    last: np.ndarray

    @classmethod
    def empty(cls) -> "Logs":
        nothing = np.zeros((0, 0), np.float32)
        return cls(nothing, nothing, nothing, np.zeros(0, bool))

    @property
    def episodes(self) -> int:
        return int(self.last.sum())

    @property
    def steps(self) -> int:
        return len(self.last) - self.episodes

    @property
    def spans(self) -> np.ndarray:
        """Each episode's first row, and the one after its last."""
        ends = np.flatnonzero(self.last) + 1
        return np.stack([np.append(0, ends[:-1]), ends], 1)

    @property
    def mark(self) -> str:
        digest = hashlib.sha256()
        for column in self.observations, self.actions, self.last:
            digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()

    @property
    def parts(self) -> list[slice]:
        """Of the rows, for work whose room must not grow with the logs."""
        return [slice(first, first + PART) for first in range(0, len(self.last), PART)]

    def only(self, episodes: np.ndarray) -> "Logs":
        """The episodes under a mask."""
        return self if episodes.all() else take(self, np.repeat(episodes, np.diff(self.spans)[:, 0]))


class Source(NamedTuple):
    """Logs, and how a message names one of their rows."""

    logs: Logs
    where: Callable[[int], str]
    ignored: Sequence[str] = ()
    """The names of what the file holds besides."""


def check_size(numbers: int) -> None:
    if numbers > MOST_NUMBERS:
        raise InputError(f"it holds over {MOST_NUMBERS:,} numbers, which is the limit; give a part of it")


def as_rows(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(f"{name} must be an array of numbers, with a row for each step")
    if array.ndim > 3 or (array.ndim == 3 and array.dtype == np.uint8):
        raise InputError(f"images are not supported: {name} has shape {array.shape}; give the state as a vector")
    if (width := int(np.prod(array.shape[1:]))) > MOST_COLUMNS:
        raise InputError(f"{name} has {width:,} numbers in a row; the limit is {MOST_COLUMNS:,}")
    with np.errstate(over="ignore"):  # what is too large becomes infinite, and is refused as such
        return array.reshape(len(array), width).astype(np.float32, copy=False)


def checked(source: Source) -> Source:
    logs, where, _ = source
    if not logs.steps:
        raise InputError("it holds no step: an episode needs two observations and an action between them")
    if not logs.observations.shape[1] or not logs.actions.shape[1]:
        raise InputError("its observations and its actions each need at least one number")
    logs.actions[logs.last] = 0
    for name, values in ("observation", logs.observations), ("achieved goal", logs.achieved), ("action", logs.actions):
        if not (finite := np.isfinite(values)).all():
            row, number = np.unravel_index(finite.argmin(), finite.shape)
            fault = "missing or NaN" if np.isnan(values[row, number]) else "infinite"
            raise InputError(f"{where(int(row))}: number {number} of the {name} is {fault}")
    return source


def with_goal_columns(source: Source, columns: Sequence[int] | None) -> Source:
    logs = source.logs
    if columns is None:
        return source
    if (size := logs.observations.shape[1]) <= max(columns):
        raise InputError(f"goal_columns names number {max(columns)}, and the logs' observations have {size}")
    span = range(columns[0], columns[-1] + 1)
    which = slice(span.start, span.stop) if list(span) == list(columns) else list(columns)  # a slice takes no room
    return source._replace(logs=logs._replace(achieved=logs.observations[:, which]))
