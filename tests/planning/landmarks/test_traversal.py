import numpy as np

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.values import Experience
from subgoal.core.world import NoMap, World
from subgoal.planning.landmarks.roadmap import Roadmap
from subgoal.planning.landmarks.traversal import Caution, traversed


def test_only_travelled_edges_are_trusted(maze_of):
    """Two corridors, a thin wall apart. One episode walks each, and the second starts where the first ends."""
    world, settings = World(maze_of().space, 0, 2, 3, NoMap()), LandmarkPlannerSettings()
    along = np.linspace(0.5, 6.5, 61)
    poses = np.float32([*((x, 1.0) for x in along), *((x, 1.5) for x in along[::-1])])
    roadmap = Roadmap.empty(world.space).extended(world, settings, poses)
    roadmap = traversed(roadmap, world.space, Experience(None, poses, np.tile(np.arange(61)[::-1], 2)))
    one, other = roadmap.landmarks[roadmap.pairs.T]
    across = one[:, 1] != other[:, 1]
    assert across.any()
    assert not roadmap.witnessed[across].any()
    assert roadmap.witnessed[~across].all()
    caution = Caution.of(roadmap, world.space, settings)
    costs = caution.charged(roadmap.priced(lambda start, *_: np.ones(len(start)))).costs
    assert costs[across].min() > 200 > costs[~across].max()
