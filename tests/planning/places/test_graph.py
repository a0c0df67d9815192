"""The graph of places, built from random walks in worlds whose right answers are known."""

from functools import cache

import numpy as np
import pytest

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.space import Space
from subgoal.core.values import Transitions
from subgoal.core.world import NoMap, World
from subgoal.experience.source import placed_again
from subgoal.learning.network import Syllabus, taught
from subgoal.learning.optim import learner, on_host
from subgoal.learning.places.choosing import PROBE, chosen
from subgoal.learning.places.edges import HOP, Travels
from subgoal.planning.places.placing import SLOTS, Placing, world_of_places
from subgoal.planning.places.planner import PlacePlanner, PlaceWeights
from subgoal.planning.places.travelled import travelled

SIDE = 30
SETTINGS = LandmarkPlannerSettings(spacing=3.0, updates=60, width=64)
NO = np.zeros(2, bool)
PLANE = Space(("x", "y"), np.zeros(2, np.float32), np.full(2, SIDE, np.float32), NO, np.ones(2, np.float32), ~NO)
WORLD = world_of_places(World(PLANE, 4, 2, 1.5, NoMap()))


def walked(rule, robots=300, length=150):
    """The senses are a clock, a key, noise and a drift. `rule` gives positions, keys and who has failed."""
    rng = np.random.default_rng(0)
    position = rng.uniform(0, SIDE, (robots, 2))
    senses = np.zeros((robots, 4))
    rows = []
    for step in range(length):
        if step % 12 == 0:
            move = rng.uniform(-1, 1, (robots, 2))
        moved, key, failed = rule(position, (position + move).clip(0, SIDE - 1e-3), senses[:, 1], rng)
        drift = senses[:, 3] + rng.normal(0, 0.01, robots)
        sensed = np.column_stack([senses[:, 0] + 0.01, key, rng.normal(size=robots), drift])
        here, there, aim = (np.pad(each, ((0, 0), (0, SLOTS))) for each in (position, moved, position + 8 * move))
        ones = np.ones(robots)
        failed = failed & (ones > 0)
        later = np.full(robots, length - 1 - step)
        rows.append((here, senses, move, there, sensed, failed, failed, 0 * ones, aim, PROBE * ones, later))
        position, senses = moved, sensed
    columns = (np.concatenate(np.stack(column, 1)) for column in zip(*rows, strict=True))
    return Transitions(*(column.astype(np.float32) if column.dtype == float else column for column in columns))


@cache
def planner_of(rule, mode="full"):
    steps = walked(rule)
    placing = chosen(Placing.empty(), WORLD, steps, None)
    graph = Travels(SETTINGS, WORLD, placing, placed_again(steps, placing)).graph(None, False)
    weights = PlaceWeights.init(SETTINGS, WORLD.space, np.random.default_rng(0))
    return PlacePlanner(SETTINGS, WORLD, weights._replace(graph=graph), mode)


def plan(rule, start, goal):
    return planner_of(rule)(np.float32(start), np.float32(goal), np.zeros(0))


def crossing(position, moved, x=14.0):
    return (position[:, 0] < x) != (moved[:, 0] < x)


def held(position, moved, stopped):
    return np.where(stopped[:, None] & [True, False], position, moved)


def fence(position, moved, key, rng):
    """Of no thickness, and open above y = 24."""
    return held(position, moved, crossing(position, moved) & (position[:, 1] < 24)), key, False


def slanted(position, moved, key, rng):
    stopped = (position @ [1, 0.5] < 22) != (moved @ [1, 0.5] < 22)
    return np.where(stopped[:, None], position, moved), key, False


def one_way(position, moved, key, rng):
    return held(position, moved, (abs(moved[:, 0] - 14) < 2.5) & (moved[:, 0] < position[:, 0])), key, False


def locked(position, moved, key, rng):
    """The key lies in the bottom left corner."""
    moved = held(position, moved, crossing(position, moved) & (key == 0))
    return moved, np.maximum(key, (moved < 5).all(1)), False


