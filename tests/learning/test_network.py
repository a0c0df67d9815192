import numpy as np
import pytest

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import MLP
from subgoal.core.values import Attempts, Experience, PlannerUpdate
from subgoal.learning.landmark import LandmarkLearner
from subgoal.learning.network import CostBatch, bouts_due, cost_loss
from subgoal.planning.landmarks.trees import TreePlanner
from subgoal.planning.network import quasimetric, split_cost


def test_the_quasimetric_adds_the_largest_rise_to_a_distance():
    low, high = np.zeros(4), np.array([0.3, 0.4, 0.1, 0.05])
    assert (quasimetric(low, high, 1), quasimetric(high, low, 1)) == pytest.approx((9, 5), abs=0.01)


def test_the_loss_vanishes_at_the_true_costs_and_asks_only_for_a_large_one_where_there_is_no_way():
    as_it_is = MLP((np.eye(2),), (np.zeros(2),))
    features = np.array([[0.0, 0], [2, 0], [3, 0]])

    def loss(outward, most):
        return cost_loss(as_it_is, CostBatch(features, *np.array([[[outward]], [[20.0]]]), np.array([10.0])), 1, most)

    assert loss(20, 100) == pytest.approx(0, abs=1e-6)
    assert loss(np.inf, 100) > 0.1
    assert cost_loss(as_it_is, CostBatch(features, *np.full((2, 1, 1), np.inf), np.array([10.0])), 1, 15) < 1e-6


@pytest.mark.parametrize(
    ("steps", "taught_at", "last", "bouts"),
    [(20_000, 0, False, 0), (25_000, 0, False, 1), (30_000, 25_000, False, 0), (100, 0, True, 1), (10**6, 0, True, 10)],
)
def test_the_network_learns_ever_more_seldom_and_most_at_the_end(steps, taught_at, last, bouts):
    assert bouts_due(LandmarkPlannerSettings(), steps, taught_at, last) == bouts


def test_the_network_changes_its_route_when_the_agents_costs_change(maze_of):
    world, rng = maze_of(text="..... .###. .###. .###. .....").world, np.random.default_rng(0)
    learner = LandmarkLearner(LandmarkPlannerSettings(width=64, batch=32, updates=600, hubs=64), world)
    state, ends = learner.init(rng), np.float32([[0.5, 2.5], [4.5, 2.5]])
    failures = Attempts(ends, ends, ends, np.ones(2), np.zeros(2, bool), np.ones(2, bool))
    for slow_row in (0, 4):

        def cost(start, end, clearance, row=slow_row):
            return world.space.distance(start, end) * np.where(abs(start[:, 1] + end[:, 1] - 2 * row - 1) < 2, 4, 1)

        update = PlannerUpdate(None, 1, last=True)
        state, _ = learner.improve(state, cost, update, Experience(failures, ends, np.zeros(2)), 1.0, rng)
        planner = TreePlanner(learner.settings, world, learner.weights(state).net, state.roadmap.landmarks, cost)
        (start, goal), every = planner.embed(ends), planner.estimates.embeddings
        middle = planner.landmarks[split_cost(quasimetric(start, every, 4), quasimetric(every, goal, 4)).argmin()]
        assert int(middle[1]) == 4 - slow_row
