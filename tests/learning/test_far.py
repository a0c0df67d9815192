"""The agent alone inherits the planner's skill."""

import runpy

import numpy as np
import pytest
import toys

import subgoal
from subgoal.core.trees import flatten
from subgoal.core.values import FirstLeaves, Observation
from subgoal.learning.far import FarLearner, FarState
from subgoal.policy.far import FarControl, far_head
from subgoal.runs.configure import configure
from subgoal.runs.run import Run


def aim_of(space, net, pose, goal):
    control = FarControl(lambda seen, waypoint, noise: waypoint, space, net)
    return control(Observation(np.float32([pose]), None, None), np.float32([goal]), None)[0]


def test_an_untrained_head_leaves_the_goal_as_it_is(maze_of):
    space = maze_of().space
    assert aim_of(space, far_head(space, np.random.default_rng(0)), [0.5, 0.5], [0.5, 2.5]).tolist() == [0.5, 2.5]


@pytest.mark.parametrize(("levels", "aim"), [(1, [0.5, 2.5]), (3, [0.5, 2.5]), (4, [1.4, 0.5])])
def test_the_head_learns_from_the_open_layers_alone(maze_of, levels, aim):
    """The goal is six leaves away, round a wall, and so a sub-task of the fourth layer."""
    space, rng = maze_of().space, np.random.default_rng(0)
    learner = FarLearner(configure("maze-point", curriculum={"levels": levels}).curriculum, space)
    start, goals, node = np.float32([[0.5, 0.5]]), np.float32([[1, 0.5], [0.5, 2.5]]), np.float32([[1.8, 0.5]])
    routes = FirstLeaves(start, goals, node, np.zeros((1, 2), int), np.array([[True, False]]), np.array([[0.3, 6]]))
    net = learner.weights(learner.improve(learner.init(rng), routes, 100, rng)[0])
    assert aim_of(space, net, start[0], goals[1]) == pytest.approx(aim, abs=0.1)
    assert aim_of(space, net, start[0], goals[0]).tolist() == [1, 0.5]


@pytest.mark.parametrize(
    ("steps", "made", "last", "due"),
    [
        (49_000, 0, True, 0),
        (50_000, 0, True, 2000),
        (99_000, 0, False, 0),
        (100_000, 0, False, 2000),
        (53_000, 2000, True, 120),
    ],
)
def test_a_run_that_has_not_earned_a_whole_lesson_has_none(maze_of, steps, made, last, due):
    learner = FarLearner(configure("maze-point").curriculum, maze_of().space)
    assert learner.due(FarState(None, made), steps, last) == due


def test_the_agent_alone_gets_round_the_hook_by_its_far_head(trained):
    run = Run.open(trained)
    scores = [
        np.mean([episode.success for episode in run.environment.score(run.policy("none", weights), final=True)])
        for weights in (run.weights(), run.weights()._replace(far=()))
    ]
    assert scores[0] >= 0.8
    assert scores[1] <= scores[0] - 0.3


def test_an_export_acts_alone_as_the_run_does(trained, tmp_path):
    subgoal.export(trained, tmp_path / "export")
    runner = runpy.run_path(str(tmp_path / "export/runner.py"))["Runner"](tmp_path / "export", planner="none")
    policy = subgoal.load(trained, planner="none")
    maze, start = Run.open(trained).environment.maze, np.float32([2.5, 0.5])
    ranges = maze.sense(start[None], maze.map.blocked)[0]
    observation = {"observation": [*start, *ranges], "achieved_goal": start, "desired_goal": [2.5, 2.5]}
    assert runner.act(observation) == pytest.approx(policy.act(observation), abs=1e-4)
    assert runner.act(observation)[0] > 0.5  # along the corridor, though the goal lies straight across the wall


def test_over_places_the_head_changes_nothing_else_and_is_exported(tmp_path):
    weights = []
    for imitation in (0.0, 1.25):
        out = tmp_path / str(imitation)
        subgoal.train(toys.Field, preset="smoke", curriculum={"imitation": imitation}, out=out, progress=False)
        with Run.open(out, toys.Field) as run:
            weights.append(flatten(weights=run.weights()))
    assert len(weights[1]) > len(weights[0])
    assert all(np.array_equal(array, weights[1][name]) for name, array in weights[0].items())
    subgoal.export(out, tmp_path / "export", env=toys.Field)
    runner = runpy.run_path(str(tmp_path / "export/runner.py"))["Runner"](tmp_path / "export", planner="none")
    observation, _ = toys.Field().reset(seed=3)
    assert runner.act(observation) == pytest.approx(subgoal.load(out, planner="none").act(observation), abs=1e-4)
