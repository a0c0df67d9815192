"""The navigator on a robot with real flaws. trained-for-the-rig is `subgoal train maze-drive` with `rig.FLAGS`."""

import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rig
import scenes

import subgoal

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def export(shared):
    def make(out):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("subgoal.commands.export.writing.LONGEST_EPISODE", 10)
            subgoal.export(HERE / "trained-for-the-rig", out)

    return shared("rig-export", make)


@pytest.fixture(scope="module")
def new(export):
    return runpy.run_path(str(export / "runner.py"))["Runner"]


def played(scene, new, attempt=0):
    return scenes.SCENES[scene](new, np.random.default_rng([0, attempt]))


@pytest.mark.parametrize("scene", ["parked", "stall", "live_map", "posts"])
def test_a_scene_goes_as_it_should(new, scene):
    assert played(scene, new) is None


@pytest.mark.parametrize(("scene", "attempt"), [("bay", 0), ("head_on", 1), ("follower", 1)])
def test_it_stops_in_time(new, scene, attempt):
    assert "contact" not in str(played(scene, new, attempt))


def test_it_never_reverses_where_its_laser_is_blind(new):
    """Someone walks right up to it in a corridor, along which it has just come."""
    corridor, person, speeds = rig.room(14, 1.2), np.array([7.0, 0.6]), []
    robot = rig.Robot(new(), corridor, (1.5, 0.6, 0), (13, 0.6, 0), np.random.default_rng(0))

    def walk(now):
        person[0] -= rig.TICK * (person[0] - robot.pose[0] > 0.8)
        speeds.append(robot.command[0])
        return [(*person, 0.15)]

    assert rig.play([robot], corridor, 8, walk)[1] != "contact"
    assert min(speeds) == 0 < max(speeds)


def test_arrived_and_stuck_hold_until_the_goal_changes(new):
    robot = rig.Robot(new(), scenes.HALL, (2, 3, 0), (3, 3, 0), np.random.default_rng(0))
    now, outcome = rig.play([robot], scenes.HALL, 9)
    robot.send_map()
    robot.error = np.array([0, 2.9, 0])  # in the wall
    assert (outcome, rig.play([robot], scenes.HALL, 1, start=now + 0.1, settle=9)[1]) == ("arrived", "arrived")
    robot.error, robot.goal, robot.held = np.zeros(3), (3, 3, 1.5), True
    assert rig.play([robot], scenes.HALL, 5, start=now + 2)[1] == "stuck"
    robot.goal, robot.held = (3, 3, 1.6), False
    assert rig.play([robot], scenes.HALL, 9, start=now + 8)[1] == "arrived"
    assert robot.pose[2] == pytest.approx(1.6, abs=0.25)


def test_a_map_that_grows_keeps_what_was_seen_and_one_of_another_place_does_not(new):
    def detour(runner):
        """From behind a wall that hides the pallet."""
        runner.drive((1.5, 3, 0), (0, 0), np.full(541, 0.7), (10.5, 3), **rig.LASER)
        return abs(runner.route[:, 1] - 3).max()

    robot = rig.Robot(new(), scenes.HALL, (1.5, 3, 0), (10.5, 3), np.random.default_rng(0))
    rig.play([robot], [*scenes.HALL, rig.box(5.5, 2, 6.5, 4)], 0.5)
    robot.runner.set_map(np.pad(robot.grid, ((40, 0), (20, 0))), resolution=rig.CELL, origin=(-1, -2))
    assert detour(robot.runner) > 1.2
    marks = len(robot.runner._acting.pilot.memory.marks)
    robot.runner.set_map(rig.grid_of(rig.room(12, 2)), resolution=rig.CELL)
    assert len(robot.runner._acting.pilot.memory.marks) == 0 < marks


def test_the_yaw_of_an_arrays_origin_can_be_ignored(new):
    grid = rig.grid_of(scenes.HALL)
    runners = [new(map=grid, resolution=rig.CELL, origin=(0, 0, 1), origin_yaw=yaw) for yaw in ("ignore", "apply")]
    assert [runner.plan((1, 3), (11, 1)).status for runner in runners] == ["ok", "goal_in_wall"]


@pytest.fixture
def lines(export, monkeypatch):
    """Those that the docs give for ROS."""
    (text,) = re.findall(r"```python\n(.*?)```", (HERE.parents[1] / "docs/driving.md").read_text(), re.DOTALL)
    monkeypatch.syspath_prepend(export)
    monkeypatch.delitem(sys.modules, "runner", raising=False)
    exec(text.replace('map="yard.yaml"', ""), names := {})
    sys.modules.pop("runner")
    return SimpleNamespace(**names)


def message(**fields):
    return SimpleNamespace(
        **{name: message(**part) if isinstance(part, dict) else part for name, part in fields.items()}
    )


def grid_message(cells, yaw):
    origin = {"position": {"x": 0, "y": 0}, "orientation": {"x": 0, "y": 0, "z": np.sin(yaw / 2), "w": np.cos(yaw / 2)}}
    info = {"height": len(cells), "width": cells.shape[1], "resolution": rig.CELL, "origin": origin}
    return message(data=cells.ravel().tolist(), info=info)


def test_the_docs_lines_read_a_map_of_probabilities_with_its_yaw(lines):
    cells = np.where(rig.grid_of(scenes.HALL), 90, 20)
    cells[:, 200:] = -1
    lines.on_map(grid_message(cells, np.pi / 2))
    assert [lines.runner.plan((-3, 1), (-3, y)).status for y in (9, 11)] == ["ok", "goal_in_wall"]


@pytest.mark.parametrize("stamped", [False, True])
def test_the_docs_lines_steer_alike_with_a_laser_upside_down(lines, stamped):
    pose = np.array([2, 3, 0.0])
    ranges = rig.scan_from(pose, np.array([*scenes.HALL, rig.box(3.5, 2.8, 4, 5)]), np.zeros((0, 3)))
    odometry = message(twist={"twist": {"linear": {"x": 0}, "angular": {"z": 0}}})
    routes = []
    for beams, rotation in ((ranges, {"x": 0, "y": 0}), (ranges[::-1], {"x": 1, "y": 0})):
        lines.on_map(grid_message(100 * rig.grid_of(scenes.HALL), 0))
        lines.runner.reset()
        scan = message(ranges=beams, header={"stamp": {"sec": 5, "nanosec": 0}}, **rig.LASER)
        twist = {"linear": {"x": 0}, "angular": {"z": 0}}
        sent = message(header={"stamp": None}, twist=twist) if stamped else message(**twist)
        lines.on_timer(pose, odometry, scan, message(**rotation), (10, 3), sent)
        assert (sent.twist if stamped else sent).angular.z < 0
        routes.append(lines.runner.route)
    assert routes[0] == pytest.approx(routes[1], abs=0.03)
