import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.plans import Plan
from subgoal.planning.landmarks.roadmap import Roadmap
from subgoal.planning.landmarks.segments import CutPlanner


def halls(count, side=20):
    """In a row, each joined to the next by a crooked passage one cell wide."""
    walls = np.zeros((side, side + 5), bool)
    walls[:, side:] = True
    walls[3, side : side + 3] = walls[3:9, side + 2] = walls[8, side + 2 :] = False
    return "\n".join("".join(row) for row in np.where(np.tile(walls, count), "#", "."))


def roadmap_of(maze):
    places = maze.world.clearance.scatter(4.0, np.random.default_rng(0))
    roadmap = Roadmap.empty(maze.space).extended(maze.world, LandmarkPlannerSettings(), places)
    return roadmap._replace(costs=np.ones(roadmap.pairs.shape))


@pytest.mark.parametrize(("radius", "parts"), [(0, 1), (0.42, 1), (0.55, 3)])
def test_landmarks_join_the_halls_that_the_robot_can_get_between(maze_of, radius, parts):
    roadmap = roadmap_of(maze_of(text=halls(3), radius=radius))
    graph = roadmap.graph()
    labels = connected_components(csr_array((graph.costs, (graph.tails, graph.heads)), (graph.size,) * 2))[1]
    assert np.count_nonzero(np.bincount(labels) > 10) == parts


def test_landmarks_and_edges_grow_no_faster_than_the_area(maze_of):
    small, many, wide = (roadmap_of(maze_of(text=text)) for text in (halls(2), halls(20), halls(2, 63)))
    assert len(many.pairs) < 12 * len(small.pairs)
    assert len(wide.pairs) < 7 * len(small.pairs)


def test_long_leaves_are_cut_below_the_tree_that_was_planned(maze_of):
    corners = np.float32([[0, 0], [5, 0], [5, 1]])
    planner = CutPlanner(lambda *_: Plan("ok", corners, np.array([0, 1, 0]), 7.0), maze_of().space, 13.0)
    plan = planner(corners[0], corners[-1], ())
    assert plan.waypoints.tolist() == [[0, 0], [1.25, 0], [2.5, 0], [3.75, 0], [5, 0], [5, 1]]
    assert plan.depths.tolist() == [0, 3, 2, 3, 1, 0]
