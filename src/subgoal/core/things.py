"""What an observation says of the things that a robot can rearrange.

A thing has a place, which is measured in steps of the robot's hand, and may have a posture, such as a cube's turn.
A flag has a few levels, as a lamp does. A move takes one thing to a place, or is a press that changes some flags.
Moves are numbered with the things first and then the presses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .values import Observation

ABSENT = -1
"""The column of a number that a thing does not have."""
LETTING_GO = 0.5
"""A thing has been let go once, while it rests, one of the robot's numbers has changed by this share of its spread."""


class Arrangement(NamedTuple):
    """All that a plan depends on. Each array may have leading axes."""

    places: np.ndarray  # thing, axis; 0 on an axis that the thing does not move along
    flags: np.ndarray  # flag: its level
    context: np.ndarray


class Things(NamedTuple):
    """Which of an observation's numbers are what. Those that are none of these are not used."""

    centre: np.ndarray  # column
    scale: np.ndarray  # column: with the centre, it gives steps for a place, and about ±1 for the rest
    still: np.ndarray  # column: the most that it changes in a step while it rests, in its own units
    near: np.ndarray  # column: how far off it may be at the goal, in its own units; 0 if it does not count
    robot: np.ndarray  # columns
    fixed: np.ndarray  # columns that never change within an episode
    context: np.ndarray  # those of them that differ between episodes
    hand: np.ndarray  # robot's number, axis: where the robot would hold a thing
    place_columns: np.ndarray  # thing, axis
    posture_columns: np.ndarray  # thing, number
    turn_columns: np.ndarray  # thing, 4: the cosine and sine of the hand's angle, and of its own, if it turns with it
    turn_centres: np.ndarray  # thing, 4
    turn_scales: np.ndarray  # thing, 4
    shapes: np.ndarray  # thing: the first one that moves along the same axes
    flag_columns: np.ndarray  # flag
    levels: np.ndarray  # flag, level: its value. The last is repeated to fill the row
    presses: np.ndarray  # press, flag, level: the level that the flag then has

    @classmethod
    def empty(cls) -> "Things":
        return cls(*(np.zeros((0,) * axes) for axes in (1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 1, 1, 2, 3)))

    @property
    def size(self) -> int:
        return len(self.place_columns)

    @property
    def moves(self) -> int:
        return self.size + len(self.presses)

    @property
    def axes(self) -> np.ndarray:
        """Marks the axes that each thing moves along."""
        return self.place_columns != ABSENT

    @property
    def goal_columns(self) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.near), self.fixed)

    @property
    def skills(self) -> np.ndarray:
        """For each move, a row that marks its skill. Things of one shape share theirs."""
        kinds = np.append(self.shapes, np.arange(self.size, self.moves))
        return (kinds[:, None] == np.unique(kinds)).astype(np.float32)

    def scaled(self, observations: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values = (observations[..., columns] - self.centre[columns]) / self.scale[columns]
        return (values * (columns != ABSENT)).astype(np.float32)

    def arrangement(self, observations: np.ndarray) -> Arrangement:
        flags = abs(observations[..., self.flag_columns, None] - self.levels).argmin(-1).astype(np.int8)
        return Arrangement(
            self.scaled(observations, self.place_columns), flags, self.scaled(observations, self.context)
        )

    def observations(self, arrangements: Arrangement, like: np.ndarray) -> np.ndarray:
        """Copies of an observation, with the things and flags as in a batch of arrangements."""
        rows = np.tile(like, (len(arrangements.flags), 1))
        columns = self.place_columns[self.axes]
        places = arrangements.places[:, self.axes] * self.scale[columns] + self.centre[columns]
        units = 10 ** np.ceil(3 - np.log10(abs(self.scale[columns])))  # finer digits are only rounding
        rows[:, columns] = np.rint(places * units) / units
        rows[:, self.flag_columns] = self.levels[np.arange(len(self.levels)), arrangements.flags]
        return rows

    def remoteness(self, offsets: np.ndarray) -> np.ndarray:
        """How far each thing is off, given the differences between two sets of places. Up to 1 it is near."""
        near = self.near[self.place_columns] * self.axes
        weights = abs(self.scale[self.place_columns]) / np.where(near > 0, near, np.inf)
        return np.sqrt(((offsets * weights) ** 2).sum(-1))

    def astir(self, changes: np.ndarray) -> np.ndarray:
        """Marks the things that do not rest in a step, given how the observation changed."""
        return ((abs(changes[..., self.place_columns]) > self.still[self.place_columns]) & self.axes).any(-1)

    def columns_of(self, move: int) -> np.ndarray:
        """Those that the move is meant to change."""
        if move < self.size:
            return self.place_columns[move, self.axes[move]]
        return self.flag_columns[(self.presses[move - self.size] != np.arange(self.levels.shape[1])).any(1)]

    def title(self, columns: np.ndarray, names: Sequence[str] = ()) -> str:
        """Of the thing that these columns belong to, or else of themselves."""
        owners = np.flatnonzero(np.isin(self.place_columns, columns).any(1))
        return f"thing {owners[0] + 1} ({named(np.sort(columns), names)})" if len(owners) else named(columns, names)


def halves(seen: Observation) -> list[np.ndarray]:
    """Over things the senses are the observation as it came, and then the goal as a whole observation."""
    return np.split(seen.senses, 2, -1)


def named(columns: Sequence[int] | np.ndarray, names: Sequence[str] = ()) -> str:
    """By the logs' own names if there are any, and else by their numbers, with a run of them as a range."""
    if names:
        return ", ".join(names[column] for column in columns)
    ordered = np.sort(columns)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return f"observation[{', '.join(f'{run[0]}' + f'-{run[-1]}' * (len(run) > 1) for run in runs if len(run))}]"
