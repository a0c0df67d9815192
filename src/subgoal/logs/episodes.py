"""Logs as they are held in memory, whatever their format, and the checks that all of them pass."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subgoal.core.rows import take
from subgoal.core.tables import plain_name
from subgoal.errors import InputError

MOST_NUMBERS = 500_000_000
"""In the observations and actions together: 2 GB in single precision."""
MOST_COLUMNS = 4096
PART = 65_536
SAMPLE = 100_000
"""The rows from which a figure of the whole logs is estimated."""
ROUNDING = 1e-3
"""The most that single precision may move a number, as a share of its usual change in a step."""


class Logs(NamedTuple):
    """One row for each observation. An episode's last row has no action, and holds zeros for it."""

    observations: np.ndarray
    achieved: np.ndarray  # with no columns, if it is not known which numbers are the goal
    actions: np.ndarray
    last: np.ndarray
    failed: np.ndarray  # the step that led to this row ended the episode without success

    @classmethod
    def empty(cls) -> "Logs":
        nothing = np.zeros((0, 0), np.float32)
        return cls(nothing, nothing, nothing, np.zeros(0, bool), np.zeros(0, bool))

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
        for column in self.observations, self.actions, self.last, np.flatnonzero(self.failed):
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
    """Logs, how a message names one of their rows, and what else their file says."""

    logs: Logs
    where: Callable[[int], str]
    names: Sequence[str]
    """Of the observation's numbers."""
    ignored: Sequence[str] = ()
    """The names of what the file holds besides."""
    warnings: Sequence[str] = ()
    timed: bool = False
    """Whether a column of steps or times vouches for the order of the rows."""
    options: tuple[list[int], list[int]] | None = None
    """If the file states its actions: the number of options of each, and the first. Both are empty for a Box."""
    aliases: Sequence[str] = ()
    """A second name for each of the observation's numbers, where the file has those."""


class GoalUnsaidError(InputError):
    """Logs were read, and nothing says what their goals are or how near is near."""

    def __init__(self, message: str, source: Source) -> None:
        super().__init__(message)
        self.source = source


def check_size(numbers: int) -> None:
    if numbers > MOST_NUMBERS:
        raise InputError(f"it holds over {MOST_NUMBERS:,} numbers, which is the limit; give a part of it")


def check_width(name: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{name} has {width:,} numbers in a row; the limit is {MOST_COLUMNS:,}")


def is_image(shape: Sequence[int], dtype: np.dtype) -> bool:
    """For an array with a row for each step."""
    return len(shape) > 3 or (len(shape) == 3 and dtype == np.uint8)


def as_rows(name: str, values: ArrayLike) -> np.ndarray:
    """Floats of two axes, in single precision only where that loses nothing."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(f"{name} must be an array of numbers, with a row for each step")
    if is_image(array.shape, array.dtype):
        raise InputError(f"images are not supported: {name} has shape {array.shape}; give the state as a vector")
    check_width(name, width := int(np.prod(array.shape[1:])))
    single = np.can_cast(array.dtype, np.float32)
    return array.reshape(len(array), width).astype(np.float32 if single else np.float64, copy=False)


def side_by_side(whole: str, parts: Mapping[str, np.ndarray]) -> tuple[np.ndarray, list[str]]:
    """Joins named parts of rows, and names each of their numbers."""
    names = [
        name if part.shape[1] == 1 else f"{name}[{number}]"
        for name, part in parts.items()
        for number in range(part.shape[1])
    ]
    check_width(whole, len(names))
    return np.hstack(list(parts.values())) if len(parts) > 1 else next(iter(parts.values())), names


def some_steps(last: np.ndarray, most: int = SAMPLE) -> np.ndarray:
    """Rows from all through the logs, from each of which a step leads to the next row."""
    rows = np.flatnonzero(~last)
    return rows if len(rows) <= most else np.unique(np.random.default_rng(0).choice(rows, most))


def checked(source: Source) -> Source:
    logs = source.logs
    if not logs.steps:
        raise InputError("it holds no step: an episode needs two observations and an action between them")
    if not logs.observations.shape[1] or not logs.actions.shape[1]:
        raise InputError("its observations and its actions each need at least one number")
    logs.actions[logs.last] = 0
    for name, values in ("observation", logs.observations), ("achieved goal", logs.achieved), ("action", logs.actions):
        if not (sound := (values > -1e30) & (values < 1e30)).all():
            row, number = np.unravel_index(sound.argmin(), sound.shape)
            fault = "missing or NaN" if np.isnan(values[row, number]) else "infinite"
            raise InputError(f"{source.where(int(row))}: number {number} of the {name} is {fault}")
    observations, achieved, actions = (_narrowed(values, logs.last) for values in logs[:3])
    return source._replace(logs=logs._replace(observations=observations, achieved=achieved, actions=actions))


def _narrowed(values: np.ndarray, last: np.ndarray) -> np.ndarray:
    """In single precision, unless a number is too large for its changes, as a latitude is."""
    if values.dtype == np.float32:
        return values
    rows = some_steps(last, SAMPLE // 10)
    for column in values.T:
        changes = abs(column[rows + 1] - column[rows])[~last[rows + 1] | (len(rows) < 100)]
        usual = np.quantile(changes[changes > 0], 0.9) if changes.any() else np.ptp(column[rows])
        if abs(column[rows] - column[rows].astype(np.float32)).max() > ROUNDING * usual > 0:
            return values
    return values.astype(np.float32)


def goal_numbers(source: Source, columns: Sequence[int | str], setting: str = "goal_columns") -> tuple[int, ...]:
    """Those of the observation that are named. The name of a column of lists stands for all of its numbers."""
    names = [
        {plain_name(name), plain_name(name).rpartition("[")[0], plain_name(alias)}
        for name, alias in zip(source.names, source.aliases or source.names, strict=True)
    ]
    numbers = []
    for column in columns:
        if isinstance(column, int):
            if column >= len(names):
                raise InputError(f"{setting} names number {column}, and the logs' observations have {len(names)}")
            numbers.append(column)
        elif found := [at for at, own in enumerate(names) if plain_name(column) in own]:
            numbers += found
        else:
            known = listed(source.aliases or source.names)
            raise InputError(f"{setting} names {column!r}, and the logs' observations are {known}")
    return tuple(numbers)


def with_goal_columns(source: Source, columns: Sequence[int | str] | None) -> Source:
    logs = source.logs
    if columns is None:
        return source
    numbers = goal_numbers(source, columns)
    span = range(numbers[0], numbers[-1] + 1)
    which = slice(span.start, span.stop) if tuple(span) == numbers else list(numbers)  # a slice takes no room
    return source._replace(logs=logs._replace(achieved=logs.observations[:, which]))


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(name[:60] for name in names[:most]) + (f" and {len(names) - most:,} more" * (len(names) > most))
