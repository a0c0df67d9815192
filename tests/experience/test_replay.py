from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from subgoal.core.rows import take
from subgoal.experience.replay import Replay


class Rows(NamedTuple):
    number: np.ndarray


@given(st.lists(st.integers(0, 12), max_size=8), st.integers(1, 10))
def test_the_ring_holds_the_latest_rows_in_order(sizes, capacity):
    replay = Replay(Rows(np.zeros(0, int)), 0)
    for size in sizes:
        replay = replay.add(Rows(replay.added + np.arange(size)), capacity)
    assert replay.rows.number[replay.latest(99)].tolist() == list(range(sum(sizes)))[-capacity:]
    assert replay.room == capacity <= 4 * sum(sizes) or replay.room <= min(capacity / 2, 2 * sum(sizes))


class Sensed(NamedTuple):
    senses: np.ndarray
    pose: np.ndarray


def test_wide_senses_are_kept_in_half_precision_unless_they_were_stored_in_single():
    wide = Sensed(np.full((3, 105), 1 / 3, np.float32), np.full((3, 70), 5000.3, np.float32))
    new, stored = (Replay(take(wide, slice(count)), count).add(wide, 10).rows for count in (0, 3))
    assert (new.senses.dtype, stored.senses.dtype) == (np.float16, np.float32)
    assert abs(new.senses - wide.senses).max() < 1e-3
    assert (new.pose == wide.pose).all()
