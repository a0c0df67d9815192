"""Runs as each released format stored them. They are never made anew: every later version must open these."""

import json
import shutil
from pathlib import Path

import pytest
import toys
from safetensors.numpy import load_file, save_file

import subgoal

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "format-1/expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_of_format_1_acts_as_it_did_and_trains_on(name, tmp_path, no_pictures):
    run, then = shutil.copytree(HERE / "format-1" / name, tmp_path / name), EXPECTED[name]
    policy = subgoal.load(run)
    assert policy.act(then["observation"]) == pytest.approx(then["action"], abs=1e-3)
    assert policy.plan(then["start"], then["goal"]).cost == pytest.approx(then["cost"], rel=1e-3)
    assert subgoal.resume(run, steps=300, env=toys.Field if name == "gym" else None)["env_steps"] == 300


@pytest.mark.parametrize("file", ["config.json", "checkpoint.safetensors"])
def test_a_newer_format_is_refused_by_name(file, tmp_path):
    path = shutil.copytree(HERE / "format-1/maze", tmp_path / "run") / file
    if file == "config.json":
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2, "new_setting": 1}))
    else:
        save_file(load_file(path), path, {"format": "2"})
    with pytest.raises(subgoal.InputError, match=f"{file} has format version 2"):
        subgoal.load(path.parent)
