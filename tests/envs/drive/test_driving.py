import json

import numpy as np
import pytest
import shapely

import subgoal
from subgoal.cli import main
from subgoal.runs.run import Run

HEADER = "start_x,start_y,start_heading,goal_x,goal_y,goal_heading\n"
ROOMS = shapely.box(5000.5, 300.5, 5003.5, 303.5), shapely.box(5000.5, 303.6, 5003.5, 306.6)
ALLOWED = shapely.union_all([*ROOMS, shapely.box(5002.5, 303, 5003.4, 304)]) - shapely.box(5000.5, 303.3, 5001.6, 303.8)


def episodes(run, tmp_path, **options):
    subgoal.evaluate(run, trajectories=tmp_path / "out.json", **options)
    return json.loads((tmp_path / "out.json").read_text())["episodes"]


def test_successes_keep_the_rim_off_the_walls_and_the_mask_in_the_maps_own_frame(driven, tmp_path):
    won = [episode for episode in episodes(driven, tmp_path) if episode["success"]]
    assert len(won) >= 16
    for episode in won:
        states, goal = np.array(episode["states"]), episode["goal"]
        path, moves = shapely.LineString(states[:, :2]), np.diff(states[:, 0] + 1j * states[:, 1])
        assert ALLOWED.contains(path)
        assert ALLOWED.boundary.distance(path) > 0.22
        assert abs((moves * np.exp(-1j * states[:-1, 2])).imag).max() < 0.009  # it cannot slide sideways
        assert np.linalg.norm(states[-1, :2] - goal[:2]) <= 0.25
        assert np.cos(states[-1, 2] - goal[2]) >= np.cos(0.25)
        assert abs(moves[-1]) < 0.002


def test_a_start_inside_the_safety_margin_is_planned_out_of_it(driven, capsys):
    assert main(["plan", str(driven), "--start", "5000.725", "301", "0", "--goal", "5001", "306", "--json"]) == 0
    waypoints = np.array(json.loads(capsys.readouterr().out)["waypoints"])
    assert waypoints[[0, -1]] == pytest.approx(np.array([[5000.725, 301], [5001, 306]]), abs=1e-5)
    assert ALLOWED.boundary.distance(shapely.LineString(waypoints[1:])) > 0.26


def test_a_pose_that_overlaps_a_wall_still_gets_a_route_but_one_far_off_gets_zero(driven):
    policy = subgoal.load(driven)
    for x, status in [(5000.68, "moving"), (4990, "no_route")]:
        policy.reset()
        action = policy.act({"observation": [x, 301, 0, 0, 0, *[1.0] * 24], "desired_goal": [5002, 302]})
        assert (policy.status, action.any()) == (status, status == "moving")


@pytest.mark.parametrize("disturbances", [{"pose_error": 0.05}, {"delay": 1}, {"boxes": 1}])
def test_a_hardship_changes_the_episodes(driven, tmp_path, disturbances):
    plain, hard = episodes(driven, tmp_path, episodes=6), episodes(driven, tmp_path, episodes=6, **disturbances)
    assert [episode["start"] for episode in plain] == [episode["start"] for episode in hard]
    assert [episode["states"] for episode in plain] != [episode["states"] for episode in hard]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5002,303.55,0,5002,302,0", r"start \(5002, 303.55, 0\) is inside a wall"),
        ("5002,302,0,5001,303.4,0", "goal .* keep-out area"),
        ("5002,302,0,302,5002,0", "goal .* off the map; with x and y swapped it is free"),
        ("5000.6,302,0,5002,302,0", "start .* touching a wall"),
        ("5002,302,0,5001,307.1,0", "separate regions"),
    ],
)
def test_an_impossible_task_is_reported_with_its_line(driven, tmp_path, row, cause):
    (tmp_path / "tasks.csv").write_text(HEADER + "5002,302,0,5002,305,0\n" + row)
    with pytest.raises(subgoal.InputError, match=f"line 3: .*{cause}"):
        subgoal.evaluate(driven, tasks=tmp_path / "tasks.csv")


def test_a_reused_agent_is_kept_and_drives_on_a_new_map_at_once(driven, hook_map, tmp_path):
    (tmp_path / "old").symlink_to(driven)
    flags = f"--from {tmp_path / 'old'} --map {hook_map} --steps 3200 --cost.kind distance --planner.updates 20"
    flags += " --maze.test-tasks 10 --maze.step-limit 600"
    assert main(["train", "maze-drive", *flags.split(), "--out", str(tmp_path / "new")]) == 0
    (tmp_path / "old").unlink()
    assert subgoal.resume(tmp_path / "new", steps=3300, progress=False)["success_rate"] >= 0.7
    old, new = (Run.open(run).weights().actor.weights for run in (driven, tmp_path / "new"))
    assert all(map(np.array_equal, old, new))


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [("maze-point", {}, "same robot"), ("maze-drive", {"drive": {"sectors": 12}}, "does not fit")],
)
def test_an_agent_that_does_not_fit_is_refused_before_anything_is_written(driven, tmp_path, task, settings, cause):
    with pytest.raises(subgoal.InputError, match=cause):
        subgoal.train(task, from_run=driven, out=tmp_path / "new", **settings)
    assert not (tmp_path / "new").exists()


def test_a_resumed_run_ends_like_an_unbroken_one(office, tmp_path):
    for name, on_metrics in [("whole", None), ("broken", lambda _: True)]:
        subgoal.train(
            "maze-drive",
            method="copilot",
            preset="smoke",
            out=tmp_path / name,
            on_metrics=on_metrics,
            maze={"step_limit": 5},
            **office,
        )
    subgoal.resume(tmp_path / "broken")
    whole, broken = (Run.open(tmp_path / name).weights().actor.weights for name in ("whole", "broken"))
    assert all(map(np.array_equal, whole, broken))
