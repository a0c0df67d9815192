"""Chooses which stretches of logs to keep when they are too many."""

import numpy as np

from subgoal.core.rows import take
from subgoal.logs.episodes import Logs, some_steps
from subgoal.logs.motion import fast_of, moves_of

STRETCH = 100
"""The most steps that are kept or dropped together."""
CELL = 3.0
"""In fast steps, the side of the cells by which stretches are compared."""
MOST_VALUES = 8
"""Of a number that tells one kind of move from another, as a key's flag does."""


def thinned(logs: Logs, most: int) -> Logs:
    """At most so many steps. Each move from a cell to another is kept once before any is kept twice."""
    steps = np.flatnonzero(~logs.last)
    firsts = logs.spans[:, 0]
    age = steps - firsts[firsts.searchsorted(steps, "right") - 1]
    stretch = np.cumsum(age % min(STRETCH, max(most // 100, 1)) == 0) - 1
    turn = np.random.default_rng(0).permutation(stretch[-1] + 1)
    cells = _cells(logs)
    kinds = np.unique(cells[steps] * 3 + cells[steps + 1] + logs.failed[steps + 1], return_inverse=True)[1]
    kind, whose = np.divmod(np.unique(kinds * len(turn) + turn[stretch]), len(turn))
    earlier = np.full(len(turn), len(turn))  # the fewest stretches that make one of its moves before it
    np.minimum.at(earlier, whose, np.arange(len(kind)) - kind.searchsorted(kind))
    order = np.lexsort((turn, earlier[turn]))
    chosen = np.zeros(len(turn), bool)
    chosen[order] = np.cumsum(np.bincount(stretch)[order]) <= most
    goes_on = np.zeros(len(logs.last), bool)
    goes_on[steps] = chosen[stretch]
    rows = np.flatnonzero(goes_on | np.roll(goes_on, 1))
    return Logs(*(column[rows] for column in logs._replace(last=~goes_on)))


def shortened(logs: Logs, most: int) -> Logs:
    """The first so many steps."""
    rows = slice(np.flatnonzero(~logs.last)[most - 1] + 2)
    return take(logs._replace(last=logs.last | (np.arange(len(logs.last)) == rows.stop - 1)), rows)


def _cells(logs: Logs) -> np.ndarray:
    """A number for each row, which is the same for rows in one cell whose flags are alike."""
    moves = abs(moves_of(logs.achieved, logs.last))
    parts = [
        np.floor((column - column.min()) / (CELL * fast_of(lengths) or 1))
        for column, lengths in zip(logs.achieved.T, moves.T, strict=True)
    ]
    some = some_steps(logs.last, 10_000)
    for column in logs.observations.T:
        if len(np.unique(column[some])) <= MOST_VALUES and (column[some] != column[some + 1]).mean() < 0.1:
            parts.append(np.unique(column, return_inverse=True)[1])
    keys = np.zeros(len(logs.last), np.int64)
    for part, weight in zip(parts, np.random.default_rng(0).integers(1, 2**55, len(parts)), strict=True):
        keys += part.astype(np.int64) * weight
    return keys
