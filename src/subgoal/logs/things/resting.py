"""Tells the numbers that rest until they are touched from the robot's own."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from subgoal.logs.episodes import Logs, some_steps
from subgoal.logs.vetting import action_features, unexplained

STILL = 0.03
"""The share of a number's fast step under which it is still."""
FIXED = 0.02
"""A number never moves if within every episode it keeps to this share of its spread."""
NOISES = 7.0
"""A sensor's noise changes a number by less than this many times its usual change at rest."""
REST_STEPS = 11
LEAST_REST = 0.2
"""Of the steps in which anything moves, the share that a thing spends in rests of `REST_STEPS` or longer."""
DRIVEN, RECALLED = 0.7, 0.45
"""A number is the robot's if an action explains this much of its change, or the latest actions that much of it."""
RECALLED_STEPS = 1, 3, 10
LEAST_SPREAD = 0.15
"""The share of a number's spread that is left while it rests, if it says anything about the arrangement."""


class Resting(NamedTuple):
    still: np.ndarray  # column: as `Things.still`
    moving: np.ndarray  # row, column: it changes by more than that on the way to the next row
    slow: np.ndarray  # column: it rests for much of the time
    own: np.ndarray  # column: the actions give it away, as they do a gripper's opening
    lasting: np.ndarray  # column: it is slow and not the robot's own, and rests at different values


def resting_of(logs: Logs) -> Resting:
    seen, firsts = logs.observations, logs.spans[:, 0]
    still = np.array([_still(np.diff(column)[~logs.last[:-1]], column.std()) for column in seen.T])
    ranges = (np.maximum.reduceat(seen, firsts) - np.minimum.reduceat(seen, firsts)).max(0)
    still = np.where(ranges < FIXED * seen.std(0), np.maximum(ranges, still), still)
    moving = (abs(np.diff(logs.observations, axis=0, append=logs.observations[-1:])) > still) & ~logs.last[:, None]
    rests = ~minimum_filter1d(maximum_filter1d(moving, REST_STEPS, axis=0), REST_STEPS, axis=0)
    busy = moving.any(1)
    slow = moving.any(0) & (rests[busy].sum(0) > LEAST_REST * busy.sum())
    own = np.zeros_like(slow)
    own[slow] = _own(logs, np.flatnonzero(slow))
    lasting = slow & ~own
    for column in np.flatnonzero(lasting):
        values = logs.observations[:, column]
        lasting[column] = values[rests[:, column]].std() > max(LEAST_SPREAD * values.std(), 5 * still[column])
    return Resting(still, moving, slow, own, lasting)


def _still(changes: np.ndarray, spread: float) -> float:
    """Noise differs from motion in that each change tends to undo the last."""
    sizes = abs(changes)
    if not (large := sizes[sizes > 0.01 * spread]).size:
        large = sizes
    usual = np.median(sizes)
    small = np.sign(changes) * (sizes < NOISES * usual)
    noisy = usual < 0.05 * spread and (small[1:] * small[:-1]).sum() < -0.15 * abs(small).sum()
    noise = NOISES * usual * noisy
    return float(max(STILL * min(np.quantile(large, 0.9), 4 * np.median(large), spread), noise))


def _own(logs: Logs, columns: np.ndarray) -> np.ndarray:
    rows = some_steps(logs.last, 20_000)
    actions = action_features(logs.actions)
    before, after = (logs.observations[each[:, None], columns] for each in (rows, rows + 1))
    sums = np.cumsum(actions, 0, float)
    recent = np.hstack([sums[rows] - sums[np.maximum(rows - steps, 0)] for steps in RECALLED_STEPS])
    driven = [
        unexplained(np.column_stack([actions[rows], value]), change) < (1 - DRIVEN) * unexplained(value, change)
        for value, change in zip(before.T[..., None], (after - before).T[..., None], strict=True)
    ]
    return np.ravel(driven).astype(bool) | (unexplained(recent, after) < 1 - RECALLED)
