"""`ok` means travelled, and what was travelled is `ok`."""

import runpy

import numpy as np
import pytest
import rooms
from gymnasium import spaces
from log_files import wandered, write_minari

import subgoal
from subgoal.cli import main

QUICK = {"preset": "smoke", "progress": False, "goal_columns": (0, 1), "planner": {"updates": 0}}
PAIRS = np.random.default_rng(0).uniform(0.3, 9.7, (60, 2, 2))


def trained(data, out, tolerance=0.4, updates=200):
    results = subgoal.train(data=data, tolerance=tolerance, out=out, offline={"updates": updates}, **QUICK)
    return subgoal.load(out), results


def along(plan):
    return np.concatenate(np.linspace(plan.waypoints[:-1], plan.waypoints[1:], 50))


@pytest.mark.parametrize(("normal", "thickness"), [((1, 0), 0.05), ((0.83, 0.37), 0)])
def test_no_plan_is_ok_through_a_wall_that_nobody_crossed(normal, thickness, tmp_path):
    def side(place):
        return (place - 5) @ normal

    policy, _ = trained(wandered(lambda a, b, _: side(a) * side(b) <= 0 or abs(side(b)) < thickness / 2), tmp_path)
    across = side(PAIRS).prod(1) < 0
    statuses = np.array([policy.plan(*pair).status for pair in PAIRS])
    assert "ok" not in [*statuses[across], policy.plan((1, 5), (9, 5)).status]
    assert (statuses[~across] == "ok").mean() > 0.9


@pytest.mark.parametrize(("tolerance", "every"), [(2, 1), (0.4, 8)])
def test_coarse_places_lead_through_no_thick_wall(tolerance, every, tmp_path):
    episodes = wandered(lambda _, there, __: rooms.blocked(there), free=lambda place: not rooms.blocked(place))
    policy, _ = trained(
        [{name: rows[::every] for name, rows in each.items()} for each in episodes], tmp_path, tolerance
    )
    plans = [policy.plan(*pair) for pair in PAIRS if not any(map(rooms.blocked, pair))]
    x, y = np.concatenate([along(plan) for plan in plans if plan.status == "ok"]).T
    assert not ((abs(x - 3.3) < 0.1) & (y < 7.7) | (abs(x - 6.7) < 0.1) & (y > 2.3)).any()
    assert np.mean([plan.status == "ok" for plan in plans]) > 0.9


@pytest.mark.parametrize("between", [[0.5], np.linspace(0.05, 0.95, 12)], ids=["a half", "a ramp"])
def test_a_key_whose_flag_rises_by_degrees_is_fetched_unless_it_is_held(between, tmp_path):
    def locked(here, there, visited):
        return (here[0] - 5) * (there[0] - 5) <= 0 and not (np.linalg.norm(visited, axis=1) < 3).any()

    episodes = wandered(locked, free=lambda place: place[0] < 5 and np.linalg.norm(place) > 3)
    for episode in episodes:
        since = np.cumsum(np.cumsum(np.linalg.norm(episode["observations"], axis=1) < 3) > 0)
        flag = np.array([0, *between, 1])[since.clip(0, len(between) + 1)]
        episode["observations"] = np.column_stack([episode["observations"], flag])
    policy, _ = trained(episodes, tmp_path)
    without, held = policy.plan((4, 6), (6, 6)), policy.plan((4, 6, 1), (6, 6))
    assert (without.status, held.status) == ("ok", "ok")
    assert np.linalg.norm(without.waypoints, axis=1).min() < 3.3 < 6 < np.linalg.norm(held.waypoints, axis=1).min()


@pytest.mark.parametrize("tolerance", [0.4, 0.3])
def test_every_side_of_a_square_that_was_driven_once_is_ok(tolerance, tmp_path):
    corners = np.array([(1, 1), (7, 1), (7, 7), (1, 7)])
    sides = np.linspace(corners, np.roll(corners, -1, 0), 51, axis=1)
    data = [{"observations": side, "actions": np.diff(side, axis=0) / 0.15} for side in sides]
    policy, results = trained(data, tmp_path, tolerance)
    assert {policy.plan(start, goal).status for start in corners for goal in corners} == {"ok"}
    assert results["held_out"]["routes_found"] == 0


