import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import shapely

import subgoal
from subgoal.config.parts import SubtaskSettings
from subgoal.core.plans import Plan
from subgoal.core.values import Observation
from subgoal.policy.along_plans import AlongPlans
from subgoal.policy.follower import MOST_MISSES, Follower
from subgoal.policy.parts import policy_of, untrained
from subgoal.runs.configure import configure
from subgoal.runs.run import Run


@pytest.mark.parametrize("planner", ["full", "policy", "none"])
def test_a_plan_is_ok_only_if_it_touches_no_wall(trained, smoke, planner):
    maze, statuses = Run.open(trained).environment.maze, []
    walls = shapely.union_all([shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(maze.map.walls)])
    for policy in (subgoal.load(run, planner=planner) for run in (trained, smoke[1])):
        for start, goal in maze.sample(80, np.random.default_rng(0)).reshape(-1, 2, 2):
            plan = policy.plan(start, goal)
            statuses.append(plan.status)
            if plan.status == "ok":
                assert not shapely.LineString(plan.waypoints).intersects(walls)
                assert plan.layers[0].tolist() == [start.tolist(), goal.tolist()]
    assert 0 < statuses.count("ok") < len(statuses)


def test_a_plan_says_why_it_failed(trained):
    policy = subgoal.load(trained)
    assert policy.plan([0.5, 1.5], [0.5, 0.5]).status == "start_in_wall"
    assert policy.plan([0.5, 0.5], [1e20, 0.5]).status == "goal_in_wall"
    sealed = policy.plan([0.5, 0.5], [5.5, 4.5])
    assert (sealed.status, sealed.layers, sealed.cost) == ("no_route", [], np.inf)
    with pytest.raises(subgoal.InputError, match="the goal must be x y"):
        policy.plan([0.5, 0.5], [1, 2, 3])


def test_a_policy_drives_the_environment_and_follows_a_new_goal(trained, hook_map):
    env, policy = gymnasium.make("subgoal/MazePoint-v0", map=hook_map), subgoal.load(trained)
    observation, _ = env.reset(options={"start": [0.5, 0.5], "goal": [2.5, 4.5]})
    assert policy.act(observation | {"desired_goal": [5.5, 4.5]}).tolist() == [0, 0]
    assert policy.status == "no_route"
    predicted, steps, ended = policy.plan([0.5, 0.5], [2.5, 4.5]).cost, 0, False
    while not ended:
        observation, _, arrived, late, info = env.step(policy.act(observation))
        steps, ended = steps + 1, arrived or late
    assert info["is_success"]
    assert predicted == pytest.approx(steps, rel=0.4)
    assert policy.act(observation).tolist() == [0, 0]
    assert policy.status == "arrived"


def test_a_bad_observation_is_refused(trained):
    policy = subgoal.load(trained)
    with pytest.raises(subgoal.InputError, match="16 range readings"):
        policy.act({"observation": [0.5, 0.5], "desired_goal": [1.5, 0.5]})
    with pytest.raises(subgoal.InputError, match="off the map"):
        policy.act({"observation": np.full(18, 1e20), "desired_goal": [1.5, 0.5]})
    with pytest.raises(subgoal.InputError, match="finite"):
        policy.act({"observation": np.full(18, np.nan), "desired_goal": [1.5, 0.5]})


def follower_of(world, settings, planner):
    return Follower(world, settings, AlongPlans(world, settings, planner, 1), lambda seen, *_: seen.pose)


def test_a_robot_that_cannot_move_plans_again_and_then_is_stuck(maze_of):
    misses = []

    def planner(start, goal, missed):
        misses.append(len(missed))
        return Plan("ok", np.stack([start, goal]), np.zeros(2, int), 50)

    follower = follower_of(maze_of().world, SubtaskSettings(patience=3), planner)
    seen = Observation(np.float32([[0.5, 0.5]]), None, np.float32([[5.5, 0.5]]))
    moving = [follower.act(seen, np.ones(1, bool)).any() for _ in range(50)]
    assert misses == list(range(MOST_MISSES + 1))
    assert sum(moving) == 3 * MOST_MISSES
    assert follower.status[0] == "stuck"


def test_loading_planning_and_acting_need_no_jax(trained):
    script = """
import sys, subgoal, subgoal.cli
policy = subgoal.load(sys.argv[1])
policy.act({"observation": [0.5] * 18, "desired_goal": [2.5, 4.5]})
print(policy.status, "jax" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, trained], text=True) == "moving False\n"


@pytest.mark.parametrize("planner", ["full", "policy"])
@pytest.mark.parametrize("cost", ["steps", "distance"])
def test_ok_does_not_depend_on_the_cost(trained, planner, cost):
    run = Run.open(trained)
    config, world = configure("maze-point", cost=cost), run.environment.world
    weights = run.weights()._replace(cost=untrained(config, world).cost)
    policy = policy_of(config, world, run.environment.adapter, weights, planner)
    waypoints = policy.plan([0.5, 0.95], [0.5, 2.05]).waypoints
    assert (world.clearance(waypoints[:-1], waypoints[1:]) > 0).all()
    assert policy.plan([2.9, 4.5], [4.1, 4.5]).status != "ok"


def test_a_goal_may_switch_between_a_pose_and_a_position(maze_of):
    goals = []

    def planner(start, goal, missed):
        goals.append(len(goal))
        return Plan("ok", np.stack([start, start + 1]), np.zeros(2, int), 9)

    follower = follower_of(maze_of("maze-rigid").world, SubtaskSettings(), planner)
    for goal in ([5, 0.5, 0], [5, 0.5], [5, 0.5], [5, 0.5, 0]):
        follower.act(Observation(np.float32([[1, 0.5, 0]]), None, np.float32([goal])), np.ones(1, bool))
    assert goals == [3, 2, 3]


def test_a_pose_deep_in_a_wall_moves_nothing_though_there_is_a_plan(driven):
    policy = subgoal.load(driven)
    for x, status in [(5002, "moving"), (5000.1, "no_route"), (5002, "moving")]:
        action = policy.act({"observation": [x, 301, 0, 0, 0, *[1.0] * 24], "desired_goal": [5002, 302]})
        assert (policy.status, action.any()) == (status, status == "moving")
