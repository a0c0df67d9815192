import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import norm

from subgoal.config.parts import GaussianPlannerSettings
from subgoal.core.networks import gaussian, mlp
from subgoal.core.values import PlannerUpdate, Tasks
from subgoal.learning.gaussian import GaussianLearner, advantages, log_policy, surrogate
from subgoal.planning import tree


def test_the_sampled_gradient_averages_to_the_exact_one():
    """Three places and depth 2 make 27 trees. The exact side is written out, and uses none of the tree code."""
    rng = np.random.default_rng(0)
    logits, price = jnp.array(rng.normal(size=(3, 3, 3))), rng.uniform(0, 5, (3, 3))

    def expected_cost(logits):
        chance, total = jax.nn.softmax(logits), 0
        for a, b, c in itertools.product(range(3), repeat=3):
            layers = [(0, 2), (0, b, 2), (0, a, b, c, 2)]
            cost = sum(price[pair] for layer in layers for pair in itertools.pairwise(layer))
            total += chance[0, 2, b] * chance[0, b, a] * chance[b, 2, c] * cost
        return total

    def choose(left, right):
        scores = np.asarray(logits)[left[..., 0], right[..., 0]]
        middle = (scores + rng.gumbel(size=scores.shape)).argmax(-1, keepdims=True)
        return middle, middle

    ends = np.zeros((100_000, 3, 1), int)  # few trees for each task, where a biased baseline would show most
    waypoints, draws = tree.grow(choose, ends, ends + 2, 2)
    advantage = advantages(tree.tree_cost(lambda a, b: price[a[:, 0], b[:, 0]], waypoints))

    def loss(logits):
        table = jax.nn.log_softmax(logits)
        log_probability = tree.log_probability(lambda *node: table[node][..., 0], waypoints, draws)
        return surrogate(log_probability - jax.lax.stop_gradient(log_probability), advantage, 0.2)

    exact = np.asarray(jax.grad(expected_cost)(logits))
    assert abs(exact).max() > 0.3
    assert np.asarray(jax.grad(loss)(logits)) == pytest.approx(exact, abs=0.015)


def test_ppo_stops_pushing_once_the_ratio_leaves_its_band():
    slope = jax.grad(surrogate)(jnp.log(jnp.array([1.3, 0.7, 1.3, 0.7])), jnp.array([1.0, -1, -1, 1]), 0.2)
    assert np.asarray(slope) == pytest.approx([0, 0, 1.3 / 4, -0.7 / 4])


def test_the_midpoint_is_gaussian():
    rng = np.random.default_rng(0)
    net, (left, right, offset) = mlp(4, 8, 4, rng), rng.normal(size=(3, 2))
    mean, log_std = gaussian(net, np.concatenate([left, right]))
    assert log_policy(net, left, right, offset) == pytest.approx(norm.logpdf(offset, mean, np.exp(log_std)).sum())


def test_ppo_moves_the_midpoint_to_where_the_cost_is_least(maze_of):
    learner, rng = (
        GaussianLearner(GaussianPlannerSettings(width=16, trees=64), maze_of().world),
        np.random.default_rng(0),
    )
    update, state = PlannerUpdate(Tasks(np.float32([[1, 1]]), np.float32([[5, 1]])), 0), learner.init(rng)

    def cost(start, end):
        return np.where(end[:, 0] == 5, 0, ((end - [3, 2.5]) ** 2).sum(1))

    costs = []
    for _ in range(60):
        state, metrics = learner.improve(state, cost, update, None, 1, 1.0, rng)
        costs.append(metrics["tree_cost"])
    assert costs[0] > 3
    assert costs[-1] < 0.3
