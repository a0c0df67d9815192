import gymnasium
import numpy as np
import pytest
from log_files import episodes_of

import subgoal
from subgoal.envs.gym.flat import distant_columns
from subgoal.logs.episodes import Logs
from subgoal.logs.read import read_logs
from subgoal.logs.things.cutting import moves_in
from subgoal.logs.things.finding import find_things


def with_observations(logs, observations):
    return logs._replace(observations=np.float32(observations))


def places_of(things, order=None):
    return sorted(sorted(own if order is None else order[own]) for own in things.place_columns.tolist())


def as_episodes(logs):
    return [{"observations": logs.observations[a:b], "actions": logs.actions[a : b - 1]} for a, b in logs.spans]


@pytest.fixture(scope="module")
def gate_logs(logs_of):
    return read_logs(logs_of("Gate")).logs


@pytest.mark.parametrize("seed", range(3))
def test_things_are_found_in_any_order_and_units_and_among_clutter(gate_logs, seed):
    rng = np.random.default_rng(seed)
    rows = len(gate_logs.last)
    seen = np.column_stack([gate_logs.observations, np.arange(rows) % 501, rng.normal(size=rows), np.ones(rows)])
    order, units, origins = rng.permutation(11), 10 ** rng.uniform(-2, 2, 11), rng.normal(0, 5, 11)
    things = find_things(with_observations(gate_logs, ((seen + origins) * units)[:, order]))
    assert places_of(things, order) == [[3, 4], [5, 6]]
    assert order[things.flag_columns].tolist() == [7]
    assert {0, 1, 2} <= set(order[things.robot])
    assert things.shapes.tolist() == [0, 0]
    columns = things.place_columns.ravel()
    assert things.near[columns] / units[order[columns]] == pytest.approx([0.36] * 4, abs=0.04)


def test_a_noisy_sensor_loses_neither_the_things_nor_their_moves(gate_logs):
    noise = np.random.default_rng(0).normal(0, 0.004, gate_logs.observations.shape) * (np.arange(8) < 7)
    clean, noisy = gate_logs, with_observations(gate_logs, gate_logs.observations + noise)
    ends = [moves_in(find_things(each), each.observations, each.last).end for each in (clean, noisy)]
    assert places_of(find_things(noisy)) == [[3, 4], [5, 6]]
    assert (abs(ends[0][:, None] - ends[1]).min(1) <= 2).mean() > 0.95


def test_a_turn_that_the_hand_does_not_decide_is_a_posture_and_its_angle_is_found(logs_of):
    logs = read_logs(logs_of("Hanoi")).logs
    rng = np.random.default_rng(0)
    turning = np.convolve(rng.normal(0, 0.05, len(logs.last)), np.ones(8), "same")
    held = np.diff(logs.observations[:, 3], prepend=0) != 0
    angles = np.cumsum(turning), np.cumsum(turning * held)
    seen = np.column_stack(
        [logs.observations, np.cos(angles[0]), np.sin(angles[0]), 3 * np.sin(angles[1]), np.cos(angles[1])]
    )
    things = find_things(with_observations(logs, seen))
    assert things.goal_columns.tolist() == [3, 4, 5, 6, 7, 8]
    assert sorted(things.posture_columns[0]) == [11, 12]
    assert things.turn_columns[0].tolist() == [9, 10, 12, 11]


def test_on_a_grid_the_next_cell_is_not_near(gate_logs):
    things = find_things(with_observations(gate_logs, np.rint(gate_logs.observations * 4)))
    assert places_of(things) == [[3, 4], [5, 6]]
    assert things.near[3:7].max() < 0.5


def test_a_move_runs_from_the_end_of_the_last_until_its_thing_rests(gate_logs):
    things = find_things(gate_logs)
    moves = moves_in(things, gate_logs.observations, gate_logs.last)
    before, after = (things.arrangement(gate_logs.observations[rows]) for rows in (moves.start, moves.end))
    shifted = np.linalg.norm(after.places - before.places, axis=-1) > 0.1
    assert (np.column_stack([shifted, before.flags != after.flags]) == np.eye(3)[moves.move]).mean() > 0.995
    assert (moves.first[1:] >= moves.end[:-1]).mean() > 0.99
    assert len(moves.move) > 400


