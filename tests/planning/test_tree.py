import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from subgoal.core.plans import Plan
from subgoal.planning import tree


def test_the_papers_example_of_depth_three():
    added = [[part.tolist() for part in tree.nodes(3, layer)] for layer in (1, 2, 3)]
    assert added == [[[0], [4], [8]], [[0, 4], [2, 6], [4, 8]], [[0, 2, 4, 6], [1, 3, 5, 7], [2, 4, 6, 8]]]
    layers = Plan("ok", np.arange(9), tree.full_depths(3), 0).layers
    assert [layer.tolist() for layer in layers] == [[0, 8], [0, 4, 8], [0, 2, 4, 6, 8], list(range(9))]
    assert layers[3][6] == layers[2][3]  # the supplement misprints this as layers[2][2]


def test_each_midpoint_depends_on_its_own_two_ends():
    assert tree.grow(lambda a, b: (3 * a + b) / 4, np.array([[0.0], [16]]), 2).ravel().tolist() == [0, 1, 4, 7, 16]


def test_a_layer_costs_the_sum_of_its_sub_tasks():
    layers = np.array([[0.0, 1, 4, 7, 16], [0, 0, 0, 0, 2]]).T[..., None]
    assert tree.layer_cost(lambda a, b: (b - a)[:, 0] ** 2, layers).tolist() == [1 + 9 + 9 + 81, 4]


def test_coarsening_a_full_tree_gives_its_layers():
    for levels in range(5):
        assert tree.coarsen(tree.full_depths(3), levels).tolist() == list(range(0, 9, 2 ** min(levels, 3)))


def test_a_repaired_path_keeps_the_networks_root():
    assert tree.regrow(np.ones(4), np.array([0, 1, np.inf, np.inf, 0])).tolist() == [0, 1, 2, 3, 0]
    assert tree.regrow(np.ones(4), np.full(5, np.inf)).tolist() == [0, 2, 1, 2, 0]


@given(st.lists(st.tuples(st.floats(0, 50), st.sampled_from([1, 2, 3, np.inf])), min_size=1, max_size=30))
def test_any_path_becomes_a_tree_that_coarsens_to_its_task(leaves):
    costs, proposed = np.array(leaves).T
    depths = tree.regrow(costs, np.append(proposed, 0))
    sizes = [len(tree.coarsen(depths, levels)) for levels in range(depths.max() + 1)]
    assert tree.coarsen(depths, depths.max()).tolist() == [0, len(costs)]
    assert sizes == sorted(set(sizes), reverse=True)
