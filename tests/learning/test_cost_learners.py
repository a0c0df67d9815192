import numpy as np
import pytest

from subgoal.config.parts import OutcomeCostSettings, StepCostSettings
from subgoal.core.values import Attempts, PlannerUpdate
from subgoal.learning.cost import OutcomeCostLearner, StepCostLearner
from subgoal.planning.cost import OutcomeCost

START = np.float32([[1, 0.5], [5, 0.5]])
END = START + np.float32([0.9, 0])


def test_the_default_cost_learns_time_from_successes_and_risk_from_failures(maze_of):
    world, rng = maze_of().world, np.random.default_rng(0)
    learner, place = OutcomeCostLearner(OutcomeCostSettings(width=16, updates=800), world), [0, 0, 1, 1]
    attempts = Attempts(
        START[place], END[place], END[place], np.float32([11, 11, 14, 25]), np.arange(4) < 3, np.ones(4, bool)
    )
    state, _ = learner.improve(learner.remember(learner.init(rng), attempts), PlannerUpdate(None, 1), 1.0, rng)
    cost = OutcomeCost(learner.settings, world, learner.weights(state))
    assert cost.steps(START, END) == pytest.approx([11, 14], abs=0.5)
    assert cost(START, END) == pytest.approx([11, 14 + 15 * np.log(2)], abs=2)


def test_the_papers_data_starts_from_distance_and_gains_a_row_for_each_sub_task(maze_of):
    world = maze_of().world
    learner = StepCostLearner(StepCostSettings(), world)
    state = learner.init(np.random.default_rng(0))
    rows = state.attempts.rows
    assert np.allclose(rows.steps, np.linalg.norm(rows.end - rows.pose, axis=1) / 0.1125)
    attempts = Attempts(START, END, END, np.float32([2, 1]), np.ones(2, bool), np.array([True, False]))
    assert learner.remember(state, attempts).attempts.size == 50_001
