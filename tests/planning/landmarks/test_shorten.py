import numpy as np
import pytest

from subgoal.planning.landmarks.shorten import shortened


def length(world, route):
    return world.space.distance(route[:-1], route[1:]).sum()


def test_a_zigzag_becomes_straight(maze_of):
    world = maze_of().world
    zigzag = np.array([[0.5 + step / 2, 0.4 + 0.2 * (step % 2)] for step in range(11)], np.float32)
    taut = shortened(world, zigzag, 0.6)
    assert taut[[0, -1]].tolist() == zigzag[[0, -1]].tolist()
    assert length(world, taut) == pytest.approx(world.space.distance(*zigzag[[0, -1]]), rel=0.005)


def test_a_bend_is_cut_but_keeps_its_room(maze_of):
    world = maze_of().world
    bend = np.float32([[4, 0.5], [5, 0.5], [5.8, 0.5], [6.5, 0.6], [6.5, 1.5], [6.5, 2.4], [5.8, 2.5], [5, 2.5]])
    taut = shortened(world, bend, 0.6)
    assert length(world, taut) < 0.9 * length(world, bend)
    assert world.clearance(taut[:-1], taut[1:]).min() >= 0.6


def test_joints_stop_waving_and_a_heading_may_pass_half_a_turn(maze_of):
    world = maze_of("maze-snake").world
    signs = np.float32([0, 1, -1, 1, -1, 1, 0])
    waving = np.column_stack([np.linspace(1, 5, 7), [0.5] * 7, 3.1 * (signs + (signs == 0)), 0.3 * signs, 0.3 * signs])
    taut = shortened(world, waving.astype(np.float32), 0.6)
    assert abs(taut[:, 3:]).max() < 0.05
    assert (abs(taut[:, 2]) > 3).all()