def portal(position, moved, key, rng):
    moved = held(position, moved, crossing(position, moved))
    return np.where((moved < 4).all(1, keepdims=True), [26.0, 26.0], moved), key, False


def lottery(position, moved, key, rng):
    """The near portal mostly leads into a trap, and the far one always to the right-hand side."""
    trapped = position[:, 1] > 26
    moved = held(position, moved, crossing(position, moved))
    moved[:, 1] = np.where(trapped != (moved[:, 1] > 26), position[:, 1], moved[:, 1])
    exits = np.where(rng.random((len(key), 1)) < 0.4, [24.0, 6.0], [24.0, 28.5])
    moved = np.where((moved < 4).all(1, keepdims=True), exits, moved)
    far = (moved[:, 0] < 4) & (abs(moved[:, 1] - 22) < 2)
    return np.where(far[:, None], [24.0, 20.0], moved), key, False


def mud(position, moved, key, rng):
    slow = (abs(position[:, 0] - 15) < 3) & (position[:, 1] < 18)
    return position + np.where(slow[:, None], 0.1, 1) * (moved - position), key, False


def ice(position, moved, key, rng):
    return moved, key, (abs(position[:, 0] - 15) < 3) & (position[:, 1] < 18) & (rng.random(len(key)) < 0.1)


def test_a_key_is_in_the_place_and_clocks_noise_and_drift_are_not():
    placing = planner_of(locked).graph.placing
    assert placing.numbers[placing.weights > 0].tolist() == placing.numbers[placing.modes].tolist() == [1]
    assert not planner_of(fence).graph.placing.weights.any()


def test_the_numbers_of_a_place_can_be_given():
    placing = chosen(Placing.empty(), WORLD, walked(locked, robots=40), (3,))
    assert placing.numbers[placing.weights > 0].tolist() == [3]


def test_a_plan_fetches_the_key_first():
    found = plan(locked, (11, 20), (18, 20))
    assert found.status == "ok"
    assert np.linalg.norm(found.waypoints, axis=1).min() < 8


@pytest.mark.parametrize("rule", [fence, mud, ice])
@pytest.mark.parametrize("y", [3, 8, 13])
def test_a_plan_goes_round_a_thin_wall_and_round_slow_or_risky_ground(rule, y):
    found = plan(rule, (10, y), (20, y))
    assert found.status == "ok"
    assert found.waypoints[:, 1].max() > 17


@pytest.mark.parametrize("y", range(3, 28, 4))
def test_no_plan_through_a_slanted_wall_is_ok(y):
    assert plan(slanted, (20 - y / 2, y), (24 - y / 2, y)).status != "ok"


def test_a_way_that_was_travelled_in_one_direction_is_a_guess_in_the_other():
    assert plan(one_way, (5, 15), (25, 15)).status == "ok"
    assert plan(one_way, (25, 15), (5, 15)).status == "guess"


def test_a_jump_is_an_edge():
    found = plan(portal, (10, 10), (24, 20))
    assert found.status == "ok"
    assert found.waypoints[:, 0].min() < 4
    assert found.cost < 30


def test_a_lottery_is_priced_by_its_outcomes():
    assert plan(lottery, (6, 6), (24, 8)).waypoints[:, 1].max() > 18


def test_the_network_learns_what_a_way_costs_in_each_direction():
    graph = planner_of(portal).graph
    rng = np.random.default_rng(0)
    fresh = PlaceWeights.init(SETTINGS, WORLD.space, rng).network
    features = fresh.features(WORLD.space, graph)
    graphs = [Syllabus(graph.places, travelled(graph), lambda nodes, _: features[nodes])]
    net = on_host(taught(learner(fresh.net), SETTINGS, WORLD.space, graphs, 10, rng)[0].model)
    network = PlacePlanner(SETTINGS, WORLD, PlaceWeights(fresh._replace(net=net), graph), "policy")
    there, back = (network.journey(np.float32(goal)) for goal in ((24, 22), (8, 8)))
    assert there.way(back.nodes[0])[1] < 40 < 80 < back.way(there.nodes[0])[1]


