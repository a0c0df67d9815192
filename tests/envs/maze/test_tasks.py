import numpy as np
import pytest

from subgoal import InputError
from subgoal.core.values import Tasks
from subgoal.envs.maze.tasks import TaskSource
from subgoal.maps.build import Robot
from subgoal.maps.build import maze_of as build_maze
from subgoal.runs.configure import configure


def test_test_tasks_are_unseen_repeatable_and_joined(maze_of):
    source = TaskSource(maze_of(), 0)
    train, test = source.draw("train", 300), source.draw("test", 400)
    sealed = [(ends[:, 0] > 4) & (ends[:, 1] > 4) for ends in test]
    assert not np.isin(test.start, train.start).all(1).any()
    assert (source.draw("test", 100).goal == test.goal[:100]).all()
    assert (sealed[0] == sealed[1]).all()
    assert np.linalg.norm(test.start - test.goal, axis=1).min() > 0.375


def test_a_rod_cannot_be_asked_to_turn_round_in_a_straight_corridor(maze_of):
    start, goal = TaskSource(maze_of("maze-rigid", "........"), 0).draw("test", 50)
    assert (np.sign(np.cos(start[:, 2])) == np.sign(np.cos(goal[:, 2]))).all()


@pytest.mark.parametrize("task", ["maze-rigid", "maze-snake"])
def test_the_benchmark_keeps_its_cramped_poses(task):
    maze = build_maze(configure(task), Robot(task.removeprefix("maze-")))
    poses = maze.sample(3000, np.random.default_rng(0))
    poses = poses[maze.world.clearance(poses, poses) > 0][:400]
    assert TaskSource(maze, 0).joined(poses[:200], poses[200:]).all()


def test_a_robot_that_fits_nowhere_is_refused(maze_of):
    with pytest.raises(InputError, match="too little connected room"):
        TaskSource(maze_of("maze-rigid", ".#."), 0).draw("test", 1)


def test_only_a_larger_map_allows_more_steps(maze_of):
    tasks = Tasks(np.full((2, 2), 0.5), np.array([[3.5, 0.5], [90.5, 0.5]]))
    assert TaskSource(maze_of(text="." * 225), 0).step_limits(tasks).tolist() == [1000, 1000]
    assert TaskSource(maze_of(text="." * 226), 0).step_limits(tasks).tolist() == [1000, pytest.approx(2400, abs=1)]
