"""A step seen in a symmetry is one that the robot really makes, on the map that is turned likewise."""

import numpy as np
import pytest

from subgoal import InputError
from subgoal.core.values import Transitions
from subgoal.envs.maze.adapter import centred
from subgoal.envs.registry import FAMILIES
from subgoal.experience.replay import Replay
from subgoal.learning.batches import Draws, assemble
from subgoal.maps.symmetries import symmetries
from subgoal.policy.actor import view
from subgoal.runs.configure import configure

WALLS = np.random.default_rng(3).random((7, 7)) < 0.2


def text_of(walls):
    return " ".join("".join(".#"[wall] for wall in row) for row in walls.astype(int))


def turned_map(axes, signs):
    """About its middle."""
    walls = WALLS.T if axes[0] else WALLS
    return walls[:: int(signs[1]), :: int(signs[0])]


@pytest.mark.parametrize("task", [name for name, family in FAMILIES.items() if family.slides])
@pytest.mark.parametrize(("rays", "turns"), [(16, 4), (6, 2), (5, 1), (0, 4)])
def test_a_batch_holds_what_the_robot_would_see_and_do_on_the_turned_map(maze_of, task, rays, turns):
    maze, rng = maze_of(task, text_of(WALLS), rays=rays), np.random.default_rng(0)
    world, size, settings = maze.world, maze.space.size, configure(task).agent
    world.symmetries = ways = symmetries(size, rays)
    assert len(ways.axes) == turns * (4 if size > 2 else 2)

    def sensed(maze, pose):
        return centred(maze.sense(pose, maze.map.blocked))

    pose = maze.sample(600, rng)
    pose = pose[world.clearance(pose, pose) > 0]
    action = rng.uniform(-1, 1, pose.shape).astype(np.float32)
    after, contact = maze.move(pose, action)
    assert 0 < contact.mean() < 0.5
    aim, zero = world.space.near(pose, 5, rng), np.zeros(len(pose), int)
    rows = Transitions(
        pose, sensed(maze, pose), action, after, sensed(maze, after), contact, contact, zero, aim, zero, zero
    )
    draws = Draws.of(Replay(rows, len(pose)), zero.shape, 0.0, 1, rng)._replace(slots=np.arange(len(pose)))
    middle = np.pad([3.5, 3.5], (0, size - 2))
    for way, (axes, signs, shifts, _) in enumerate(zip(*ways, strict=True)):
        other = maze_of(task, text_of(turned_map(axes, signs)), rays=rays)
        there, goal = (np.float32((each - middle)[:, axes] * signs + shifts + middle) for each in (pose, aim))
        batch = assemble(settings, world, rows, draws._replace(symmetry=zero + way), 1.0)
        moved, touched = other.move(there, batch.action)
        assert (touched == contact).all()
        for features, own in ((batch.features, there), (batch.next_features, moved)):
            assert abs(features - view(settings, world, own, sensed(other, own), goal)).max() < 1e-3


def test_it_is_for_our_method_and_is_refused_where_it_would_be_wrong():
    assert configure("maze-rigid").agent.symmetric
    assert not configure("maze-rigid", "paper").agent.symmetric
    assert configure("maze-rigid", method="sorb", agent={"symmetric": True}).agent.symmetric
    for task, method in (("PointMaze_UMaze-v3", "copilot"), ("maze-drive", "copilot"), ("maze-point", "her")):
        with pytest.raises(InputError, match="slides through a maze, with the local view"):
            configure(task, method=method, agent={"symmetric": True})
