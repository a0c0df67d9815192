"""Kills, a full disk, damage and NaN. benchmarks/kills.py and benchmarks/fuzz.py run the long versions."""

import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import fuzz
import kills
import numpy as np
import pytest
from kills import stored
from safetensors.numpy import load_file, save_file

import subgoal
from subgoal import InputError, RunError


@contextmanager
def room_for(size):
    """Files cannot grow past this, as on a disk that is nearly full."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_run_survives_real_kills(capsys):
    kills.main(kills=2, rounds=4)
    assert "all ended like the unbroken one" in capsys.readouterr().out


def test_a_crash_before_any_rename_loses_nothing(smoke, tmp_path, monkeypatch):
    """Each copy is the folder as a kill at that moment would have left it."""
    crashes, replace = {}, Path.replace

    def copy_first(source, target):
        if (moment := (target.name, (tmp_path / "run/previous.safetensors").exists())) not in crashes:
            crashes[moment] = shutil.copytree(tmp_path / "run", tmp_path / str(len(crashes)))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_first)
        subgoal.train(**smoke[0], out=tmp_path / "run")
    subgoal.train(**smoke[0], out=crashes["config.json", False])
    between = "checkpoint.safetensors", True
    assert not (crashes[between] / between[0]).exists()
    for moment in (("checkpoint.safetensors", False), between, ("results.json", True)):
        subgoal.resume(crashes[moment])
    for moment in (("config.json", False), ("checkpoint.safetensors", False), between, ("results.json", True)):
        assert stored(crashes[moment]) == stored(smoke[1])
        assert not list(crashes[moment].rglob("*.partial"))


@pytest.mark.parametrize(("size", "file"), [(100_000, "checkpoint.safetensors"), (100, "resolved.json")])
def test_a_full_disk_is_named_and_spares_the_checkpoint(copy, size, file):
    with room_for(size), pytest.raises(RunError, match=f"cannot write .*{file}: File too large"):
        subgoal.resume(copy, steps=2000, progress=False)
    assert subgoal.evaluate(copy)["env_steps"] == 1600
    assert subgoal.resume(copy, steps=2000)["env_steps"] == 2000


@pytest.mark.parametrize("damage", [lambda whole: whole[:-100], lambda whole: whole[:-400_000] + bytes(400_000)])
def test_a_damaged_checkpoint_is_named_and_the_one_before_serves(smoke, copy, damage, capsys):
    path = copy / "checkpoint.safetensors"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"checkpoint.safetensors is damaged.*'subgoal resume' goes on"):
        subgoal.load(copy)
    subgoal.resume(copy)
    assert "goes on from previous.safetensors" in capsys.readouterr().err
    assert stored(copy) == stored(smoke[1])


@pytest.mark.parametrize("network", ["agent.networks.critics.model.0", "agent.networks.actor.model", "cost.net.model"])
def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(copy, network):
    path = copy / "checkpoint.safetensors"
    arrays = load_file(path)
    arrays[f"state.{network}.biases.2"][:] = np.nan
    save_file(arrays, path, {"format": "1"})
    with pytest.raises(RunError, match="is not finite in the round after step 1,600"):
        subgoal.resume(copy, steps=2000)
    assert subgoal.evaluate(copy)["env_steps"] == 1600


def test_every_reader_gives_a_result_or_a_clear_error():
    done = subprocess.run([sys.executable, fuzz.__file__, "--inputs", "60"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("refused")) == (0, 23), done.stdout + done.stderr
