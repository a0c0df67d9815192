import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import subgoal
from subgoal.config.tasks import DriveSettings
from subgoal.maps.occupancy import Map
from subgoal.navigation.chart import GAPS, Chart, squares_to
from subgoal.navigation.graph import ChartGraph
from subgoal.navigation.lag import Lag
from subgoal.navigation.routes import NO_MARKS, find_route, links
from subgoal.navigation.shape import Shape, driven
from subgoal.runs.configure import configure

PRICES = 1 + 0.1 * (GAPS[-1] - GAPS)
NOTCHED = 0.4, 0.2, -0.2, 0.3, -0.1, 0.0, -0.2, -0.3, 0.4, -0.2


def graph_of(walls, resolution=0.05, prices=PRICES):
    return ChartGraph(Chart(Map(walls.astype(np.uint8), resolution), 0.22, prices))


def two_rooms(*doors, resolution=0.05):
    """6 × 6 m, parted at x = 3. A door is its bottom and its top."""
    cells = round(6 / resolution)
    walls = np.zeros((cells, cells), bool)
    walls[:, cells // 2] = True
    for bottom, top in doors:
        walls[round(bottom / resolution) : round(top / resolution), cells // 2] = False
    return walls


@pytest.mark.parametrize("footprint", [(0.5, 0.4), NOTCHED])
def test_the_gap_to_an_outline_is_shapelys_and_discs_cover_the_outline(footprint):
    shape = Shape.of(DriveSettings(footprint=footprint), 0)
    polygon, points = shapely.Polygon(shape.corners), np.random.default_rng(0).uniform(-0.6, 0.6, (500, 2))
    signs = np.where(shapely.contains_xy(polygon, *points.T), -1, 1)
    assert shape.gap(points) == pytest.approx(signs * shapely.distance(polygon.boundary, shapely.points(points)))
    centres, radii = shape.discs
    assert abs((np.linalg.norm(shape.outline(0.01)[:, None] - centres, axis=-1) - radii).min(1)).max() < 0.03


@pytest.mark.parametrize(
    ("footprint", "cause"),
    [((0.5, 0), "length and a width"), ((1, 0, 0, 1, -1), "three or more"), ((1, 1, 2, 1, 2, 2), r"round the point")],
)
def test_a_footprint_that_is_no_outline_is_refused(footprint, cause):
    with pytest.raises(subgoal.InputError, match=cause):
        configure("maze-drive", drive={"footprint": footprint})


def test_an_arc_ends_on_its_circle():
    end = driven(np.array([1.0, 2, np.pi / 2]), np.array([1.0, 0.5]), np.pi)
    assert end == pytest.approx([-1, 4, np.pi], abs=1e-3)


@given(st.integers(0, 10**6))
def test_distances_on_the_lattice_are_scipys(seed):
    marked = np.random.default_rng(seed).random((20, 30)) < 0.01
    marked[3, 4] = True
    assert (squares_to(marked, 7) == np.minimum(ndimage.distance_transform_edt(~marked) ** 2, 49).round()).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_scipys_costs(seed):
    graph = graph_of(np.random.default_rng(seed).random((120, 120)) < 0.002)
    nodes, costs = links(graph, NO_MARKS, np.array([1.0, 1.0]))
    edges = graph.costs.reshape(-1, len(graph.offsets))
    tails, moves = np.nonzero(np.isfinite(edges))
    matrix = csr_array((edges[tails, moves].astype(float), (tails, tails + graph.offsets[moves])), (len(edges),) * 2)
    assert graph.spread(nodes, costs) == pytest.approx((dijkstra(matrix, indices=nodes) + costs[:, None]).min(0))


@pytest.mark.parametrize("resolution", [0.01, 0.05, 0.1])
@pytest.mark.parametrize("bottom", [1.0, 1.1, 1.2])
def test_a_door_is_open_if_the_robot_fits_wherever_it_lies_on_the_lattice(resolution, bottom):
    ends = np.array([1.0, 4.0]), np.array([5.0, 4.0])
    wide, narrow = (
        graph_of(two_rooms((bottom, bottom + width), resolution=resolution), resolution) for width in (0.6, 0.4)
    )
    assert find_route(wide, NO_MARKS, *ends).open_for == np.inf
    assert find_route(narrow, NO_MARKS, *ends) is None


def test_a_dear_passage_is_left_for_a_longer_way():
    walls = two_rooms((2.7, 3.25), (4.2, 5.6))
    flat, steep = (
        find_route(graph_of(walls, prices=prices), NO_MARKS, np.array([1.0, 3]), np.array([5.0, 3]))
        for prices in (PRICES, np.where(GAPS < 0.1, 20, PRICES))
    )
    assert flat.corners[:, 1].max() < 3.3 < 4.2 < steep.corners[:, 1].max()


def test_laying_marks_in_part_gives_the_graph_of_laying_them_at_once():
    rng = np.random.default_rng(0)
    stepwise, whole = graph_of(two_rooms((1, 2))), graph_of(two_rooms((1, 2)))
    marks = rng.uniform(0, 6, (12, 2))
    for first in range(8):
        stepwise.mark(marks[first : first + 5], NO_MARKS)
    whole.mark(marks[7:], NO_MARKS)
    assert np.array_equal(stepwise.costs, whole.costs)


@pytest.mark.parametrize("steps", [0, 3, 6])
def test_a_delay_is_measured_and_driven_out(steps):
    lag, sent = Lag(0, np.ones(2)), [np.zeros(2)] * (steps + 1)
    for call in range(30):
        lag.note(sent[call], call / 10)
        sent.append(np.array([min(call / 10, 1), 0]))
        lag.send(sent[-1], (call + 1) / 10)
    assert lag.delay == pytest.approx(steps / 10)
    assert lag.ahead(np.zeros(3), 3.0) == pytest.approx([steps / 10, 0, 0])
