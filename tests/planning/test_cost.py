import numpy as np
import pytest

from subgoal.config.parts import OutcomeCostSettings, StepCostSettings
from subgoal.planning.cost import OutcomeCost, StepCost
from subgoal.planning.memory import RememberedCost

START = np.float32([[0.5, 0.5]] * 2)
END = np.float32([[1.625, 0.5], [0.5, 2.75]])  # 10 steps along a corridor; 20 steps through a wall


def constant(net, *outputs):
    net.weights[-1][:], net.biases[-1][:] = 0, outputs
    return net


@pytest.mark.parametrize(("predicted", "capped"), [(12, 12), (90, 25)])
def test_the_papers_cost_blends_distance_with_capped_time(maze_of, predicted, capped):
    world, settings = maze_of().world, StepCostSettings()
    weights = StepCost.init(settings, world.space, np.random.default_rng(0))
    cost = StepCost(settings, world, weights._replace(net=constant(weights.net, predicted / 10), alpha=0.7), 25)
    assert cost(START, END) == pytest.approx([0.7 * 10 + 0.3 * capped, 0.7 * 20 + 0.3 * (capped + 10)])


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
