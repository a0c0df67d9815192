"""Runs each page's shell and Python examples in their order, in an empty folder, with every training at smoke size."""

import re
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from log_files import episodes_of, write_csv, write_npz

import subgoal
from subgoal import cli
from subgoal.commands import train as training
from subgoal.commands.sweep.plan import Job, read_sweep
from subgoal.envs.registry import FAMILIES
from subgoal.runs.configure import configure

ROOT = Path(__file__).parents[1]
PAGES = [page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))) if "```" in page.read_text()]
OWN_SIMULATOR = FAMILIES.keys() - {"ant-maze"}
KEPT = "method", "map", "from_run", "out", "walker"


def at_smoke_size(train, task=None, **settings):
    if "data" in settings:
        kept = {name: settings[name] for name in (*KEPT, "data", "goal_columns", "tolerance") if name in settings}
        return train(task, preset="smoke", **kept, gym={"step_limit": 20})
    short = (
        {"maze": {"step_limit": 15, "size": 15}} if task in OWN_SIMULATOR else {"env_kwargs": {"max_episode_steps": 50}}
    )
    kept = {name: value for name, value in settings.items() if name in KEPT and value is not None}
    kept["walker"] = kept.get("walker", {}) | {"test_tracks": 1, "step_limit": 15} if task == "walker" else {}
    return train(task, preset="smoke", steps=400, evaluations=1, **kept, **{} if task == "walker" else short)


@pytest.fixture
def newcomer(tmp_path, monkeypatch, ros_map):
    """The files that the pages speak of. A sweep file is read whole, and its first run is trained."""

    def first_run(path):
        job = read_sweep(path)[0]
        return [Job(job.name, at_smoke_size(configure, job.config.task))]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "depot-policy")])
    monkeypatch.setattr("subgoal.commands.sweep.command.read_sweep", first_run)
    for module in (subgoal, training):
        monkeypatch.setattr(module, "train", partial(at_smoke_size, module.train))
    monkeypatch.setattr("subgoal.commands.export.writing.LONGEST_EPISODE", 20)
    episodes = [episode | {"actions": episode["actions"] / 30} for episode in episodes_of(count=4)]
    write_npz(episodes, tmp_path).rename("pointmaze-giant-stitch.npz")
    write_csv(episodes, tmp_path).rename("robot.csv")
    shutil.copytree(ROOT / "benchmarks", "benchmarks")
    floor = np.zeros((28, 54))
    floor[-7:-1, 1:-1] = floor[1:-1, -7:-1] = 254  # an L that holds the places on the page
    shutil.copytree(ros_map(floor, resolution=0.5).parent, ".", dirs_exist_ok=True)
    for name in ("my_map", "depot", "yard"):
        shutil.copy("map.yaml", f"{name}.yaml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, newcomer, capsys):
    names, blocks = {}, re.findall(r"^( *)```(\w+)\n(.*?)```", page.read_text(), re.MULTILINE | re.DOTALL)
    for indent, language, text in blocks:
        text = re.sub(f"(?m)^{indent}", "", text)
        if language == "python":
            exec(text, names)
        elif language == "toml":
            Path("sweep.toml").write_text(text)
            assert read_sweep(Path("sweep.toml"))
        elif language == "sh":
            for program, *words in (shlex.split(line, comments=True) for line in text.splitlines()):
                assert program in ("subgoal", "make", "pip")
                assert program != "subgoal" or cli.main(words) == 0, capsys.readouterr().err
    assert {language for _, language, _ in blocks} <= {"python", "toml", "sh", "csv", "text"}
