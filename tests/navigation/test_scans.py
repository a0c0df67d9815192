"""The exported navigator with a real laser's faults. It drives in the office."""

import runpy

import gymnasium
import numpy as np
import pytest

START, GOAL = [5002, 301.5, np.pi / 2], [5002, 305.5]
ANGLES = np.radians(np.arange(-180, 180))
CLEAR = np.full(360, 1.0)


@pytest.fixture
def runner(navigator):
    return runpy.run_path(str(navigator / "runner.py"))["Runner"]()


@pytest.fixture(scope="module")
def env(office):
    return gymnasium.make("subgoal/MazeDrive-v0", drive={"sectors": 120}, **office).unwrapped


def command(runner, ranges=CLEAR, pose=START, goal=GOAL, **more):
    limits = {"range_min": 0.05, "range_max": 8.0} | more
    return runner.drive(pose, [0, 0], ranges, goal, angle_min=-np.pi, angle_increment=np.pi / 180, **limits)


def journey(runner, env, start, goal, spoil):
    """The commands until the runner stops, and whether the robot arrived untouched."""
    observed = env.reset(seed=0, options={"start": start, "goal": goal})[0]["observation"]
    commands = []
    while runner.status == "moving" and len(commands) < 600:
        scan = spoil(np.roll(np.repeat(observed[5:], 3), 180 - 1))
        laser = {"angle_min": -np.pi, "angle_increment": np.pi / 180, "range_min": 0.05}
        commands.append(runner.drive(observed[:3], observed[3:5], scan, goal, **laser))
        observation, *_, info = env.step(np.array(commands[-1]))
        observed = observation["observation"]
    return np.array(commands), runner.status == "arrived" and info["is_success"]


@pytest.mark.parametrize("degrees", [180, 270])
@pytest.mark.parametrize("heading", [-np.pi / 2, 2.8])
def test_with_no_laser_behind_it_turns_round_and_never_reverses(runner, env, degrees, heading):
    seen = abs(ANGLES) <= np.radians(degrees / 2)
    commands, arrived = journey(
        runner, env, [*START[:2], heading], [*GOAL, 0], lambda scan: np.where(seen, scan, np.nan)
    )
    assert arrived
    assert commands[:, 0].min() >= 0


@pytest.mark.parametrize("posts", [[-135, 135], [-135, -45, 45, 135], [90]])
@pytest.mark.parametrize("reading", [0.18, -np.inf])
def test_readings_of_its_own_body_do_not_keep_it_from_its_goal(runner, env, posts, reading):
    hidden = (abs(ANGLES[:, None] - np.radians(posts)) < 0.07).any(1)
    assert journey(runner, env, START, [*GOAL, 0], lambda scan: np.where(hidden, reading, scan))[1]


def test_a_robot_that_cannot_turn_away_from_something_gives_up(runner):
    commands = [command(runner, np.where(abs(ANGLES - 0.8) < 0.1, 0.15, 1)) for _ in range(30)]
    assert {speed for speed, _ in commands} == {0}
    assert (commands[-1], runner.status) == ((0, 0), "blocked")


@pytest.mark.parametrize(
    "ranges", [[], [np.nan] * 360, [9.0] * 360, [0.0] * 360, np.where(abs(ANGLES) < 0.5, np.nan, 1)]
)
@pytest.mark.parametrize("period", [0.05, None])
def test_half_a_second_without_a_usable_scan_stops_it(runner, ranges, period):
    assert (command(runner, ranges), runner.status) == ((0, 0), "no_scan")
    assert any(command(runner, stamp=period and 0.0))
    calls = round(0.5 / period) if period else 3
    moving = [any(command(runner, ranges, stamp=period and period * call)) for call in range(1, calls + 1)]
    assert (moving, runner.status) == ([True] * (calls - 1) + [False], "no_scan")
    assert (any(command(runner, stamp=period and 1.0)), runner.status) == (True, "moving")


def test_a_scan_with_no_return_is_usable_and_one_that_is_handed_on_again_grows_stale(runner):
    moving = [any(command(runner, [np.inf] * 360, stamp=min(call, 3) * 0.2)) for call in range(8)]
    assert (moving[:4], moving[-2:], runner.status) == ([True] * 4, [False] * 2, "no_scan")


@pytest.mark.parametrize("reading", [0.10, -np.inf])
def test_something_very_close_ahead_stops_it(runner, reading):
    assert max(command(runner)[0] for _ in range(5)) > 0.03  # it starts gently
    assert (command(runner, np.where(ANGLES == 0, reading, 1)), runner.status) == ((0, 0), "blocked")


def test_it_never_reverses_into_something_very_close(runner):
    pose = [*START[:2], -np.pi / 2]
    assert min(command(runner, np.where(abs(ANGLES) > 3.1, 0.1, 1), pose)[0] for _ in range(5)) >= 0


@pytest.mark.parametrize(
    ("pose", "goal", "status"),
    [
        ([5000.1, 301.5, 0], GOAL, "start_in_wall"),
        ([4990, 301.5, 0], GOAL, "off_map"),
        (START, [5002, 303.55], "goal_in_wall"),
        (START, [5000.1, 302], "goal_in_wall"),
        (START, [5002, 400], "off_map"),
        (START, [5001, 307.1], "no_route"),
    ],
)
def test_a_place_that_cannot_be_stops_it_and_is_named(runner, pose, goal, status):
    assert any(command(runner))
    assert (command(runner, pose=pose, goal=goal), runner.status) == ((0, 0), status)
    assert (any(command(runner)), runner.status) == (True, "moving")


def test_a_faster_timer_gives_up_no_sooner(runner):
    def seconds_until_stuck(period):
        runner.reset()
        return next(stamp for stamp in np.arange(0, 999, period) if not any(command(runner, stamp=stamp)))

    assert seconds_until_stuck(0.1) == pytest.approx(seconds_until_stuck(0.4), rel=0.05)
    assert runner.status == "stuck"


def test_a_slower_timer_closes_more_slowly(runner):
    near = np.where(abs(ANGLES) < 0.1, 0.4, 1)
    command(runner, stamp=0.0)
    assert 0 <= command(runner, near, stamp=1.0)[0] <= 0.4 * (0.4 - 0.22)


def test_once_it_has_arrived_a_jump_of_the_pose_does_not_send_it_off(runner):
    assert (command(runner, pose=[*GOAL, 0]), runner.status) == ((0, 0), "arrived")
    assert (command(runner, pose=[5002, 304.7, 0]), runner.status) == ((0, 0), "arrived")
    assert (any(command(runner, pose=[5002, 304.7, 0], goal=START)), runner.status) == (True, "moving")
