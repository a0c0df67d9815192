"""The exported navigator, on maps that it has never seen."""

import math
import runpy
from dataclasses import replace

import numpy as np
import pytest
from classical import Robot
from office import Person, Task, episode, rasterised, scanned

AROUND = [[0, 0, 8, 0.1], [0, 4.9, 8, 5], [0, 0, 0.1, 5], [7.9, 0, 8, 5]]
PARTITION = [[4, 0, 4.1, 0.6], [4, 1.5, 4.1, 3.5], [4, 4.4, 4.1, 5]]
NEAR_DOOR, FAR_DOOR = [4, 0.6, 4.1, 1.5], [4, 3.5, 4.1, 4.4]
WALLS = np.array(AROUND + PARTITION, float)
TASK = Task(np.array([1.5, 1, 2.5]), np.array([6.5, 1]), WALLS, np.zeros((200, 2)))
ANGLES = np.radians(np.arange(-180, 180))


def with_boxes(*boxes, task=TASK):
    return replace(task, boxes=np.concatenate([task.boxes, boxes]))


@pytest.fixture(scope="module")
def make(navigator):
    return runpy.run_path(str(navigator / "runner.py"))["Runner"]


@pytest.fixture
def runner(make):
    return make(map=rasterised(WALLS)[:100, :160], resolution=0.05)


def drive(runner, pose, seconds, boxes, began=0.0):
    """With no noise or inertia, until it is no longer moving. Returns the pose and the time."""
    pose, command = np.array(pose, float), (0, 0)
    for stamp in began + np.arange(0, seconds, 0.2):
        ranges = scanned(with_boxes(*boxes).boxes, None, pose, ANGLES)
        command = runner.drive(
            pose, command, ranges, TASK.goal, angle_min=-np.pi, angle_increment=np.pi / 180, stamp=stamp
        )
        pose += 0.2 * np.array([command[0] * math.cos(pose[2]), command[0] * math.sin(pose[2]), command[1]])
        if runner.status != "moving":
            break
    return pose, stamp + 0.2


@pytest.mark.parametrize(
    "task",
    [
        TASK,
        with_boxes([2.2, 0.6, 3, 1.8]),
        replace(TASK, field_of_view=1.5 * math.pi),
        replace(TASK, delay=0.3),
        replace(TASK, person=Person(np.array([2.8, 3.5]), np.array([2.8, 0.4]), np.array([2.8, 1]), 0.6)),
    ],
    ids=["as mapped", "pallet", "270°", "delay", "person"],
)
def test_it_arrives_forwards_and_smoothly(runner, task):
    task = (
        replace(task, goal=np.array([6.5, 1.0])) if task.person is None else replace(task, start=np.array([1, 1.2, 0]))
    )
    played = episode(runner, task, Robot(), 0)
    assert played["outcome"] == "arrived"
    assert played["reversed"] < 0.4 * bool(task.person) + 1e-9
    assert played["roughness"] < 0.4
    assert runner.delay == pytest.approx(task.delay, abs=0.11)


def test_it_takes_the_other_door_and_the_same_with_an_empty_map(runner):
    for _ in range(2):
        played = episode(runner, with_boxes(NEAR_DOOR), Robot(), 0)
        assert (played["outcome"], played["track"][:, 1].max() > 3.5) == ("arrived", True)
        runner.set_map(np.zeros((100, 160), bool), resolution=0.05)
        runner.reset()


def test_with_no_way_it_stops_and_says_so_and_goes_on_when_the_door_opens(runner):
    pose, now = drive(runner, TASK.start, 90, [NEAR_DOOR, FAR_DOOR])
    assert runner.status == "blocked"
    assert 3 < pose[0] < 3.75
    for _ in range(10):
        pose, now = drive(runner, pose, 90, [[0, 0, 0.1, 0.1]], now)
    assert runner.status == "arrived"


def test_a_blocked_robot_tries_again_a_door_that_it_can_no_longer_see(runner):
    screen = [2.5, 2.4, 4, 2.6]
    pose, now = drive(runner, [3, 4, 0], 90, [FAR_DOOR, NEAR_DOOR, screen])
    assert runner.status == "blocked"
    still_shut = NEAR_DOOR if pose[1] < 2.5 else FAR_DOOR
    while runner.status != "arrived" and now < 200:
        pose, now = drive(runner, pose, 90, [still_shut, screen], now)
    assert runner.status == "arrived"


