"""Cuts logs into moves, and labels each in hindsight with what it did."""

from typing import NamedTuple

import numpy as np

from subgoal.core.rows import join, take
from subgoal.core.things import LETTING_GO, Things

SLIP = 0.7
"""In steps, how much further from the hand than when it was taken a thing comes to rest if it slipped."""
LEAST_WAY = 2.0
"""In steps of the hand. A thing that ends nearer to where it began was only nudged."""


class Moves(NamedTuple):
    """Rows of the logs for each move, in order."""

    move: np.ndarray
    first: np.ndarray  # where the move before it ended, and the robot set out
    start: np.ndarray  # the last at which nothing had moved
    end: np.ndarray  # the first at which it is done


def moves_in(things: Things, observations: np.ndarray, last: np.ndarray) -> Moves:
    moves = join([_carries(things, observations, last), _presses(things, observations, last)])
    moves = _without_slips(things, observations, last, take(moves, np.argsort(moves.end, kind="stable")))
    firsts = np.append(0, np.flatnonzero(last) + 1)
    of_episode = firsts[firsts.searchsorted(moves.start, "right") - 1]
    return moves._replace(first=np.clip(np.append(0, moves.end[:-1]), of_episode, moves.start))


def _without_slips(things: Things, observations: np.ndarray, last: np.ndarray, moves: Moves) -> Moves:
    """A move in which the thing fell out of the hand is one with the next, if that takes it up again."""
    moved = (moves.move[:, None] == np.arange(things.size))[..., None] & things.axes & things.hand.any(0)

    def gaps(rows: np.ndarray) -> np.ndarray:
        hand = things.scaled(observations[rows], things.robot) @ things.hand
        return np.linalg.norm(
            ((things.scaled(observations[rows], things.place_columns) - hand[:, None]) * moved).sum(1), axis=1
        )

    slipped = gaps(moves.end) > gaps(moves.start) + SLIP
    episodes = np.flatnonzero(last).searchsorted(moves.start)
    goes_on = np.append(slipped[:-1] & (np.diff(moves.move) == 0) & (np.diff(episodes) == 0), False)[: len(slipped)]
    return take(moves, ~goes_on)._replace(start=moves.start[~np.roll(goes_on, 1)])


def _presses(things: Things, observations: np.ndarray, last: np.ndarray) -> Moves:
    changed = np.diff(observations[:, things.flag_columns], axis=0)
    changed = (abs(changed) > things.still[things.flag_columns]) & ~last[:-1, None]
    rows = np.flatnonzero(changed.any(1))
    patterns = (things.presses != np.arange(things.levels.shape[1])).any(2)
    which, press = np.nonzero((changed[rows, None] == patterns).all(2))
    return Moves(things.size + press, rows[which], rows[which], rows[which] + 1)


def _carries(things: Things, observations: np.ndarray, last: np.ndarray) -> Moves:
    """Of things that move at once, such as a drawer and what lies in it, the one nearest to the hand is moved."""
    gaps = np.full((len(last), things.size + 1), np.inf, np.float32)
    robot = things.scaled(observations, things.robot)
    runs = []
    for thing in range(things.size):
        columns = things.columns_of(thing)
        astir = (abs(np.diff(observations[:, columns], axis=0)) > things.still[columns]).any(1) & ~last[:-1]
        for start, end in _runs(astir, robot, last):
            place = things.scaled(observations[start : end + 1], columns)
            if np.linalg.norm(place[-1] - place[0]) > LEAST_WAY and not last[end]:
                hand = robot[start : end + 1] @ things.hand[:, things.axes[thing]]
                gaps[start:end, thing] = np.median(np.linalg.norm(place - hand, axis=1) * hand.any())
                runs.append((thing, start, start, end))
    nearest = gaps.argmin(1)
    held = [run for run in runs if (nearest[run[2] : run[3]] == run[0]).mean() > 0.5]
    return Moves(*np.array(held, int).reshape(-1, 4).T)


def _runs(astir: np.ndarray, robot: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The rows at which a thing begins to move and comes to rest. If the robot pauses with it, that is no rest."""
    edges = np.flatnonzero(np.diff(astir, prepend=False, append=False))
    paused = np.array(
        [
            np.ptp(robot[end : start + 1], axis=0).max(initial=0) < LETTING_GO and not last[end : start + 1].any()
            for end, start in edges[1:-1].reshape(-1, 2)
        ],
        bool,
    )
    return np.delete(edges, 1 + np.flatnonzero(paused.repeat(2))).reshape(-1, 2)
