"""Runs as each released format stored them. They are never made anew: every later version must open these."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import toys
from safetensors.numpy import load_file, save_file

import subgoal
from subgoal.core.networks import MLP

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "format-1/expected.json").read_text())
OWN_CODE = {"gym": toys.Field, "gym-hrl": toys.Field, "object": toys.Puck}
OF_FORMAT_2 = {"discrete": toys.Buttons, "gcbc": toys.Field} | dict.fromkeys(
    ["places", "landmarks", "logs"], toys.Screen
)
STEPLESS = "maze-sgt-pg", "maze-rrt-star"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_of_format_1_acts_and_scores_as_it_did_and_trains_on(name, tmp_path):
    run = shutil.copytree(HERE / "format-1" / name, tmp_path / name)
    then = EXPECTED[name]
    scored = json.loads((run / "results.json").read_text())

    policy = subgoal.load(run)
    assert policy.act(then["observation"]) == pytest.approx(then["action"], abs=1e-3)
    assert policy.plan(then["start"], then["goal"]).cost == pytest.approx(then["cost"] or math.inf, rel=1e-3)
    assert subgoal.evaluate(run, env=OWN_CODE.get(name))["success_rate"] == scored["success_rate"]

    steps = None if name in STEPLESS else 300
    assert subgoal.resume(run, steps=steps, env=OWN_CODE.get(name))["env_steps"] == (steps or 0)


@pytest.mark.parametrize("name", sorted(path.name for path in (HERE / "format-2").iterdir()))
def test_a_run_of_format_2_scores_as_it_did_in_every_mode_and_exports_and_trains_on(name, tmp_path, monkeypatch):
    monkeypatch.setattr("subgoal.commands.export.writing.LONGEST_EPISODE", 30)
    run = shutil.copytree(HERE / "format-2" / name, tmp_path / name)
    then, scored = (json.loads((run / file).read_text()) for file in ("expected.json", "results.json"))
    env = OF_FORMAT_2.get(name)

    success = {mode: subgoal.evaluate(run, planner=mode, env=env)["success_rate"] for mode in then["success"]}
    assert success == pytest.approx(then["success"], abs=0.051)
    if name != "gcbc":  # it has no route to show
        assert subgoal.load(run).plan(**scored["example"]).status == then["plan"]
        assert subgoal.export(run, tmp_path / "export", env=env)["largest_difference"] < 1e-4

    steps = None if name in ("gcbc", "logs-alone") else scored["env_steps"] + 400
    resumed = subgoal.resume(run, steps=steps, env=env, progress=False)
    assert resumed["env_steps"] >= (steps or 0)
    assert name == "logs-alone" or resumed["success_rate"] >= then["success"]["full"] / 3  # a few steps may unsettle it


def test_a_stored_network_over_landmarks_keeps_its_distances():
    stored = load_file(HERE / "format-2/maze/checkpoint.safetensors")
    layers = (tuple(stored[f"weights.planner.net.{part}.{layer}"] for layer in range(3)) for part in MLP._fields)
    planner = subgoal.load(HERE / "format-2/maze", planner="policy").planner
    then = MLP(*layers)(planner.world.space.waves(planner.landmarks))
    distances = 10 * np.linalg.norm((then - then[0]).reshape(len(then), 4, 16), axis=-1).sum(1)
    assert planner.estimates.outward(0)[1:] == pytest.approx(distances[1:], abs=0.1)


def test_an_agent_of_format_1_keeps_its_kind_of_route_on_a_new_map(tmp_path):
    subgoal.train("maze-point", from_run=HERE / "format-1/maze", out=tmp_path / "new", steps=1600)
    assert json.loads((tmp_path / "new/config.json").read_text())["planner"]["room"] is None


@pytest.mark.parametrize("file", ["config.json", "checkpoint.safetensors"])
def test_a_newer_format_is_refused_by_name(file, tmp_path):
    path = shutil.copytree(HERE / "format-1/maze", tmp_path / "run") / file
    if file == "config.json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99, "new_setting": 1}))
    else:
        save_file(load_file(path), path, {"format": "99"})
    with pytest.raises(subgoal.InputError, match=f"{file} has format version 99"):
        subgoal.load(path.parent)
