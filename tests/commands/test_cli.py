import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import toys

from subgoal.cli import main
from subgoal.commands.train import Train


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").symlink_to(trained)

    def run(command):
        code = main(shlex.split(command))
        return code, *capsys.readouterr()

    return run


def test_the_summarys_next_steps_work_as_printed(run, hook_map):
    code, out, err = run(f"train maze-point --preset smoke --map {hook_map} --maze.step-limit 20 --out 'my run; [b]'")
    steps = [line.removeprefix("  subgoal ") for line in out.splitlines() if line.startswith("  subgoal ")]
    assert (code, len(steps)) == (0, 4)
    assert "on 4 tasks" in err
    assert "Landmarks: even  (--maze.landmarks)" in err
    assert "Success on 4 unseen tasks" in out
    assert [run(step)[0] for step in steps] == [0, 0, 0, 0]


def test_eval_writes_json_and_trajectories_in_the_order_of_the_tasks(run, tmp_path):
    (tmp_path / "tasks.csv").write_text("start_x,start_y,goal_x,goal_y\n0.5,0.5,2.5,4.5\n1.5,0.5,1.5,0.5\n")
    code, out, _ = run("eval run --tasks tasks.csv --trajectories out.json --json")
    results, (far, trivial) = json.loads(out), json.loads((tmp_path / "out.json").read_text())["episodes"]
    assert (code, results["success_rate"], results["episodes"], results["env_steps"]) == (0, 1, 2, 16_000)
    assert min(results["collision_checks"], results["train_seconds"]) > 0
    assert far["states"][0] == far["start"] == [0.5, 0.5]
    assert np.linalg.norm(np.subtract(far["states"][-1], far["goal"])) <= 0.375
    assert abs(np.diff(far["states"], axis=0)).max() <= 0.11251
    assert (trivial["success"], trivial["states"]) == (True, [[1.5, 0.5]])


def test_plan_prints_one_json_object_even_without_a_route(run):
    code, out, _ = run("plan run --start 0.3 0.7 --goal 2.5 4.5 --json")
    plan = json.loads(out)
    assert (code, plan["status"], plan["waypoints"][0], plan["waypoints"][-1]) == (0, "ok", [0.3, 0.7], [2.5, 4.5])
    code, out, _ = run("plan run --start 0.5 0.5 --goal 5.5 4.5 --json")
    assert code == 1
    assert json.loads(out).items() > {"status": "no_route", "waypoints": [], "cost": None, "ok": False}.items()


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("plan run --start 0.5 1.5 --goal 0.5 0.5", 2, "the start (0.5, 1.5) is inside a wall"),
        ("plan run --start 0.5 0.5 --goal -3 0.5", 2, "the goal (-3, 0.5) is off the 7×5 map"),
        ("plan run --start 0.5 0.5 --goal 5.5 4.5", 1, "no route"),
        ("plan run --start 0.5 0.5 --goal 0.5 2.5 --planner none", 1, "crosses a wall"),
        ("plan run --start 0.5 nan --goal 0.5 0.5", 2, "must be finite"),
        ("plan run --start 0.5 --goal 0.5 0.5", 2, "must be x y"),
        ("plan run --start 0.5 0.5", 2, "--goal"),
        ("eval nowhere", 2, "not a run folder"),
        ("eval run --episodes 0", 2, "episodes cannot be 0"),
        ("eval run --tasks missing.csv", 2, "cannot read missing.csv"),
        ("eval run --trajectories missing/out.json", 2, "its folder does not exist"),
        ("train maze-blob", 2, "unknown task"),
        ("train maze-point --steps -5", 2, "steps cannot be -5"),
        ("train maze-point --steps many", 2, "--steps: 'many' is no int"),
        ("train maze-point --agent.discount 2", 2, "agent.discount cannot be 2"),
        ("train maze-point --preset paper --planner.clip 7", 2, "planner.clip cannot be 7"),
        ("train maze-point --bogus", 2, "--bogus"),
        ("train maze-point --map ragged.txt", 2, "ragged"),
        ("train maze-point --map empty.txt", 2, "is empty"),
        ("train maze-snake --maze.size 101", 2, "the limit for maze-snake"),
        ("train maze-snake --maze.step 0.02", 2, "raise planner.spacing"),
        ("train maze-point --gym.tolerance 1", 2, "does not apply to maze-point"),
        ("train maze-point --cost.kind nope", 2, "cost.kind cannot be 'nope'; choose from"),
        ("eval run --delay 1", 2, "are for maze-drive"),
        ("fly", 2, "unknown command"),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(run, tmp_path, command, code, cause):
    (tmp_path / "ragged.txt").write_text("...\n..\n")
    (tmp_path / "empty.txt").touch()
    returned, out, err = run(command)
    assert (returned, out, err.count("\n")) == (code, "", 1)
    assert cause in err
    assert not (tmp_path / "runs").exists()
    refusal = json.loads(run(f"{command} --json")[1])
    assert (refusal["ok"], cause in refusal["error"]) == (False, True)


def test_help_and_a_bad_flag_import_no_jax():
    script = """
import contextlib, sys
from subgoal.cli import main
with contextlib.suppress(SystemExit):
    main(["train", "walker", "--help"])
codes = [main(line.split()) for line in ("--help", "train maze-point --bogus", "train walker --steps 0")]
print(codes, "jax" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[0, 2, 2] False\n")


@pytest.mark.parametrize(
    "flags", ["--agent.no-clip-values", "--agent.no_clip_values --json", "--seed=3 --subtask.persist"]
)
def test_a_tasks_defaults_do_not_depend_on_where_it_stands(flags):
    first, last = (Train.parse("train", words.split()) for words in (f"maze-drive {flags}", f"{flags} maze-drive"))
    assert first == last
    assert last.agent.view == "facing"


def test_only_the_json_reaches_standard_output_even_in_an_ascii_locale(tmp_path):
    (tmp_path / "loud.py").write_text("""
import atexit, ctypes, os, sys, toys
def make():
    print("Python"), os.write(1, b"descriptor"), ctypes.CDLL(None).puts(b"C"), print("kept", file=sys.__stdout__)
    atexit.register(print, "at exit")
    return toys.Field()
""")
    shutil.copy(toys.__file__, tmp_path)
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "subgoal", "check", "loud:make", "--gym.instances=1"]
    as_json, as_text = (subprocess.check_output([*command, *more], cwd=tmp_path, env=env) for more in (["--json"], []))
    assert json.loads(as_json)["ok"]
    assert "Arrival: ±0.3" in as_text.decode()


def flags_in_help(capsys, *words):
    with pytest.raises(SystemExit):
        main(["train", *words])
    return set(re.findall(r"^│ --([\w.-]+)", capsys.readouterr().out, re.MULTILINE))


@pytest.mark.parametrize(
    ("task", "own", "foreign"),
    [
        ("maze-point", "map", "maze.body-length"),
        ("maze-drive", "drive.speed", "agent.width"),
        ("PointMaze_Large-v3", "tolerance", "map"),
        ("walker", "walker.body", "data"),
    ],
)
def test_help_shows_a_tasks_own_flags(task, own, foreign, capsys):
    usual, every = (flags_in_help(capsys, task, flag) for flag in ("--help", "--help-all"))
    assert {own, "steps"} <= usual < every
    assert (len(usual) <= 28, foreign in every) == (True, False)


def test_a_flag_that_was_renamed_is_refused_with_its_new_name(capsys):
    assert main(["train", "maze-point", "--curriculum.lesson-every", "2"]) == 2
    assert "now called curriculum.update_every" in capsys.readouterr().err
