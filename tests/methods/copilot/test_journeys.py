from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from subgoal.config.parts import FrontierSettings, SubtaskSettings
from subgoal.experience.rollout import blank
from subgoal.methods.copilot.journeys import Journeys
from subgoal.planning.places.placing import world_of_places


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


@pytest.mark.parametrize(("fresh", "wanted"), [(1.0, [0]), (0.0, [])])
def test_a_robot_on_known_ground_is_reset_while_resets_find_new_ground(maze_of, fresh, wanted):
    """Robot 0 has tried an aim on known ground, 1 on new ground, and 2 is on a journey."""
    world, rng = world_of_places(maze_of().world), np.random.default_rng(0)
    simulator = SimpleNamespace(
        over=lambda count: np.zeros(count, bool), reset=lambda which, rng: blank(world, len(which), 2)
    )
    journeys = Journeys(FrontierSettings(robots=3), SubtaskSettings(), world, simulator)
    state, robots = journeys.init(rng)
    state.fresh = fresh
    robots.seen.pose[1, 0] = 1
    planner = SimpleNamespace(atlas=SimpleNamespace(node=lambda places: -places[:, 0]))
    assert journeys._reset(state, planner, robots, np.array([0, 1]), rng).tolist() == wanted
    assert state.fresh == pytest.approx(0.9 * fresh)
