import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from subgoal.config.tasks import DriveSettings
from subgoal.envs.drive.robot import Drive
from subgoal.envs.drive.trial import Boxes
from subgoal.navigation.laser import Scan, read_scan
from subgoal.navigation.shape import Shape

QUIET = np.zeros((1, 2), np.float32)


@pytest.fixture(scope="module")
def drive(maze_of):
    """In an empty room of 6 × 2 m."""
    return Drive(maze_of("maze-drive", "......\n......"), DriveSettings())


def test_speeds_and_accelerations_are_bounded(drive):
    state, contact = drive.move(np.float32([[3, 1, 0, -0.26, 0]]), np.float32([[9, 9]]), QUIET)
    assert state[0, 2:] == pytest.approx([0.128, 0.24, 0.64])
    assert drive.move(state, np.float32([[9, 9]]), QUIET + 1)[0][0, 3:] == pytest.approx([0.273, 1.05])
    assert not contact[0]


def test_a_steady_command_drives_a_circle(drive):
    state = np.float32([[3, 1, 0, 0.2, np.pi / 4]])
    for _ in range(20):
        state, _ = drive.move(state, state[:, 3:], QUIET)
    assert state[0, :2] == pytest.approx([3, 1 + 2 * 0.2 / (np.pi / 4)], abs=1e-5)


@pytest.mark.parametrize(("x", "touches"), [(5.725, False), (5.73, True)])
def test_the_rim_touches_the_wall_and_the_robot_stops(drive, x, touches):
    state, contact = drive.move(np.float32([[x, 1, 0, 0.26, 0]]), np.float32([[0.26, 0]]), QUIET)
    assert contact[0] == touches
    assert state[0, [0, 3]] == pytest.approx([x, 0] if touches else [x + 0.052, 0.26])


def test_the_scan_turns_with_the_robot_and_is_bounded(drive):
    ranges = drive.scan(np.float32([[0.1, 0.5, np.pi / 2]]), drive.maze.map.walls)[0]
    assert ranges[::6] == pytest.approx([0.1 / np.sin(np.pi / 36), 0.16, 0.5, 3.5], abs=1e-3)


@pytest.mark.parametrize(
    ("state", "arrived"),
    [
        ([1, 1.2, 3.1, 0, 0], True),
        ([1, 1.26, 3.1, 0, 0], False),
        ([1, 1, 2.9, 0, 0], False),
        ([1, 1, 3.1, 0, 0.1], False),
    ],
)
def test_arrival_is_standing_still_at_the_pose(drive, state, arrived):
    assert drive.arrived(np.array(state), np.array([1, 1, -3.1])) == arrived


@pytest.mark.parametrize(("count", "first", "sense"), [(360, 0, 1), (1081, -np.pi, 1), (100, np.pi, -1)])
def test_a_scan_of_any_length_gives_the_same_sectors(count, first, sense):
    angles = first + sense * np.arange(count) * 2 * np.pi / count
    ranges = np.where(abs(np.exp(1j * angles) - 1j) < 0.1, 0.7, np.inf)
    view = read_scan(Scan(ranges, first, angles[1] - first, 0.16, 3.5), 24)
    assert view.nearest.tolist() == [3.5] * 6 + [0.7] + [3.5] * 17


def test_a_box_is_seen_and_felt():
    boxes, place = Boxes(np.array([[[2.0, 0.0]]])), np.zeros((1, 2))
    assert boxes.cast(place, np.array([[1.0], [-1], [0]]), np.array([[0.0], [0], [1]]))[0] == pytest.approx(
        [1.85, np.inf, np.inf]
    )
    pose = np.append(place, [[0]], 1)
    assert [boxes.touched(Shape(np.zeros((0, 2)), radius), pose)[0] for radius in (1.84, 1.86)] == [False, True]


def test_the_environment_keeps_gymnasiums_contract_and_does_not_see_the_mask(office):
    env = gymnasium.make("subgoal/MazeDrive-v0", **office).unwrapped
    check_env(env)
    observation, _ = env.reset(options={"start": [5001.05, 303, np.pi / 2], "goal": [5001.05, 304.5, 0]})
    assert observation["observation"][:3] == pytest.approx([5001.05, 303, np.pi / 2], abs=1e-5)
    assert observation["observation"][5] == 3.5
    assert any(env.step(np.float32([0.26, 0]))[4]["contact"] for _ in range(3))


@pytest.mark.parametrize("ranges", [[], [0.0] * 50, [np.nan] * 50, [0.05, -1] * 25, [9.0] * 50])
def test_readings_beyond_the_lasers_limits_say_nothing(ranges):
    assert np.isnan(read_scan(Scan(ranges, 0, 0.125, 0.16, 8), 24).nearest).all()


def test_a_few_wide_beams_see_all_round():
    assert read_scan(Scan([1.0] * 8, 0, np.pi / 4, 0.1, 8), 24).nearest.tolist() == [1] * 24


def test_the_goal_functions_give_what_step_did(office):
    env = gymnasium.make("subgoal/MazeDrive-v0", step_limit=3, route_allowance=0, **office).unwrapped
    ends = []
    for actions in ([[0.1, 0], [0, 0]], [[0.1, 0]] * 3):
        env.reset(options={"start": [5002, 302, 0], "goal": [5002.1, 302, 0]})
        for action in actions:
            seen, _, terminated, truncated, info = env.step(np.float32(action))
            goals = seen["achieved_goal"], seen["desired_goal"]
            assert (env.compute_terminated(*goals, info), env.compute_truncated(*goals, info)) == (
                terminated,
                truncated,
            )
            ends.append((terminated, truncated))
    assert np.flatnonzero(ends).tolist() == [2, 9]
