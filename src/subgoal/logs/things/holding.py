"""Finds the robot's hand: the numbers of its own that a thing's numbers follow while the thing moves."""

from typing import NamedTuple

import numpy as np

MOST_ROWS = 2000
MOST_TERMS = 6
CLOSELY, AT_ALL = 0.15, 0.5
"""A number follows the robot closely, or at all, if a fit leaves no more than this share of its spread."""
BULK = 0.6
"""The share of the steps by which a fit is judged."""
FAST = 0.9
"""The quantile of the hand's changes that is one step."""


class Fit(NamedTuple):
    weights: np.ndarray  # the last is the constant
    left: float  # the share of the spread that it does not explain


class Hold(NamedTuple):
    """While its thing moves, a number is the centre plus the scale times the hand's place on an axis."""

    axis: int
    centre: float
    scale: float


class Hand:
    """It gains an axis whenever a number follows the robot, and none of the axes that there are."""

    def __init__(self, robot: np.ndarray, last: np.ndarray) -> None:
        """`robot` has the robot's numbers, scaled about their means, for each row of the logs."""
        self._robot, self._last = robot, last
        self.weights = np.zeros((robot.shape[1], 0))

    def hold(self, values: np.ndarray, moving: np.ndarray) -> Hold | None:
        """None for a number that does not follow the robot, as a cube's turn does not: it is held by any side."""
        rows = np.flatnonzero(moving) + 1
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        robot, held = self._robot[rows], values[rows].astype(float)
        if len(rows) < 2 * MOST_TERMS or not robot.size:
            return None
        fits = [_fit(place[:, None], held) for place in (robot @ self.weights).T]
        if min((fit.left for fit in fits), default=1) > 2 * CLOSELY:
            weights, left = _sparse_fit(robot, held)
            if left < AT_ALL and all(fit.left > 1.5 * left for fit in fits):
                changes = abs(np.diff(self._robot @ weights))[~self._last[:-1]]
                self.weights = np.column_stack([self.weights, weights / np.quantile(changes[changes > 0], FAST)])
                fits.append(_fit(robot @ self.weights[:, -1:], held))
        axis = int(np.argmin([*(fit.left for fit in fits), AT_ALL]))
        if axis == len(fits):
            return None
        hold = Hold(axis, *fits[axis].weights[::-1])
        gaps = abs((values - hold.centre) / hold.scale - self._robot @ self.weights[:, axis])
        # A second reading of the robot's own place follows it too, but is never left behind.
        return hold if np.quantile(gaps[~moving], FAST) > 1 + np.median(gaps[rows]) else None

    def new_axis(self) -> int:
        """For a number that the robot changes without following it, as it does a dial's."""
        self.weights = np.pad(self.weights, ((0, 0), (0, 1)))
        return self.weights.shape[1] - 1


def _sparse_fit(robot: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, float]:
    """By as few of the robot's numbers as will do, since a fit by all of them is wrong where no thing was held."""
    terms: list[int] = []
    best = Fit(np.zeros(1), np.inf)
    while best.left > CLOSELY and len(terms) < min(MOST_TERMS, robot.shape[1]):
        fits = {term: _fit(robot[:, [*terms, term]], held) for term in range(robot.shape[1]) if term not in terms}
        term = min(fits, key=lambda term: fits[term].left)
        if fits[term].left > 0.7 * best.left:
            break
        terms.append(term)
        best = fits[term]
    weights = np.zeros(robot.shape[1])
    weights[terms] = best.weights[:-1]
    return weights, best.left


def _fit(causes: np.ndarray, values: np.ndarray) -> Fit:
    """Least squares with Cauchy's weights, which ignore the steps in which a thing falls or is knocked."""
    design = np.column_stack([causes, np.ones(len(causes))])
    centre = np.median(values)
    spread = np.quantile(abs(values - centre), BULK) + 1e-30
    trust = np.ones(len(values))
    for _ in range(8):
        weighted = design.T * trust
        weights = np.linalg.solve(weighted @ design + 1e-9 * np.eye(len(weighted)), weighted @ (values - centre))
        errors = abs(design @ weights + centre - values) / spread
        trust = 1 / (1 + (errors / (2 * np.median(errors) + 1e-3)) ** 2)
    weights[-1] += centre
    return Fit(weights, float(np.quantile(errors, BULK)))
