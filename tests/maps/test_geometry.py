"""Collision and ranges against Shapely. The bodies are built here from their definition, sharing no code."""

import jax
import numpy as np
import pytest
import shapely

TASKS = ["maze-point", "maze-rigid", "maze-snake"]
# Walls one cell thick, free-standing corners, two cells that touch at a corner only, and an open edge.
CLUTTER = """\
........
..#..#..
...#.#..
.....#..
.##.....
......#.
"""


def obstacles(walls):
    height, width = walls.shape
    outside = shapely.box(-9, -9, width + 9, height + 9).difference(shapely.box(0, 0, width, height))
    return shapely.union_all([outside, *(shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(walls))])


def link(tail, angle, length):
    head = tail + length * np.stack([np.cos(angle), np.sin(angle)], -1)
    return shapely.buffer(shapely.linestrings(np.stack([tail, head], 1)), 0.06, cap_style="flat")


def true_clearance(walls, start, change, samples=60):
    """The least distance to a wall along a motion."""
    if len(start) == 2:
        return shapely.LineString([start, start + change]).distance(walls)
    poses = start + np.linspace(0, 1, samples)[:, None] * change
    centre, heading = poses[:, :2], poses[:, 2]
    forward = np.stack([np.cos(heading), np.sin(heading)], -1)
    if len(start) == 3:
        links = [link(centre - 0.75 * forward, heading, 1.5)]
    else:
        front, rear = centre + 0.25 * forward, centre - 0.25 * forward
        links = [
            link(rear, heading, 0.5),
            link(front, heading + poses[:, 3], 0.5),
            link(rear, heading + poses[:, 4], -0.5),
        ]
    return shapely.distance(np.concatenate(links), walls).min()


def cramped_poses(maze, count, rng):
    poses = maze.sample(40 * count, rng)
    clearance = maze.world.clearance(poses, poses)
    return poses[(clearance > 0) & (clearance < 1)][:count]


@pytest.mark.parametrize("task", TASKS)
def test_a_step_is_refused_exactly_when_it_would_touch(maze_of, task):
    maze, rng = maze_of(task, CLUTTER), np.random.default_rng(0)
    poses = cramped_poses(maze, 400, rng)
    actions = rng.uniform(-1.3, 1.3, poses.shape).astype(np.float32)
    moved, contact = map(np.asarray, jax.jit(maze.move)(poses, actions))
    changes = np.clip(actions, -1, 1) * [0.1125, 0.1125, 0.15, 0.15, 0.15][: poses.shape[1]]
    changes[:, 3:] = np.clip(poses[:, 3:] + changes[:, 3:], -np.pi / 4, np.pi / 4) - poses[:, 3:]
    walls = obstacles(maze.map.walls)
    truth = np.array([true_clearance(walls, *motion) for motion in zip(poses, changes, strict=True)])
    assert 0.1 < contact.mean() < 0.9
    assert (truth[~contact] > 0).all()
    assert (truth[contact] < 0.003).all()
    assert (moved[contact] == poses[contact]).all()
    assert np.allclose(maze.space.difference(poses, moved)[~contact], changes[~contact], atol=1e-5)
    assert (maze.move(poses, actions)[1] == contact).all()


@pytest.mark.parametrize("task", TASKS)
def test_the_query_never_passes_a_long_motion_that_touches(maze_of, task):
    maze, rng = maze_of(task, CLUTTER), np.random.default_rng(1)
    starts = cramped_poses(maze, 250, rng)
    ends = maze.space.near(starts, 10, rng)
    free, walls = maze.world.clearance(starts, ends) > 0, obstacles(maze.map.walls)
    changes = maze.space.difference(starts, ends)
    truth = np.array([true_clearance(walls, *motion, 150) for motion in zip(starts, changes, strict=True)])
    assert 0.1 < free.mean() < 0.9
    assert (truth[free] > 0).all()
    assert (truth[~free] < 0.04).all()


@pytest.mark.parametrize(
    ("task", "start", "end"),
    [
        ("maze-point", [4.5, 2.5], [6.5, 2.5]),  # through a thin wall
        ("maze-point", [4.99, 3.995], [5.01, 4.005]),  # exactly over a corner
        ("maze-point", [4.98, 3.97], [5.02, 4.01]),  # clipping one
        ("maze-point", [3.5, 1.5], [2.5, 2.5]),  # between cells that touch at a corner
        ("maze-rigid", [4.4, 2.5, np.pi / 2], [4.4, 2.5, -np.pi / 2 + 0.01]),  # only the ends swing into a wall
    ],
)
def test_free_ends_do_not_make_a_free_motion(maze_of, task, start, end):
    clearance, ends = maze_of(task, CLUTTER).world.clearance, np.float32([start, end])
    assert (clearance(ends, ends) > 0).all()
    assert clearance(*ends)[0] <= 0
    assert clearance.calls == 3


def test_ranges_end_at_the_first_wall(maze_of):
    maze = maze_of("maze-point", CLUTTER, ray_range=2.5)
    points, walls = maze.sample(60, np.random.default_rng(2)), obstacles(maze.map.walls)
    for point, readings in zip(points, maze.sense(points, maze.map.walls), strict=True):
        for angle, reading in zip(np.arange(16) * np.pi / 8, readings, strict=True):
            hit = shapely.LineString([point, point + 2.5 * np.array([np.cos(angle), np.sin(angle)])]) & walls
            assert 2.5 * reading == pytest.approx(2.5 if hit.is_empty else hit.distance(shapely.Point(point)), abs=2e-3)


@pytest.mark.parametrize("task", TASKS)
def test_with_a_radius_the_query_errs_towards_contact_by_little(maze_of, task):
    maze, rng = maze_of(task, CLUTTER, radius=0.1), np.random.default_rng(3)
    starts = cramped_poses(maze, 150, rng)
    ends = maze.space.near(starts, 3, rng)
    told, walls = maze.world.clearance(starts, ends) * maze.settings.step, obstacles(maze.map.walls)
    changes = maze.space.difference(starts, ends)
    truth = np.array([true_clearance(walls, *motion, 150) for motion in zip(starts, changes, strict=True)]) - 0.1
    assert 0.1 < (told > 0).mean() < 0.9
    assert (told <= truth)[told > 0].all()
    assert (truth - told)[truth > 0].max() < 0.003 + 0.65 * maze.body.width
