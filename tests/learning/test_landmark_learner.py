import jax
import jax.numpy as jnp
import numpy as np
import pytest

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.networks import mlp
from subgoal.core.values import Attempts, Experience
from subgoal.learning.landmark import Batch, LandmarkLearner, midpoint_logits, midpoint_loss
from subgoal.planning.landmark import LandmarkPlanner, distances, temperature


def test_the_loss_vanishes_where_the_entropy_regularised_policy_gradient_does():
    rng = np.random.default_rng(0)
    net, features, whole = mlp(3, 8, 4, rng, 0.1), jnp.array(rng.normal(size=(7, 3))), jnp.array([4.0])
    logits = midpoint_logits(net, features, 1, 2)
    costs = 3 - temperature(whole) * logits  # a critic that agrees with the network

    def regularised_cost(logits):
        return (jax.nn.softmax(logits) * (costs + temperature(whole) * jax.nn.log_softmax(logits))).sum()

    assert np.asarray(jax.grad(regularised_cost)(logits)) == pytest.approx(0, abs=1e-4)
    assert midpoint_loss(net, Batch(features, costs, whole), 2) == pytest.approx(0, abs=1e-5)
    assert midpoint_loss(net, Batch(features, costs[:, ::-1], whole), 2) > 0.01


def test_the_network_changes_its_route_when_the_agents_costs_change(maze_of):
    world, rng = maze_of(text="..... .###. .###. .###. .....").world, np.random.default_rng(0)
    learner = LandmarkLearner(LandmarkPlannerSettings(width=64, batch=32, updates=600, hubs=64), world)
    state, ends = learner.init(rng), np.float32([[0.5, 2.5], [4.5, 2.5]])
    failures = Attempts(ends, ends, ends, np.ones(2), np.zeros(2, bool), np.ones(2, bool))
    for slow_row in (0, 4):

        def cost(start, end, clearance, row=slow_row):
            return world.space.distance(start, end) * np.where(abs(start[:, 1] + end[:, 1] - 2 * row - 1) < 2, 4, 1)

        state, _ = learner.improve(state, cost, None, Experience(failures, ends, np.zeros(2)), 1.0, rng)
        planner = LandmarkPlanner(learner.settings, world, learner.weights(state).net, state.roadmap.landmarks, cost)
        middle = planner.landmarks[(distances(planner.embed(ends), planner.embeddings) ** 2).sum(0).argmin()]
        assert int(middle[1]) == 4 - slow_row
