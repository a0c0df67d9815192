import json
import shutil
import signal

import numpy as np
import pytest
from kills import stored
from PIL import Image
from safetensors.numpy import load_file

import subgoal
from subgoal import InputError
from subgoal.runs.folder import RunFolder

TINY_PAPER = {
    "preset": "paper",
    "steps": 900,
    "round_steps": 150,
    "evaluations": 1,
    "maze": {"test_tasks": 2, "train_tasks": 8, "step_limit": 30},
    "subtask": {"patience": 10},
    "agent": {"width": 8, "batch": 8},
    "cost": {"width": 8, "updates": 5, "first_pairs": 100},
    "planner": {"width": 8, "depth": 2, "updates": 3},
    "curriculum": {"robots": 3, "episodes": 2},
}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_then_a_move_then_resume_equals_an_unbroken_run(smoke, tmp_path, stop):
    arguments, unbroken = smoke
    arguments = arguments | {"map": shutil.copy(arguments["map"], tmp_path / "map.txt")}

    def press(metrics):
        if metrics["rounds"] == 3:
            signal.raise_signal(stop)

    with pytest.raises(KeyboardInterrupt):
        subgoal.train(**arguments, out=tmp_path / "first", on_metrics=press)
    (tmp_path / "map.txt").unlink()
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert subgoal.evaluate(moved)["env_steps"] == 1200
    with (moved / "metrics.csv").open("a") as log:
        log.write("4,16")  # as a killed process would leave it
    subgoal.resume(moved)
    assert stored(moved) == stored(unbroken)


def test_the_paper_preset_stopped_and_resumed_equals_an_unbroken_run(tmp_path, hook_map):
    subgoal.train("maze-snake", map=hook_map, out=tmp_path / "unbroken", **TINY_PAPER)
    arguments = {"out": tmp_path / "broken", "on_metrics": lambda metrics: metrics["rounds"] == 3}
    assert subgoal.train("maze-snake", map=hook_map, **arguments, **TINY_PAPER)["env_steps"] < 900
    halfway = load_file(tmp_path / "broken/checkpoint.safetensors")
    assert subgoal.resume(tmp_path / "broken")["env_steps"] == 900
    arrays, rows, trees = stored(tmp_path / "broken")
    assert (arrays, rows, trees) == stored(tmp_path / "unbroken")
    assert [row["alpha"] for row in rows if row["alpha"]][:3] == ["0.9", "0.1", "0.9"]
    for name in ("weights.actor.weights.0", "weights.cost.net.weights.0", "weights.planner.weights.0"):
        assert halfway[name].tobytes() != arrays[name]


def test_a_body_trains_on_position_goals(tmp_path, hook_map):
    results = subgoal.train(
        "maze-rigid", preset="smoke", map=hook_map, maze={"goal": "position", "step_limit": 30}, out=tmp_path
    )
    plan = subgoal.load(tmp_path).plan([1, 0.5, 0], [3, 2.5])
    assert len(results["example"]["goal"]) == 2
    assert plan.status == "ok"
    assert plan.waypoints[-1, :2].tolist() == [3, 2.5]


def test_the_curve_ends_with_the_final_test(trained):
    folder = RunFolder(trained)
    results = folder.results()
    first, last = (row for row in folder.metrics(results["rounds"]) if "success_rate" in row)
    assert (first["test_tasks"], last["test_tasks"]) == (32, 40)
    assert last["success_rate"] == results["success_rate"]
    again = subgoal.evaluate(trained)
    assert (again["outcomes"], again["mean_steps"]) == (results["outcomes"], results["mean_steps"])


def test_resume_takes_a_new_total(copy):
    with pytest.raises(InputError, match="already taken 1,600"):
        subgoal.resume(copy, steps=100)
    assert subgoal.resume(copy, steps=1650)["env_steps"] == 1650
    assert RunFolder(copy).config().steps == 1650


def test_a_run_is_never_overwritten_or_trained_twice_at_once(smoke, copy):
    with pytest.raises(InputError, match="already exists"):
        subgoal.train(**smoke[0], out=copy)
    with RunFolder(copy).locked(), pytest.raises(InputError, match="another process"):
        subgoal.resume(copy, steps=2000)
    with pytest.raises(InputError, match="would overwrite"):
        subgoal.evaluate(copy, trajectories=copy / "config.json")
    assert stored(copy) == stored(smoke[1])
    assert RunFolder(copy).config() == RunFolder(smoke[1]).config()


def test_runs_without_a_name_take_the_next_free_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/maze-point").mkdir(parents=True)
    assert RunFolder.unused(None, "maze-point").path.as_posix() == "runs/maze-point-2"


def test_a_run_folder_holds_its_records_and_pictures(smoke):
    run = smoke[1]
    assert json.loads((run / "versions.json").read_text())["numpy"] == np.__version__
    assert b"success_rate" in next((run / "tensorboard").iterdir()).read_bytes()
    for name in ("curve.png", "paths.png", "tree.png", "episode.gif"):
        with Image.open(run / "pictures" / name) as image:
            assert np.array(image.convert("L")).std() > 10
            assert (image.n_frames > 1) == name.endswith("gif")


@pytest.mark.parametrize("more", [[], ["results.json"]])
def test_a_run_whose_checkpoints_are_gone_is_not_trained_over(copy, more):
    for path in (*copy.glob("*.safetensors"), *(copy / name for name in more)):
        if path.name != "map.safetensors":
            path.unlink()
    before = {path: path.read_bytes() for path in copy.glob("*.[jc]s*")}
    with pytest.raises(InputError, match=r"checkpoint.safetensors is gone"):
        subgoal.resume(copy)
    assert before == {path: path.read_bytes() for path in copy.glob("*.[jc]s*")}


def test_what_was_decided_from_the_map_is_stored_and_can_be_overridden(smoke, maze_of):
    decided = json.loads((smoke[1] / "resolved.json").read_text())["decided"]
    assert decided == {"maze.landmarks": "even", "maze.route_allowance": 0}
    sights = [
        maze_of(text=text, **given).world.sight for text in ("...", "." * 300) for given in ({}, {"landmarks": "even"})
    ]
    assert (sights, maze_of(landmarks="sparse").world.sight) == ([0, 0, 104, 0], 104)
