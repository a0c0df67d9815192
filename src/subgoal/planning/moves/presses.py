"""How many presses lie between two sets of flags."""

import itertools

import numpy as np

MOST_SOLUTIONS = 4096
PRIMES = 2, 3, 5, 7


class PressCount:
    """Exact where each press turns some flags on by fixed numbers of levels, so that their order does not matter.

    It is then a linear system modulo the number of levels. Elsewhere it is a lower bound. What must hold before a press
    is left to the search.
    """

    def __init__(self, presses: np.ndarray, counted: np.ndarray) -> None:
        self._counted, self._levels = counted, presses.shape[2]
        turns = (presses[:, counted] - np.arange(self._levels)) % self._levels
        self._widest = max(turns.any(2).sum(1).max(initial=0), 1)
        self._changed = turns.any((0, 2))
        self._exact = self._levels in PRIMES and bool((turns == turns[..., :1]).all())
        if self._exact:
            self._solving, self._conditions, self._idle = _solved(turns[..., 0].T.astype(int), self._levels)

    def __call__(self, flags: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """For a batch of flags. Infinite where no presses lead to the goal."""
        wanted = (goal - flags)[:, self._counted].astype(int) % self._levels
        if not self._exact:
            return np.where(wanted[:, ~self._changed].any(1), np.inf, np.ceil((wanted > 0).sum(1) / self._widest))
        counts = (((wanted @ self._solving)[:, None] + self._idle) % self._levels).sum(2).min(1)
        return np.where((wanted @ self._conditions % self._levels).any(1), np.inf, counts)


def _solved(turns: np.ndarray, prime: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gauss-Jordan elimination of `turns @ presses = wanted`.

    Returns the matrix that takes `wanted` to one solution, the matrix that takes it to 0 if there is one, and the sets
    of presses that change nothing.
    """
    flags, presses = turns.shape
    rows = np.hstack([turns, np.eye(flags, dtype=int)])
    pivots: list[int] = []
    for press in range(presses):
        rank = len(pivots)
        if len(found := rank + np.flatnonzero(rows[rank:, press])):
            rows[[rank, found[0]]] = rows[[found[0], rank]]
            pivot = rows[rank] * pow(int(rows[rank, press]), -1, prime) % prime
            rows = (rows - np.outer(rows[:, press], pivot)) % prime
            rows[rank] = pivot
            pivots.append(press)
    solving = np.zeros((flags, presses), int)
    solving[:, pivots] = rows[: len(pivots), presses:].T
    free = np.setdiff1d(np.arange(presses), pivots)
    basis = np.eye(presses, dtype=int)[free]
    basis[:, pivots] = -rows[: len(pivots), free].T
    mixes = np.array(list(itertools.islice(itertools.product(range(prime), repeat=len(free)), MOST_SOLUTIONS)), int)
    return solving, rows[len(pivots) :, presses:].T, mixes @ basis % prime
