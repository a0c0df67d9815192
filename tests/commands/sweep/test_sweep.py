import json
import os
import shutil
import signal
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import subgoal
from subgoal.cli import main
from subgoal.commands.sweep.plan import read_sweep, what_changed
from subgoal.core.trees import flatten
from subgoal.runs.configure import configure
from subgoal.runs.folder import RunFolder
from subgoal.runs.run import Run

SWEEP = """
tasks = ["maze-point"]
settings = { preset = "smoke", map = "map.yaml", maze.step_limit = 30, planner.updates = 0 }
[[group]]
settings.cost = "held:Held"
[[group]]
name = "broken"
settings.cost = "held:Missing"
"""
# In its second lesson it says which process is its worker, and then waits for as long as the gate is there.
HELD = """
import os, pathlib, time
import numpy as np

class Held:
    def __init__(self, world): self.space = world.space
    def init(self, rng): return {{"lessons": np.array(0)}}
    def cost(self, state, start, end): return self.space.distance(start, end)
    def learn(self, state, attempts, rng):
        gate = pathlib.Path({gate!r})
        while state["lessons"] == 1 and gate.exists():
            gate.with_suffix(".pid").write_text(str(os.getppid()))
            time.sleep(0.1)
        return {{"lessons": state["lessons"] + 1}}
"""


@pytest.fixture(scope="module")
def local(ros_map, shared):
    """A sweep file, and the outcome of running it here."""

    def run(folder):
        shutil.copytree(ros_map(np.full((30, 40), 254), "images/map.pgm").parent, folder)
        (folder / "sweep.toml").write_text(SWEEP)
        (folder / "held.py").write_text(HELD.format(gate=str(folder / "gate")))
        (folder / "outcome.json").write_text(json.dumps(subgoal.sweep(folder / "sweep.toml", out=folder / "local")))

    folder = shared("sweep", run)
    return folder / "sweep.toml", json.loads((folder / "outcome.json").read_text())["runs"]


def same_run(file, one, other, monkeypatch):
    monkeypatch.syspath_prepend(file.parent)
    runs = [Run.open(path, parts=["held:Held"]) for path in (one, other)]
    arrays = [flatten(weights=run.weights()).values() for run in runs]
    return all(map(np.array_equal, *arrays)) and len({str(run.folder.results()["path_lengths"]) for run in runs}) == 1


def test_one_failure_spoils_no_other_and_what_is_finished_is_skipped(local, capsys):
    file, (good, bad) = local
    assert (good["status"], bad["status"]) == ("done", "failed")
    assert "cannot make held:Missing" in bad["error"]
    assert main(["sweep", str(file), "--out", str(file.parent / "local"), "--json"]) == 1
    assert [run["status"] for run in json.loads(capsys.readouterr().out)["runs"]] == ["skipped", "failed"]


def test_a_run_with_other_settings_is_left_alone(local, smoke, tmp_path):
    for job in read_sweep(local[0]):
        shutil.copytree(smoke[1], tmp_path / job.name)
    assert all("other settings" in run["error"] for run in subgoal.sweep(local[0], out=tmp_path)["runs"])


@pytest.fixture
def cluster(monkeypatch):
    """Two nodes on the loopback address. Ray's API server would probe for a cloud, so it is not started."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    from ray.cluster_utils import Cluster

    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    nodes = Cluster()
    for _ in range(2):
        nodes.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=10**8)
    yield nodes.address
    nodes.shutdown()


def test_ray_gives_the_same_results_though_a_worker_is_killed(local, cluster, tmp_path, monkeypatch):
    file, (good, _) = local
    gate, outcomes = file.parent / "gate", []
    gate.touch()
    monkeypatch.setattr("subgoal.commands.sweep.cluster.SECONDS_BETWEEN_SNAPSHOTS", 0.5)
    sweep = threading.Thread(target=lambda: outcomes.extend(subgoal.sweep(file, out=tmp_path, ray=cluster)["runs"]))
    sweep.start()
    worker = ""
    while sweep.is_alive() and not (worker and list(tmp_path.glob("*/checkpoint.safetensors"))):
        time.sleep(0.1)
        worker = "".join(path.read_text() for path in file.parent.glob("gate.pid"))
    os.kill(int(worker), signal.SIGKILL)
    gate.unlink()
    sweep.join()
    assert [run["status"] for run in outcomes] == ["done", "failed"]
    assert same_run(file, good["run"], outcomes[0]["run"], monkeypatch)


def test_a_run_whose_map_has_been_edited_is_not_skipped(local, tmp_path):
    folder = shutil.copytree(local[0].parent, tmp_path / "copy")
    job = read_sweep(folder / "sweep.toml")[0]
    assert what_changed(RunFolder(folder / "local" / job.name), job.config) is None
    Image.fromarray(np.uint8(np.pad(np.full((28, 38), 254), 1))).save(folder / "images/map.pgm")
    (folder / "sweep.toml").write_text(SWEEP.rpartition("[[group]]")[0])
    (run,) = subgoal.sweep(folder / "sweep.toml", out=folder / "local")["runs"]
    assert (run["status"], "another map" in run["error"]) == ("failed", True)


def test_an_address_for_ray_client_is_refused(local, tmp_path):
    with pytest.raises(subgoal.InputError, match="Ray Client"):
        subgoal.sweep(local[0], out=tmp_path, ray="ray://127.0.0.1:1")


def test_a_run_that_is_killed_for_memory_is_tried_again(tmp_path, monkeypatch):
    """First by Ray's own monitor, and then by the system."""
    from subgoal.commands.sweep import cluster

    fates = [cluster.ray.exceptions.OutOfMemoryError(""), cluster.News({}, b"", "killed", True), cluster.News({}, b"")]

    def get(_):
        if isinstance(fate := fates.pop(0), Exception):
            raise fate
        return fate

    monkeypatch.setattr(cluster, "_work", SimpleNamespace(remote=lambda *_: [None]))
    monkeypatch.setattr(cluster.ray, "get", get)
    assert (cluster.train(configure("maze-point"), tmp_path / "run", [], tmp_path / "log"), fates) == (None, [])
