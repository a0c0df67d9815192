"""Finds what the robot's presses do to the flags."""

from collections.abc import Sequence

import numpy as np

from subgoal.logs.episodes import Logs

RARE = 0.1
"""A change that is this rare beside the usual one is no press of its own, if two others at once would make it."""


def presses_of(logs: Logs, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the `flag_columns`, `levels` and `presses` of `Things`. Of flags that say the same, the first is kept."""
    flags: dict[bytes, tuple[int, np.ndarray, np.ndarray]] = {}
    for column in columns:
        values, levels = np.unique(logs.observations[:, column], return_inverse=True)
        twin = levels != levels[0] if len(values) == 2 else levels
        flags.setdefault(twin.tobytes(), (column, values, levels.astype(np.int8)))
    if not flags:
        return np.zeros(0, int), np.zeros((0, 2)), np.zeros((0, 0, 2), np.int8)
    kept, values, series = zip(*flags.values(), strict=True)
    most = max(map(len, values))
    levels = np.stack(series, 1)
    rows = np.flatnonzero((levels[1:] != levels[:-1]).any(1) & ~logs.last[:-1])
    before, after = levels[rows], levels[rows + 1]
    changed, which, counts = np.unique(before != after, axis=0, return_inverse=True, return_counts=True)
    common = counts > RARE * np.median(counts[which]) if len(rows) else counts > 0
    pairs = {both.tobytes() for one in changed[common] for both in one ^ changed[common]}
    own = common | np.array([pattern.tobytes() not in pairs for pattern in changed], bool)
    presses = []
    for press in np.flatnonzero(own & (counts > 1))[::-1]:
        table = np.tile(np.arange(most, dtype=np.int8), (len(kept), 1))
        for flag in np.flatnonzero(changed[press]):
            if len(values[flag]) == 2:  # if it goes only one way, the rules learn that
                table[flag, :2] = 1, 0
            table[flag, before[which == press, flag]] = after[which == press, flag]
        presses.append(table)
    filled = np.array([np.pad(each, (0, most - len(each)), "edge") for each in values], float)
    return np.array(kept), filled, np.array(presses, np.int8).reshape(-1, len(kept), most)
