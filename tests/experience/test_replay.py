from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from subgoal.experience.replay import Replay


class Rows(NamedTuple):
    number: np.ndarray


@given(st.lists(st.integers(0, 12), max_size=8), st.integers(1, 10))
def test_the_ring_holds_the_latest_rows_in_order(sizes, capacity):
    replay = Replay(Rows(np.zeros(0, int)), 0)
    for size in sizes:
        replay = replay.add(Rows(replay.added + np.arange(size)), capacity)
    assert replay.rows.number[replay.latest(99)].tolist() == list(range(sum(sizes)))[-capacity:]
    assert replay.room <= min(capacity, 2 * sum(sizes))