def test_plans_keep_out_of_a_band_in_which_episodes_terminated(tmp_path):
    episodes, rng = wandered(episodes=250), np.random.default_rng(0)
    for episode in episodes:
        x, y = episode["observations"][1:].T
        dies = (abs(x - 5) < 0.5) & (y < 7) & (rng.random(len(x)) < 0.2)
        steps = np.append(dies[:-1], True).argmax() + 1
        episode |= {"observations": episode["observations"][: steps + 1], "actions": episode["actions"][:steps]}
        episode["terminations"] = dies[:steps].tolist()
    box = spaces.Box(-1, 10, (2,), np.float64)
    policy, results = trained(
        write_minari(episodes, tmp_path, observation_space=box, action_space=box), tmp_path / "run"
    )
    x, y = along(policy.plan((3, 4), (7, 4))).T
    assert y[abs(x - 5) < 0.3].min() > 6.7
    assert "taken for a failure" in results["warnings"][0]


@pytest.mark.parametrize("stated", [True, False])
def test_discrete_actions_stay_discrete_with_no_environment(stated, tmp_path):
    moves, rng = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]), np.random.default_rng(0)
    data = [
        {"observations": np.cumsum([(0, 0), *moves[actions]], 0) / 5, "actions": actions}
        for actions in rng.integers(4, size=(30, 10)).repeat(4, 1)
    ]
    if stated:
        box = spaces.Box(-9, 9, (2,), np.float64)
        data = write_minari(data, tmp_path, observation_space=box, action_space=spaces.Discrete(4))
    policy, _ = trained(data, tmp_path / "run", 0.15, updates=1000)
    actions = [policy.act((0, 0), goal) for goal in 0.6 * moves]
    assert (actions, set(map(type, actions))) == ([0, 1, 2, 3], {int})


@pytest.mark.parametrize(("unit", "origin"), [(1, (500_000.123, 5_400_000.123)), (1e-5, (52.520008, 13.404954))])
def test_places_far_from_the_origin_keep_their_precision(unit, origin, tmp_path, capsys):
    near = wandered(episodes=30)
    far = [episode | {"observations": episode["observations"] * unit + origin} for episode in near]
    start, goal = near[0]["observations"][[0, 40]]
    plain, _ = trained(near, tmp_path / "near")
    policy, _ = trained(far, tmp_path / "far", 0.4 * unit)
    subgoal.export(tmp_path / "far", tmp_path / "export")
    runner = runpy.run_path(str(tmp_path / "export/runner.py"))["Runner"]()
    ends = start * unit + origin, goal * unit + origin
    for acting in (policy, runner):
        plan = acting.plan(*ends)
        assert plan.status == "ok"
        assert (plan.waypoints - origin) / unit == pytest.approx(plain.plan(start, goal).waypoints, abs=0.05)
        assert acting.act(*ends) == pytest.approx(plain.act(start, goal), abs=0.05)
    assert main(["plan", str(tmp_path / "far"), "--start", *map(str, ends[0]), "--goal", *map(str, ends[1])]) == 0
    printed = np.array(capsys.readouterr().out.split()[-3:-1], float)
    assert (printed - origin) / unit == pytest.approx(goal, abs=0.01)


def test_an_export_holds_no_logged_row(tmp_path):
    episodes = wandered(episodes=6, steps=60)
    trained(episodes, tmp_path / "run")
    subgoal.export(tmp_path / "run", tmp_path / "export")
    logged = np.concatenate([episode["observations"] for episode in episodes])
    with np.load(tmp_path / "export/episodes.npz") as file:
        for key in ("observation", "achieved_goal", "desired_goal"):
            assert np.linalg.norm(file[key][:, None] - logged, axis=-1).min() > 1e-4
