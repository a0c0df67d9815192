import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import floyd_warshall

from subgoal.planning.graph import ARRIVED, NO_WAY, Graph, route_from


def graph_of(size, *edges):
    tails, heads, costs = np.array(edges, float).reshape(-1, 3).T
    return Graph.of(size, tails.astype(int), heads.astype(int), costs)


def route(graph, start, *goals):
    goals = np.array(goals)
    return route_from(start, graph.way(goals, graph.costs_to_go(goals)))


def test_an_edge_leads_one_way():
    graph = graph_of(3, (0, 1, 1), (1, 2, 1), (0, 2, 3))
    assert route(graph, 0, 2) == ([0, 1, 2], ARRIVED)
    assert route(graph, 2, 0) == ([2], NO_WAY)


def test_of_twin_edges_the_cheaper_counts_and_of_two_goals_the_nearer():
    graph = graph_of(3, (0, 1, 1), (1, 2, 1), (0, 2, 3)).joined(graph_of(4, (0, 2, 1), (0, 3, 1.5)))
    assert route(graph, 0, 2, 3) == ([0, 2], ARRIVED)


@given(st.integers(0, 10**6))
def test_every_route_costs_the_least_that_any_does(seed):
    rng = np.random.default_rng(seed)
    costs = rng.integers(1, 4, (12, 12)) * (rng.random((12, 12)) < 0.2) * (1 - np.eye(12))
    graph = Graph.of(12, *np.nonzero(costs), costs[costs > 0])
    for start, least in enumerate(floyd_warshall(costs)[:, 0]):
        nodes, after = route(graph, start, 0)
        assert (costs[nodes[:-1], nodes[1:]].sum() if after == ARRIVED else np.inf) == pytest.approx(least)
