import numpy as np
import pytest

from subgoal.planning.landmarks.roadmap import Roadmap
from subgoal.policy import parts
from subgoal.runs.run import Run

START, GOAL, NOTHING_MISSED = np.float32([0.5, 0.5]), np.float32([2.5, 4.5]), np.zeros((0, 2, 2))


@pytest.fixture(scope="module")
def planner_of(trained):
    run = Run.open(trained)
    config, world = run.config, run.environment.world
    blank = parts.untrained(config, world)
    weights = run.folder.restore("weights", blank)

    def make(mode, learned=True, **changes):
        own = weights.planner._replace(net=weights.planner.net if learned else blank.planner.net, **changes)
        return parts.planner_for(config, world, own, parts.cost_model(config, world, weights.cost), mode)

    make.weights, make.world = weights, world
    return make


def test_the_network_plans_without_the_roadmaps_edges(planner_of):
    bare = Roadmap.empty(planner_of.world.space)._replace(landmarks=planner_of.weights.planner.roadmap.landmarks)
    assert planner_of("policy", roadmap=bare)(START, GOAL, NOTHING_MISSED).status == "ok"
    assert planner_of("policy", learned=False)(START, GOAL, NOTHING_MISSED).status == "crosses_wall"


def test_search_needs_no_network(planner_of):
    plan = planner_of("full", learned=False)(START, GOAL, NOTHING_MISSED)
    assert plan.status == "ok"
    assert (planner_of.world.clearance(plan.waypoints[:-1], plan.waypoints[1:]) > 0).all()


def test_a_sub_task_that_ran_out_of_time_is_not_planned_again(planner_of):
    planner = planner_of("full")
    first = planner(START, GOAL, NOTHING_MISSED).waypoints
    second = planner(START, GOAL, first[None, :2]).waypoints
    assert (first[1] != second[1]).any()
