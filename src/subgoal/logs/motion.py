"""How the goal's numbers move from row to row: which of them wrap round, and which steps are jumps."""

import numpy as np

from subgoal.logs.episodes import SAMPLE

JUMP = 4.0
"""A step may be a jump if it is this many times as long as a fast one."""
FULL_TURNS = 2 * np.pi, 360.0


def fast_of(lengths: np.ndarray) -> float:
    """The length of a fast step, among those that move at all. 0 if none does."""
    sample = lengths[:: len(lengths) // (10 * SAMPLE) + 1]
    return float(np.quantile(sample[sample > 0], 0.9)) if sample.any() else 0.0


def periods_of(goals: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For each number, the full turn at which it wraps round, or 0. Across the seam it moves as it does elsewhere."""
    periods = np.zeros(goals.shape[1])
    for number, column in enumerate(goals.T):
        changes = abs(np.diff(column)[~last[:-1]])
        for turn in FULL_TURNS:
            low = -turn / 2 if column.min() < -1e-3 * turn else 0
            within = column.min() >= low - 1e-3 * turn and column.max() <= low + 1.001 * turn
            if within and (across := changes > turn / 2).any():
                seam = np.quantile(abs(turn - changes[across]), 0.25)
                periods[number] = turn * (seam <= 1.1 * fast_of(changes[~across]))
    return periods


def moves_of(goals: np.ndarray, last: np.ndarray) -> np.ndarray:
    """From each row to the next, the short way round. An episode's last row has none."""
    moves = np.zeros(goals.shape, np.float32)
    for number, (column, period) in enumerate(zip(goals.T, periods_of(goals, last), strict=True)):
        changes = np.diff(column)
        moves[:-1, number] = changes - period * (changes / period).round() if period else changes
    moves[last] = 0
    return moves


def jumps(moves: np.ndarray) -> np.ndarray:
    """Marks the steps that no robot could have driven: a reset that was not marked, or a portal.

    A long step is no jump if the one before or after it goes the same way, as when a robot that mostly waits sets off.
    """
    squares = np.einsum("ij,ij->i", moves, moves)
    jumped = squares > JUMP**2 * fast_of(squares)
    rows = np.flatnonzero(jumped)
    for beside in (rows - 1, (rows + 1) % len(moves)):
        jumped[rows] &= np.einsum("ij,ij->i", moves[rows], moves[beside]) < squares[rows] / JUMP
    return jumped
