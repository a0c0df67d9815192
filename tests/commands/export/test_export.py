import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import subgoal
from subgoal.commands.export import writing
from subgoal.commands.export.package import copy_package
from subgoal.core import search
from subgoal.runtime import search as own_search

HUMBLE = Path(__file__).parents[3] / ".venv/humble/bin/python"
"""Python 3.10 with NumPy 1 and onnxruntime. `make test` makes it if the machine has that Python."""
ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["subgoal", "jax", "scipy", "gymnasium", "pydantic", "onnx", "yaml", "PIL"]))
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""
SMALL = {"maze": {"step_limit": 30, "test_tasks": 2}}
QUICK_PAPER = {
    "steps": 100,
    "cost": {"updates": 1, "first_pairs": 100},
    "agent": {"width": 16},
    "planner": {"depth": 2, "updates": 3},
}


def replays(folder):
    pythons = [sys.executable, *[HUMBLE] * HUMBLE.exists()]
    return all(subprocess.run([python, "-I", "-c", ALONE, folder / "runner.py"]).returncode == 0 for python in pythons)


@pytest.mark.parametrize("kind", ["exported", "navigator"])
def test_the_runner_replays_a_drive_with_numpy_and_onnxruntime_alone(kind, request):
    exported = request.getfixturevalue(kind)
    assert replays(exported)
    manifest = json.loads((exported / "manifest.json").read_text())
    assert (manifest["period"], manifest["limits"]["speed"], manifest["frame"]["y_axis"]) == (0.2, 0.26, "up")
    assert manifest["config"]["map"] is None


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("maze-snake", {"preset": "smoke", "steps": 400, "maze": SMALL["maze"] | {"size": 5, "goal": "position"}}),
        ("maze-point", {"preset": "paper", **QUICK_PAPER, **SMALL}),
        ("ant-maze", {"preset": "smoke", "env_kwargs": {"max_episode_steps": 40}}),
        (toys.Field, {"preset": "smoke"}),
    ],
)
def test_every_kind_of_run_exports(tmp_path, task, settings, monkeypatch):
    subgoal.train(task, out=tmp_path / "run", progress=False, **settings)
    result = subgoal.export(tmp_path / "run", tmp_path / "out", env=task if callable(task) else None)
    assert result["steps_compared"] > 10
    assert replays(tmp_path / "out")


def test_the_model_takes_a_batch_of_raw_observations(trained, tmp_path):
    subgoal.export(trained, tmp_path / "out")
    observed = np.array([[x, 0.5, *[0.6] * 16] for x in (1.5, 3.5)])
    session, policy = onnxruntime.InferenceSession(tmp_path / "out/policy.onnx"), subgoal.load(trained, planner="none")
    (actions,) = session.run(["action"], {"observation": observed, "waypoint": np.array([[2.5, 0.5]] * 2)})
    assert actions[0] == pytest.approx(policy.act({"observation": observed[0], "desired_goal": [2.5, 0.5]}), abs=1e-5)
    assert actions[0, 0] > 0 > actions[1, 0]


def test_a_dirty_scan_drives_the_robot_to_its_goal_and_then_commands_zero(navigator, office):
    runner, rng = runpy.run_path(str(navigator / "runner.py"))["Runner"](), np.random.default_rng(0)
    env, goal = gymnasium.make("subgoal/MazeDrive-v0", **office), [5002, 305.5, 1.0]
    observed, done = env.reset(seed=0, options={"start": [5002, 301.5, 0], "goal": goal})[0]["observation"], False
    while runner.status == "moving" and not done:
        scan = np.roll(np.repeat(np.where(observed[5:] < 3.5, observed[5:], np.inf), 15), -7)
        scan[rng.integers(360, size=80)] = rng.choice([0, np.nan], 80)
        command = runner.drive(observed[:3], observed[3:5], scan, goal, angle_min=0, angle_increment=np.pi / 180)
        observation, _, _, done, info = env.step(np.array(command))
        observed = observation["observation"]
    assert (runner.status, command, info["is_success"]) == ("arrived", (0, 0), True)
    assert runner.drive(observed[:3], [0, 0], scan, [5001, 307.1], angle_min=0, angle_increment=0.1) == (0, 0)
    assert runner.status == "no_route"
    with pytest.raises(ValueError, match="finite"):
        runner.drive([np.nan, 0, 0], [0, 0], scan, goal, angle_min=0, angle_increment=0.1)


