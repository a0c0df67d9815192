from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from subgoal.methods.copilot.journeys import Journeys


@pytest.mark.parametrize(
    ("busy", "known", "wanted"), [(400, False, "door"), (400, True, "corner"), (40, False, "corner")]
)
def test_a_door_out_of_a_well_trodden_room_is_tried_while_the_goal_is_unknown(busy, known, wanted):
    """The door has few visits and busy neighbours; the corner has many, and few neighbours."""
    names = np.array(["room", "door", "corner"])
    graph = SimpleNamespace(keys=np.arange(3), places=names, visits=np.array([busy, 2, busy]))
    atlas = SimpleNamespace(near=lambda place, count: [0], goal_nodes=lambda goal: ([], known))
    journeys, rng = Journeys(None, None, None, None), np.random.default_rng(0)
    journeys._forward, journeys._crowding = csr_array(np.ones((3, 3))), busy * np.array([12, 10, 2])
    chosen = [journeys._frontier(SimpleNamespace(graph=graph, atlas=atlas), None, None, rng) for _ in range(50)]
    assert chosen.count(wanted) > 40
