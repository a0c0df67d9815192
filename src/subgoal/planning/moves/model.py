"""What the planner has learned of moves: which there are from an arrangement, where they lead and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.rows import take
from ...core.things import Arrangement, Things
from .rules import Rules, relations, shifts_by, ways

UNLIKELY = -3.0
"""The log-odds under which a move is taken to be impossible."""
DOUBT = 4.0
"""What a move costs more for each unit by which its log-odds are under half of that, in units of its time."""
LAST_RESORT = 1000.0
"""What an impossible move costs more, in the same unit. It is in a plan only if nothing else will do."""
HABIT = 0.2
"""Weight of a move's surprise, so that of two ways the one more like the logs wins."""
LEAST_SHIFT = 1.0
"""In steps of the hand. A smaller shift of another thing is the network's error."""


class MoveWeights(NamedTuple):
    rules: Rules
    spots: np.ndarray  # thing, spot, axis: where the logs most often left it; NaN fills the rows
    riding: np.ndarray  # thing, other: the share of the other's way that it has gone along with it, or 0
    steps: np.ndarray  # move: how long it takes
    odds: np.ndarray  # move: how often it succeeds


class Step(NamedTuple):
    """One move of a plan."""

    move: int
    target: np.ndarray


class Miss(NamedTuple):
    """A move that failed."""

    step: Step
    before: Arrangement
    budged: bool  # whether its thing moved at all


class Options(NamedTuple):
    """A batch of moves, each from an arrangement of its own."""

    moves: np.ndarray
    targets: np.ndarray
    log_odds: np.ndarray
    costs: np.ndarray


@dataclass(frozen=True, eq=False)
class MoveModel:
    things: Things
    weights: MoveWeights

    @property
    def known(self) -> np.ndarray:
        """Marks the moves that the logs show."""
        return np.isfinite(self.weights.steps)

    @property
    def prices(self) -> np.ndarray:
        """The steps that each move takes, with its failed tries."""
        return self.weights.steps / self.weights.odds

    def candidates(self, before: Arrangement, goal: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each press; and each thing to its goal, to its spots, and to where another would carry it to its goal.

        Returns which of the batch each is from, its move and its target.
        """
        things = self.things
        riding = self.weights.riding
        carriers = np.flatnonzero(riding.any(0))
        rides = np.where(riding, riding, np.nan)[:, carriers, None] * (goal - before.places)[:, None, carriers]
        fixed = np.concatenate([goal[:, None], self.weights.spots], 1)
        places = np.concatenate(
            [np.broadcast_to(fixed, (len(rides), *fixed.shape)), goal[:, None] - rides * things.axes[:, None]], 2
        )
        useful = np.linalg.norm(places - before.places[:, :, None], axis=-1) > 2 * LEAST_SHIFT
        useful[..., 0] = things.remoteness(goal - before.places) > 1
        which, thing, spot = np.nonzero(useful & self.known[: things.size, None])
        each, press = np.nonzero(np.tile(self.known[things.size :], (len(before.flags), 1)))
        targets = np.concatenate([places[which, thing, spot], np.zeros((len(press), goal.shape[1]), np.float32)])
        return np.append(which, each), np.append(thing, things.size + press), targets

    def outcomes(
        self, before: Arrangement, moves: np.ndarray, targets: np.ndarray, missed: Sequence[Miss] = ()
    ) -> tuple[Options, Arrangement]:
        """A move that has been `missed` costs more, and ever more so, until another way is cheaper."""
        things = self.things
        log_odds, matrices = self.weights.rules(relations(things, before, moves, targets))
        way = ways(things, before, moves, targets)[1]
        shifts = shifts_by(matrices[:, :-1], way) * things.axes
        shifts *= np.linalg.norm(shifts, axis=-1, keepdims=True) > LEAST_SHIFT
        moved = (moves[:, None] == np.arange(things.size))[..., None]
        flags = before.flags.copy()
        pressed = np.flatnonzero(moves >= things.size)
        flags[pressed] = things.presses[moves[pressed, None] - things.size, np.arange(flags.shape[1]), flags[pressed]]
        after = before._replace(places=before.places + np.where(moved, way[:, None], shifts), flags=flags)
        misses = sum(self._repeats(miss, before, moves, targets) for miss in missed)
        doubt = DOUBT * np.maximum(UNLIKELY / 2 - log_odds, 0) + HABIT * np.logaddexp(0, -log_odds)
        costs = self.prices[moves] * (1 + doubt + LAST_RESORT * (log_odds < UNLIKELY) + np.square(misses) / 2)
        return Options(moves, targets, log_odds, costs), after

    def _repeats(self, miss: Miss, before: Arrangement, moves: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A thing that went astray is tried on another way. One that did not budge is tried once something else has."""
        move, target = miss.step
        same = np.linalg.norm(before.places - miss.before.places, axis=-1) < 2 * LEAST_SHIFT
        if miss.budged:
            return (moves == move) & same[:, move] & (np.linalg.norm(targets - target, axis=1) < 2 * LEAST_SHIFT)
        return (moves == move) & same.all(1) & (before.flags == miss.before.flags).all(1)

    def obstacle(self, before: Arrangement, step: Step) -> np.ndarray:
        """The columns of the thing or flag that does most to rule a move out; the move's own if none does."""
        things = self.things
        count, flags = things.size, len(before.flags)
        batch = take(Arrangement(*(part[None] for part in before)), np.zeros(count + flags, int))
        other = count + np.arange(flags), np.arange(flags)
        batch.flags[other] = (batch.flags[other] + 1) % things.levels.shape[1]
        rows = relations(things, batch, np.full(count + flags, step.move), np.tile(step.target, (count + flags, 1)))
        rows[np.arange(count), np.arange(count)] = rows[:count, -1]
        log_odds = self.weights.rules(rows)[0]
        if (best := int(log_odds.argmax())) == step.move < count or log_odds[best] < UNLIKELY:
            return things.columns_of(step.move)
        return things.columns_of(best) if best < count else things.flag_columns[[best - count]]
