import numpy as np
import pytest

from subgoal.config.parts import OutcomeCostSettings, StepCostSettings
from subgoal.planning.cost import OutcomeCost, StepCost
from subgoal.planning.landmarks.memory import RememberedCost

START = np.float32([[0.5, 0.5]] * 2)
END = np.float32([[1.625, 0.5], [0.5, 2.75]])  # 10 steps along a corridor; 20 steps through a wall


def constant(net, *outputs):
    net.weights[-1][:], net.biases[-1][:] = 0, outputs
    return net


@pytest.mark.parametrize(("predicted", "capped"), [(12, 12), (90, 25)])
def test_the_papers_cost_blends_distance_with_capped_time(maze_of, predicted, capped):
    world, settings = maze_of().world, StepCostSettings(margin=1.0)
    weights = StepCost.init(settings, world.space, np.random.default_rng(0))
    cost = StepCost(settings, world, weights._replace(net=constant(weights.net, predicted / 10), alpha=0.7), 25)
    ends = np.float32([[1.5, 0.5], [0.5, 0.5]]), np.float32([[2.625, 0.5], [0.5, 2.5]])  # the second is half in a wall
    assert cost(*ends)[0] == pytest.approx(0.7 * 10 + 0.3 * capped)
    length = 2 / 0.1125
    assert cost(*ends)[1] == pytest.approx(0.7 * length + 0.3 * capped + 10 * length / 2, abs=10 * length / 5)


@pytest.mark.parametrize("task", ["maze-point", "maze-rigid", "maze-snake"])
def test_overlap_grows_with_the_length_in_a_wall(maze_of, task):
    world = maze_of(task, "........\n" * 3 + "########\n" * 3).world
    start, end = np.zeros((2, 5, world.space.size), np.float32)
    start[:, :2] = [[4, 1]] * 4 + [[4, 4]]
    end[:, :2] = [[4, 2], [4, 3.5], [4, 4.5], [4, 5.5], [4, 5]]
    shares = world.clearance.overlap(start, end, 1.0)
    assert (shares[0], shares[-1]) == (0, 1)
    assert (np.diff(shares) >= 0).all()
    assert shares[3] == pytest.approx(2.5 / 4.5, abs=0.1)


def test_the_default_cost_charges_for_time_risk_and_tightness(maze_of):
    world, settings = maze_of().world, OutcomeCostSettings()
    cost = OutcomeCost(
        settings, world, constant(OutcomeCost.init(settings, world.space, np.random.default_rng(0)), 0, 0.2)
    )
    assert cost.steps(START, END) == pytest.approx([12, 22])
    assert cost(START, END) == pytest.approx([12 + 15 * np.log(2), np.inf])
    assert cost(START, END, np.array([0.7, 0])) == pytest.approx([12 + 15 * np.log(2) + 10, np.inf])


def test_a_remembered_cost_is_the_same_and_asks_once_about_each_leaf():
    asked = []

    def cost(start, end):
        asked.append(len(start))
        return (end - start)[:, 0]

    remembered, places = RememberedCost(cost), np.float32([[0, 0], [1, 0], [3, 0]])
    assert remembered(places[[0, 0]], places[[1, 1]]).tolist() == [1, 1]
    assert remembered(places[[1, 0, 1]], places[[2, 1, 0]]).tolist() == [2, 1, -1]
    assert asked == [1, 2]
