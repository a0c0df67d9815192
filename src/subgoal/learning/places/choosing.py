"""Finds the numbers of the observation that belong in a place."""

from collections.abc import Sequence

import numpy as np

from subgoal.core.values import Transitions
from subgoal.core.world import World
from subgoal.planning.places.placing import MODE_STEPS, SLOTS, Placing

MOST_ROWS = 60_000
MOST_VALUES = 8
"""A number with more values than this is no mode."""
MOST_MODES = 64
"""The most combinations that the values of all modes may have."""
SELDOM = 0.08
"""The share of the steps on which a mode may change."""
HORIZON = 12
LEAST_SHARE, LEAST_SHARE_TO_STAY = 0.45, 0.3
"""The share of a sub-task's motion that a number must explain to be taken in, and to stay."""
UNDONE = 0.5
"""A drift is taken to be undone if it is less than this share of what a sustained action does."""
FIRST_ROWS = 2500
MOST_SENSES = 256
PROBE = 0.5
"""The `worth` that marks the steps towards a random aim."""


def chosen(known: Placing, world: World, steps: Transitions, given: Sequence[int] | None) -> Placing:
    """Modes, and slow numbers that say where the robot will go whatever it aims at. Clocks and noise are neither.

    A number keeps its slot and its weight, since the agent has learned what they mean.
    """
    changes = abs(steps.next_senses - steps.senses) > 1e-6
    rates = changes.mean(0)
    modes = _modes(steps, changes, np.flatnonzero(rates < SELDOM) if given is None else np.array(given, int))
    if given is None:
        shares = _variance_explained(world, steps)
        kept = np.isin(np.arange(len(shares)), known.numbers[known.weights > 0])
        slow = [
            number
            for number in np.argsort(-shares)
            if shares[number] > (LEAST_SHARE_TO_STAY if kept[number] else LEAST_SHARE)
        ]
        slow = _without_repeats(steps, slow)
        wanted = [number for number in dict.fromkeys([*modes, *slow]) if not _copies_the_pose(steps, number)]
    else:
        wanted = list(given)
    numbers, weights, is_mode = (column.copy() for column in known)
    weights[~np.isin(numbers, wanted) | (is_mode != np.isin(numbers, list(modes)))] = 0
    for number in wanted:
        if number not in numbers[weights > 0] and not weights.all():
            slot = np.where(weights > 0, 2, numbers != number).argmin()
            numbers[slot], is_mode[slot] = number, number in modes
            weights[slot] = MODE_STEPS / modes[number] if number in modes else _weight(world, steps, number)
    return Placing(numbers, weights, is_mode & (weights > 0))


def _weight(world: World, steps: Transitions, number: int) -> float:
    """A fast change is one step, however seldom it comes. A number that only differs between episodes spans a few."""
    changes = abs(steps.next_senses[:, number].astype(np.float32) - steps.senses[:, number])
    fast = np.quantile(changes, 0.95) or (np.quantile(changes[changes > 0], 0.95) if changes.any() else 0)
    unit = fast * world.pace or np.ptp(steps.senses[:, number]) / HORIZON
    return 1 / unit if unit else 0


def _modes(steps: Transitions, changes: np.ndarray, candidates: np.ndarray) -> dict[int, float]:
    """With the least gap between the values of each. A value must last, unlike a knock or one on the way to another."""
    modes = {}
    combined = np.zeros(len(changes), np.int64)
    for number in sorted(candidates.tolist(), key=lambda number: not changes[:, number].any()):
        column = steps.next_senses[:, number]
        held = column[~changes[:, number]]
        if len(np.unique(held[:: len(held) // 1000 + 1])) > MOST_VALUES:
            continue
        values, counts = np.unique(held, return_counts=True)
        changed = (changes[1:, number] & ~changes[:-1, number]).sum() + changes[0, number]
        lasting = counts.sum() - counts.max(initial=0) >= changed
        if (
            1 < len(values) <= (MOST_VALUES if changed else MOST_VALUES // 2)
            and lasting
            and not _copies_the_pose(steps, number)
        ):
            which = (values[1:] / 2 + values[:-1] / 2).searchsorted(column)
            together = np.unique(combined * MOST_VALUES + which, return_inverse=True)[1]
            if together.max() < MOST_MODES:
                modes[number], combined = float(np.diff(values).min()), together
    return modes


def _without_repeats(steps: Transitions, numbers: list[int]) -> list[int]:
    """A number of the goal that does not count is a sense, and the observation may hold it too."""
    columns = steps.next_senses[:: len(steps.later) // MOST_ROWS + 1].T
    return [
        number
        for number in numbers
        if not any(np.allclose(columns[number], columns[other]) for other in numbers if other < number)
    ]


def _copies_the_pose(steps: Transitions, number: int) -> bool:
    rows = slice(None, None, len(steps.later) // MOST_ROWS + 1)
    own, poses = steps.next_senses[rows, number], steps.next_pose[rows, :-SLOTS]
    moving = poses.std(0) > 0
    return bool(own.std() > 0 and moving.any() and abs(np.corrcoef(own, poses[:, moving].T)[0, 1:]).max() > 0.99)


def _variance_explained(world: World, steps: Transitions) -> np.ndarray:
    """For each number, the most that it explains of any coordinate's change over the latest random sub-tasks.

    What the actions can soon undo does not count, such as a light robot's velocity.
    """
    ahead = round(HORIZON * world.pace)
    rows = np.flatnonzero((steps.worth == PROBE) & (steps.later >= ahead))
    rows = rows[steps.worth[rows + ahead] == PROBE]
    shares = np.zeros(steps.senses.shape[1])
    if len(rows) < 30 * ahead:
        return shares
    reach = _reach(world, steps, rows[:FIRST_ROWS], ahead)
    rows = rows[-MOST_ROWS // 6 :]
    moves = _moves(world, steps, rows, ahead)
    spread = np.maximum(moves.var(0), moves.var(0).mean() / 4) + 1e-9
    for number, values in enumerate(steps.senses[rows].T):
        bins = np.quantile(values, np.arange(1, 8) / 8).searchsorted(values)
        sums = np.stack([np.bincount(bins, move) for move in moves.T], 1)
        explained = (sums**2 / np.maximum(np.bincount(bins), 1)[:, None]).sum(0) / len(rows)
        shares[number] = (explained / spread * (explained > (UNDONE * reach) ** 2)).max()
    return shares


def _reach(world: World, steps: Transitions, rows: np.ndarray, ahead: int) -> np.ndarray:
    """How far a sustained action moves each coordinate. The first actions tell best, being mostly noise."""
    pushes = sum((ahead - step) * steps.action[rows + step] for step in range(ahead)) / (ahead * (ahead + 1) / 2)
    known = np.column_stack([pushes, steps.senses[rows, :MOST_SENSES], np.ones(len(rows))])
    squares = known.T @ known + np.eye(known.shape[1])
    gains = np.linalg.solve(squares, known.T @ _moves(world, steps, rows, ahead))
    return np.linalg.norm(gains[: world.actions], axis=0)


def _moves(world: World, steps: Transitions, rows: np.ndarray, ahead: int) -> np.ndarray:
    moves = world.space.offset(steps.pose[rows], steps.pose[rows + ahead, :-SLOTS]).clip(-2 * HORIZON, 2 * HORIZON)
    return moves - moves.mean(0)