def test_a_plan_by_distance_alone_is_a_guess():
    graph = Travels(SETTINGS, WORLD, Placing.empty(), walked(fence, robots=60)).graph(None, True)
    weights = PlaceWeights.init(SETTINGS, WORLD.space, np.random.default_rng(0))._replace(graph=graph)
    assert PlacePlanner(SETTINGS, WORLD, weights, "full")(np.float32([8, 8]), np.float32([20, 8]), []).status == "guess"


def test_the_network_never_aims_past_a_key():
    planner = planner_of(locked, "policy")
    graph = planner.graph
    journey = planner.journey(np.float32([3, 7]))
    cells = len(graph.keys)
    key = graph.places[:, 2] > graph.places[:, 2].mean()
    way = planner.router(journey.nodes[key[journey.nodes]], [])
    following = [way(node)[0] for node in np.flatnonzero(~key[:cells] & (graph.places[:cells, :2] < 12).all(1))]
    assert len(following) > 5
    assert all(node >= cells or not key[node] for node in following)


def test_a_slow_number_that_is_observed_twice_is_taken_once():
    def current(position, moved, flow, rng):
        flow = np.where(flow == 0, rng.uniform(-1, 1, len(flow)), 0.999 * flow)
        return position + 0.1 * (moved - position) + 0.3 * flow[:, None], flow, False

    steps = walked(current)
    twice = steps._replace(**{name: getattr(steps, name)[:, [0, 1, 2, 1]] for name in ("senses", "next_senses")})
    placing = chosen(Placing.empty(), WORLD, twice, None)
    assert placing.numbers[placing.weights > 0].tolist() == [1]


def test_where_a_robot_has_stalled_it_goes_on_by_short_edges():
    planner = planner_of(fence)
    goal, node = np.float32([3, 27]), planner.atlas.near(np.float32([3, 3, *[0] * SLOTS]), 1)[0]
    following = [planner.journey(goal, missed).way(node)[0] for missed in ([], [node])]
    usual, careful = WORLD.space.distance(planner.graph.places[node], planner.graph.places[following])
    assert careful < 5 < usual


def test_a_start_that_was_visited_only_with_the_key_is_not_taken_to_have_it():
    steps = walked(locked)
    here = (abs(steps.pose[:, :2] - [10.5, 19.5]) < 1.6).all(1) | (
        abs(steps.next_pose[:, :2] - [10.5, 19.5]) < 1.6
    ).all(1)
    graph = planner_of(locked).graph
    steps.senses[here, 1] = steps.next_senses[here, 1] = 1
    graph = Travels(SETTINGS, WORLD, graph.placing, placed_again(steps, graph.placing)).graph(None, False)
    planner = PlacePlanner(SETTINGS, WORLD, PlaceWeights(None, graph), "full")
    start = np.float32([10.5, 19.5])
    assert graph.places[planner.first_node(start), 2] == pytest.approx(graph.usual_start[0])
    assert planner(start, np.float32([18, 20]), np.zeros(0)).status == "guess"


def test_a_guess_is_doubted_as_far_as_robots_had_the_chance_to_go_that_way():
    graph = planner_of(fence).graph
    guessed = np.flatnonzero(graph.odds == 0)
    doubts = graph.costs[guessed] - graph.steps[guessed] - HOP
    visits = graph.visits[graph.tails[guessed]]
    assert doubts[visits >= 200] == pytest.approx(200)
    graph = Travels(SETTINGS, WORLD, Placing.empty(), walked(fence, robots=3)).graph(None, False)
    seldom = (graph.odds == 0) & (graph.visits[graph.tails] == 6)
    assert seldom.any()
    assert (graph.costs - graph.steps - HOP)[seldom] == pytest.approx(6, abs=1e-3)
