import itertools

import numpy as np
import pytest

from subgoal.logs.episodes import Logs
from subgoal.logs.things.presses import presses_of
from subgoal.planning.moves.presses import PressCount


def fewest_presses(presses, flags):
    """By breadth-first search from all flags at 0."""
    counts, rim = {(0,) * flags: 0}, [(0,) * flags]
    for state in rim:
        for after in map(tuple, presses[:, np.arange(flags), state].tolist()):
            if after not in counts:
                counts[after] = counts[state] + 1
                rim.append(after)
    return counts


@pytest.mark.parametrize(("levels", "count", "seed"), [(2, 4, 0), (2, 7, 1), (3, 3, 2), (3, 6, 3)])
def test_presses_that_commute_are_counted_exactly(levels, count, seed):
    presses = (np.random.default_rng(seed).integers(levels, size=(count, 5, 1)) + np.arange(levels)) % levels
    counts = fewest_presses(presses, 5)
    goals = list(itertools.product(range(levels), repeat=5))
    found = PressCount(presses, np.ones(5, bool))(np.zeros((len(goals), 5), int), np.array(goals))
    assert found.tolist() == [counts.get(goal, np.inf) for goal in goals]


def test_other_presses_are_never_overestimated():
    presses = np.random.default_rng(0).integers(4, size=(3, 3, 4))
    counts = fewest_presses(presses, 3)
    found = PressCount(presses, np.ones(3, bool))(np.zeros((len(counts), 3), int), np.array(list(counts)))
    assert (found <= list(counts.values())).all()
    assert found[1:].all()


def test_presses_are_read_from_the_flags_that_change_together():
    patterns = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0]])
    lamps = patterns[np.random.default_rng(0).integers(3, size=200)].cumsum(0) % 2
    seen = np.column_stack([lamps, 5 - 2 * lamps[:, 0]])
    columns, levels, presses = presses_of(Logs(seen, seen, seen, np.arange(200) == 199, None), range(4))
    assert columns.tolist() == [0, 1, 2]
    assert levels.tolist() == [[0, 1]] * 3
    assert presses[..., 0].tolist() == patterns[:2].tolist()