def test_an_export_that_differs_from_the_policy_fails_and_leaves_nothing(trained, tmp_path, monkeypatch):
    trace = writing.trace
    monkeypatch.setattr(writing, "trace", lambda act, *rest: trace(lambda *inputs: act(*inputs) * 0.999, *rest))
    with pytest.raises(subgoal.RunError, match="differ from the policy's"):
        subgoal.export(trained, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_export_replaces_nothing(trained, exported):
    with pytest.raises(subgoal.InputError, match="already exists"):
        subgoal.export(trained, exported)


def test_an_export_is_a_copy_of_modules_that_suit_an_old_python(tmp_path):
    adapters = [f"subgoal.envs.{name}" for name in ("maze.adapter", "drive.adapter", "gym.adapter", "ant.walls")]
    copy_package(tmp_path, *(f"subgoal.runtime.{name}" for name in ("runner", "following", "navigating")), *adapters)
    copied = tmp_path / "subgoal_runtime/policy/policy.py"
    assert copied.read_bytes() == (Path(subgoal.__file__).parent / "policy/policy.py").read_bytes()
    check = "ruff check --isolated --no-cache --target-version py310 --select F821 --ignore-noqa ."
    assert subprocess.run([sys.executable, "-m", *check.split()], cwd=tmp_path).returncode == 0


def test_one_program_may_use_two_exports_and_only_the_navigator_drives(exported, navigator):
    follower, driver = (runpy.run_path(str(folder / "runner.py"))["Runner"] for folder in (exported, navigator))
    assert (
        driver().plan([5002, 301.5], [5002, 305.5]).status
        == follower().plan([5002, 301.5], [5002, 305.5]).status
        == "ok"
    )
    with pytest.raises(ValueError, match="only the navigator drives"):
        follower().drive([5002, 301.5, 0], [0, 0], [1] * 9, [5002, 305.5], angle_min=0, angle_increment=0.7)
    with pytest.raises(ValueError, match="that came with it"):
        follower(navigator)


@given(st.integers(0, 10**6))
def test_numpys_search_is_scipys(seed):
    rng = np.random.default_rng(seed)
    firsts = np.append(0, np.cumsum(rng.integers(4, size=30)))
    graph = rng.random(firsts[-1]), rng.integers(30, size=firsts[-1]), firsts
    assert (own_search.least_costs([0, 1], *graph) == search.least_costs([0, 1], *graph)).all()
    points = rng.random((12, 3))
    own, theirs = (kind.KDTree(points[2:], boxsize=np.array([0, 0, 1.0])) for kind in (own_search, search))
    assert (own.query(points[:2], 11, 0.6)[1] == theirs.query(points[:2], 11, distance_upper_bound=0.6)[1]).all()
    assert set(own.query_ball_point(points[0], 0.5)) == set(theirs.query_ball_point(points[0], 0.5))


def test_an_environments_arguments_are_handed_on_only_if_asked(tmp_path):
    run = shutil.copytree(Path(__file__).parents[2] / "stored/format-1/gym", tmp_path / "run")
    config = json.loads((run / "config.json").read_text()) | {"env_kwargs": '{"fault": "hunter2"}', "name": "hunter2"}
    (run / "config.json").write_text(json.dumps(config))
    for asked in (False, True):
        subgoal.export(run, tmp_path / str(asked), env=toys.Field, with_arguments=asked)
        assert any(b"hunter2" in path.read_bytes() for path in (tmp_path / str(asked)).rglob("*.*")) == asked
