import numpy as np
import pytest

from subgoal.maps import grid


@pytest.mark.parametrize("seed", range(5))
def test_the_backtracker_makes_a_tree_that_spans_every_room(seed):
    walls = grid.backtracker(15, np.random.default_rng(seed))
    free = ~walls
    passages = (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum()
    assert free[1::2, 1::2].all()
    assert walls[[0, -1]].all() & walls[:, [0, -1]].all()
    assert grid.regions(walls).max() == 1
    assert passages == free.sum() - 1


def test_routes_take_diagonals_but_cut_no_corner():
    walls = np.array([list(row) for row in ["...#.", "...#.", "....#"]]) == "#"
    starts, goals = np.full((3, 2), 0.5), np.array([[2.5, 2.5], [3.5, 2.5], [4.5, 1.5]])
    assert grid.fewest_moves(walls, starts, goals).tolist() == [2, 3, np.inf]


def test_a_thinned_maze_loses_that_share_of_its_inner_walls_and_none_of_its_border():
    rng = np.random.default_rng(0)
    walls = grid.backtracker(15, rng)
    assert (grid.thinned(walls, 0, rng) == walls).all()
    half = grid.thinned(walls, 0.5, rng)
    assert (walls[1:-1, 1:-1].sum(), half[1:-1, 1:-1].sum(), half.sum()) == (72, 36, 36 + 56)
    assert not (half & ~walls).any()