def test_a_robot_that_waits_and_drives_along_aisles_is_no_thing():
    rng = np.random.default_rng(0)
    actions = np.repeat(np.array([[1, 0], [-1, 0], [0, 0.5], [0, -0.5], [0, 0]])[rng.integers(5, size=400)], 25, 0)
    heading = np.cumsum(actions[:, 1]) * np.pi / 25
    places = np.cumsum(0.1 * actions[:, :1] * np.column_stack([np.cos(heading), np.sin(heading)]), 0)
    seen = np.column_stack([places, heading, places + rng.normal(0, 0.3, places.shape)])
    episodes = as_episodes(Logs(seen, seen[:, :0], np.roll(actions, -1, 0), np.arange(10_000) % 1000 == 999, None))
    report = subgoal.check(data=episodes, goal_columns=(0, 1), tolerance=0.3)
    assert report.ok
    assert "things" not in report.facts


def test_a_goal_that_is_the_robots_own_place_is_planned_over_places(logs_of):
    assert "things" not in subgoal.check(data=logs_of("Gate"), goal_columns=(0, 1), tolerance=0.3).facts


def test_check_names_what_it_found_by_the_logs_own_columns_and_flags_override_it(gate_logs, tmp_path):
    names = ["hx", "hy", "grip", "red_x", "red_y", "blue_x", "blue_y", "gate"]
    table = np.column_stack([np.cumsum(gate_logs.last) - gate_logs.last, gate_logs.observations, gate_logs.actions])
    header = ",".join(["episode", *names, "action_0", "action_1", "action_2"])
    np.savetxt(tmp_path / "play.csv", table[:5010], "%.6g", ",", header=header, comments="")
    settings = {"data": tmp_path / "play.csv", "columns": {"observation": names}}
    text = "\n".join(subgoal.check(**settings).notes)
    assert all(part in text for part in ("The robot: hx, hy, grip", "Thing 2 (blue_x, blue_y)", "Flags: gate"))
    report = subgoal.check(**settings, things={"columns": ["blue_x,blue_y"]}, tolerance=0.2)
    assert [thing["place"] for thing in report.facts["things"]] == [[5, 6]]
    assert "near is ±0.2, ±0.2" in "\n".join(report.notes)


def test_bad_input_has_a_named_cause(logs_of):
    with pytest.raises(subgoal.InputError, match="no thing ever moves"):
        subgoal.train(data=episodes_of())
    logs = read_logs(logs_of("Sort", 10)).logs
    frozen = logs.observations.copy()
    frozen[:, 7:] = np.repeat(frozen[logs.spans[:, 0], 7:], 501, 0)
    (error,) = subgoal.check("Sort-v0", data=as_episodes(with_observations(logs, frozen))).errors
    assert "need observation[7-8] changed, which the logs never move" in error
    frozen[:, 3:] = np.repeat(frozen[logs.spans[:, 0], 3:], 501, 0)
    (error,) = subgoal.check("Sort-v0", data=as_episodes(with_observations(logs, frozen))).errors
    assert "no thing ever moves" in error
    (error,) = subgoal.check("Sort-v0", data=logs_of("Sort", 10), planner={"reach": 5.0}).errors
    assert "planner.reach setting does not apply to things" in error


def test_a_flat_environment_needs_no_columns_named(logs_of):
    class Flat(gymnasium.Wrapper):
        def __init__(self, env):
            super().__init__(env)
            self.observation_space = env.observation_space["observation"]

        def reset(self, **arguments):
            seen, _ = self.env.reset(**arguments)
            return seen["observation"], {"goal": np.append(seen["observation"][:kept], seen["desired_goal"])}

        def step(self, action):
            seen, *rest = self.env.step(action)
            return seen["observation"], *rest

    kept = 3
    report = subgoal.check(lambda: Flat(gymnasium.make("Sort-v0")), data=logs_of("Sort", 10))
    assert [thing["place"] for thing in report.facts["things"]] == [[3, 4], [5, 6], [7, 8]]
    kept = 0
    (error,) = subgoal.check(lambda: Flat(gymnasium.make("Sort-v0")), data=logs_of("Sort", 10)).errors
    assert "no whole observation" in error


def test_without_things_a_flat_goal_is_the_numbers_in_which_it_lies_far_off():
    pytest.importorskip("ogbench")
    assert distant_columns(gymnasium.make("antmaze-medium-v0")) == (0, 1)