@pytest.mark.parametrize("seed", range(3))
def test_no_agent_can_drive_it_into_anything_or_beyond_its_limits(runner, seed, monkeypatch):
    rng, commands, drive = np.random.default_rng(seed), [], runner.drive
    monkeypatch.setattr(runner._acting.pilot, "agent", lambda view: np.array([9, rng.normal(0, 0.5)]))
    monkeypatch.setattr(runner, "drive", lambda *given, **more: commands.append(drive(*given, **more)) or commands[-1])
    posts = np.tile(rng.uniform([2, 0], [4, 4], (8, 2)), 2) + np.array([0, 0, 0.1, 0.1])
    task = replace(with_boxes(*posts), start=np.array([1, 1, 0.2]), route=np.zeros((5, 2)), delay=0.1 * seed)
    assert episode(runner, task, Robot(), seed)["outcome"] == "timeout"
    assert runner.vetoed_share > 0.1
    assert (abs(np.diff(commands, axis=0)) <= Robot().most_change + 1e-6).all()
    assert (abs(np.array(commands)) <= Robot().limits + 1e-6).all()


def test_it_goes_no_further_than_it_has_seen(runner):
    def speed(range_max):
        runner.reset()
        laser = {"angle_min": -np.pi, "angle_increment": np.pi / 180, "range_min": 0.05, "range_max": range_max}
        return runner.drive([1.5, 1, 0], [0, 0], [np.inf] * 360, TASK.goal, **laser)[0]

    assert speed(0.38) < 0.05 < 0.15 < speed(3)


def test_a_file_and_an_array_give_the_same_map(make, ros_map):
    blocked = rasterised(WALLS)[:100, :160]
    runners = [
        make(map=ros_map(np.where(blocked, 0, 254)[::-1], origin=[-3, 7, 0])),
        make(map=blocked, resolution=0.05, origin=(-3, 7)),
        make(map=np.where(blocked, -1, 0).tolist(), resolution=0.05, origin=[-3, 7]),
    ]
    first, *others = (runner.plan([-2, 8], [4, 9.5]) for runner in runners)
    assert first.status == "ok"
    assert first.waypoints[[0, -1]] == pytest.approx(np.array([[-2, 8], [4, 9.5]]), abs=0.03)
    assert all(np.array_equal(first.waypoints, other.waypoints) for other in others)
    assert runners[0].plan([1.05, 9.5], [4, 9.5]).status == "start_in_wall"


@pytest.mark.parametrize(
    ("given", "more", "cause"),
    [
        (np.zeros((9, 9)), {}, "needs its resolution"),
        (np.zeros(81), {"resolution": 0.05}, "rows and columns"),
        (np.ones((9, 9)), {"resolution": 0.05}, "no free cell"),
        (np.zeros((9, 9)), {"resolution": -1}, "resolution must be"),
        (np.zeros((9, 9)), {"resolution": 0.05, "origin": [np.nan, 0]}, "origin is not finite"),
        (np.zeros((99, 99)), {"resolution": 50}, "the limit"),
        ("missing.yaml", {}, "cannot read"),
    ],
)
def test_a_bad_map_is_refused_and_the_last_one_stays(runner, given, more, cause):
    with pytest.raises(ValueError, match=cause):
        runner.set_map(given, **more)
    assert runner.plan(TASK.start, TASK.goal).status == "ok"


def test_it_slows_for_a_doorway_that_may_hide_someone(runner):
    def speeds(corner_speed):
        runner.manifest.limits.corner_speed = corner_speed
        runner.reset()
        x, _, speed, _ = episode(runner, TASK, Robot(), 0)["track"].T
        return [np.median(speed[(x > low) & (x < low + 0.2)]) for low in (2.6, 3.7)]

    assert speeds(0.1) == pytest.approx([0.26, 0.1], abs=0.04)
    assert speeds(1.0) == pytest.approx([0.26, 0.26], abs=0.04)


def test_a_gap_that_is_just_too_narrow_blocks_it_until_it_widens(runner):
    pose, now = drive(runner, TASK.start, 300, [[4, 0.6, 4.1, 1.08], FAR_DOOR])
    assert runner.status == "blocked"
    for _ in range(10):
        pose, now = drive(runner, pose, 90, [[0, 0, 0.1, 0.1]], now)
    assert runner.status == "arrived"
