import numpy as np
import pytest

from subgoal.config.parts import FrontierSettings, LandmarkPlannerSettings, SubtaskSettings
from subgoal.experience.rollout import blank
from subgoal.methods.copilot.journeys import Journeys
from subgoal.methods.copilot.outskirts import Outskirts
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import SLOTS, world_of_places
from subgoal.planning.places.planner import PlacePlanner, PlaceWeights

ROOM, DOOR, CORNER, UNKNOWN = np.pad(np.float32([[1, 0.5], [2, 0.5], [4, 0.5], [2, 4.5]]), ((0, 0), (0, SLOTS)))


@pytest.fixture
def world(maze_of):
    return world_of_places(maze_of().world)


def planner_of(world, busy):
    """The door has few visits and a busy neighbour. The corner has some, and no neighbour."""
    graph = PlaceGraph.empty(world.space)
    places = np.stack([ROOM, DOOR, CORNER])
    keys = graph.cells.of_places(world.space.lattice(places))
    order = keys.argsort()
    room, door, corner = order.argsort()
    edges = sorted([(door, room, 3), (room, door, 3), (corner, room, 9), (room, corner, 9)])
    heads, tails, steps = np.int32(edges).T
    graph = graph._replace(keys=keys[order], places=places[order], visits=np.array([5 * busy, 2, busy])[order])
    graph = graph._replace(tails=tails, heads=heads, costs=1.0 * steps, steps=1.0 * steps, odds=np.ones(4))
    return PlacePlanner(LandmarkPlannerSettings(), world, PlaceWeights(None, graph), "full")


@pytest.mark.parametrize(("busy", "goal", "wanted"), [(400, UNKNOWN, DOOR), (400, ROOM, CORNER), (40, UNKNOWN, CORNER)])
def test_a_door_out_of_a_well_visited_room_is_tried_while_the_goal_is_unknown(world, busy, goal, wanted):
    outskirts, rng = Outskirts(planner_of(world, busy).atlas), np.random.default_rng(0)
    assert sum((outskirts.draw(ROOM, goal[:2], rng) == wanted).all() for _ in range(50)) > 40


@pytest.mark.parametrize(("fresh", "episodes"), [(1.0, [1, 0, 0]), (0.0, [0, 0, 0])])
def test_a_robot_on_known_ground_is_reset_while_resets_find_new_ground(world, fresh, episodes):
    """Robot 0 has tried an aim on known ground, 1 on new ground, and 2 is on a journey."""

    class InTheRoom:
        def over(self, count):
            return np.zeros(count, bool)

        def reset(self, which, rng):
            return blank(world, len(which), 2)._replace(pose=np.tile(ROOM, (len(which), 1)))

    journeys, rng = (
        Journeys(FrontierSettings(robots=3), SubtaskSettings(), world, InTheRoom()),
        np.random.default_rng(0),
    )
    state, robots = journeys.init(rng)
    state.fresh, state.probes[2], state.goal[2] = fresh, -1, CORNER
    robots.seen.pose[:] = ROOM, UNKNOWN, ROOM
    journeys.direct(state, planner_of(world, 40), None, rng, robots)
    assert robots.episode.tolist() == episodes
    assert state.fresh == pytest.approx(0.9 * fresh)
