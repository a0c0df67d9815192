import jax
import jax.numpy as jnp
import numpy as np
import pytest
from paper_planner import PerfectCost, free_share
from scipy.stats import norm

from subgoal.config.parts import GaussianPlannerSettings, StepCostSettings
from subgoal.core.networks import gaussian
from subgoal.core.rows import take
from subgoal.core.values import PlannerUpdate, Tasks
from subgoal.learning.gaussian import GaussianLearner, advantages, surrogate
from subgoal.planning.cost import StepCostWeights
from subgoal.planning.gaussian import GaussianPlanner


def perfect(world):
    return PerfectCost(StepCostSettings(), world, StepCostWeights(None, 0.5), 25)


def test_the_cheapest_midpoint_takes_most_of_the_credit_and_equal_ones_take_none():
    credit = advantages(np.array([[10.0, 7], [40, 7], [50, 7], [60, 7]]))
    assert credit.sum(0) == pytest.approx(0)
    assert credit[0, 0] > 2
    assert (np.diff(credit[:, 0]) < 0).all()
    assert not credit[:, 1].any()


def test_ppo_stops_pushing_once_the_ratio_leaves_its_band():
    slope = jax.grad(surrogate)(jnp.log(jnp.array([1.3, 0.7, 1.3, 0.7])), jnp.array([1.0, -1, -1, 1]), 0.2)
    assert np.asarray(slope) == pytest.approx([0, 0, 1.3 / 4, -0.7 / 4])


def test_the_midpoints_are_gaussian(maze_of):
    world, rng = maze_of().world, np.random.default_rng(0)
    learner = GaussianLearner(GaussianPlannerSettings(width=8, trees=1000), world)
    planner = GaussianPlanner(learner.settings, world, learner.weights(learner.init(rng)), perfect(world))
    drawn = learner.sample(planner, np.float32([[[0.5, 0.5]], [[5, 2.5]]]), 1, rng)
    mean, log_std = gaussian(planner.net, drawn.features)
    assert drawn.log_density == pytest.approx(norm.logpdf(drawn.offsets, mean, np.exp(log_std)).sum(-1), abs=1e-4)
    assert drawn.offsets.std(0) == pytest.approx(np.exp(log_std), rel=0.1)


def test_the_planner_learns_to_go_round_a_block_and_a_frozen_one_does_not(maze_of):
    world, rng = maze_of(text=".......\n" * 2 + "..###..\n" * 2 + ".......\n" * 2).world, np.random.default_rng(0)
    start, goal = rng.choice(world.clearance.scatter(4, rng), (2, 200))
    across = take(Tasks(start, goal), world.clearance(start, goal) <= 0)
    shares = []
    for updates in (0, 300):
        learner = GaussianLearner(GaussianPlannerSettings(width=64, depth=3, updates=updates), world)
        state, _ = learner.improve(learner.init(rng), perfect(world), PlannerUpdate(across, 0), None, 1.0, rng)
        shares.append(
            free_share(GaussianPlanner(learner.settings, world, learner.weights(state), perfect(world)), across)
        )
    assert shares[0] < 0.05
    assert shares[1] >= 0.6
