import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import toys
from rliable import metrics

import subgoal
from subgoal.cli import main
from subgoal.commands.report.compare import depth_ablations, grouped, interval
from subgoal.commands.report.curves import read_curves
from subgoal.commands.report.records import Record, find_runs, read_run
from subgoal.config.presets import PRESETS
from subgoal.envs.registry import FAMILIES
from subgoal.runs.configure import configure
from subgoal.runs.folder import RunFolder

HEADER = "method,task,seed,env_steps,success_rate\n"


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def report(smoke, tmp_path_factory):
    """Of two seeds of ours, RRT*, a run on other test tasks, an unfinished one, a damaged one and another library's."""
    root = tmp_path_factory.mktemp("report")
    subgoal.train(**smoke[0], method="rrt-star", out=root / "runs/rrt")
    edit(root / "runs/rrt/results.json", success_rate=1.0, path_lengths=[10, 10, 20, None], checks_per_task=500)
    changes = {"<script>": {}, "=1+1": {"seed": 1}, "other": {"name": "@<img src=x>$\\x$", "maze_seed": 5}}
    for name, change in (changes | {"early": {"steps": 9000}, "damaged": {"agent": 3}}).items():
        shutil.copytree(smoke[1], root / "runs" / name)
        edit(root / "runs" / name / "config.json", **change)
        success = 0.25 + 0.5 * change.get("seed", 0)
        edit(
            root / "runs" / name / "results.json",
            success_rate=success,
            path_lengths=[None, 15, 21, 9],
            checks_per_task=50,
        )
    (root / "sb3.csv").write_text(HEADER + "-SB3,Other-v0,1,100,0.1\n-SB3,Other-v0,1,200,0.95\n")
    return root / "out", subgoal.report(root / "runs", root / "out", curves=[root / "sb3.csv"])


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_figures_are_those_worked_by_hand(report):
    summary = {row["method"]: row for row in rows(report[0] / "summary.csv")}
    ours = summary["copilot, smoke preset, 1,600 steps"]
    keys = "seeds", "success", "success_low", "success_high", "path_vs_rrt", "checks_vs_rrt"
    assert [float(ours[key]) for key in keys] == [2, 0.5, 0.25, 0.75, 1.2, 0.1]
    assert (ours["given"], summary["rrt-star, smoke preset"]["given"]) == (
        "map, collision query, range readings",
        "collision query",
    )
    assert summary["'-SB3"]["steps_to_90"] == "200"
    assert (
        "with more success (100.0% against 50.0%); shorter paths (1.00 against 1.20)"
        in (report[0] / "report.html").read_text()
    )
    assert (report[0] / "curves-1.pdf").read_bytes().startswith(b"%PDF")


def test_runs_that_are_unfinished_damaged_or_not_comparable_are_marked(report):
    result = report[1]
    assert (result["unfinished"], [line.split(":")[0] for line in result["unread"]]) == (["early"], ["damaged"])
    assert [line.split(": ")[1] for line in result["not_comparable"]] == ["from a CSV file", "tested on other tasks"]


def test_names_stay_text_in_the_tables(report):
    assert {"<script>", "'=1+1"} < {row["run"] for row in rows(report[0] / "runs.csv")}
    cells = [cell for path in report[0].glob("*.csv") for row in rows(path) for cell in row.values()]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


@pytest.mark.skipif(not (browser := shutil.which("chromium") or shutil.which("google-chrome")), reason="no browser")
def test_the_page_loads_alone_in_a_browser_and_names_stay_text(report, tmp_path):
    shutil.copy(report[0] / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text("""<iframe src="report.html" onload="const page = this.contentDocument;
      document.title = JSON.stringify([page.scripts.length, [...page.images].map(image => image.naturalWidth > 0),
      page.body.innerText.includes('\\x3cscript\\x3e')])"></iframe>""")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (
        os.geteuid() == 0
    )
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [browser, *flags.split(), offline, f"--user-data-dir={tmp_path / 'profile'}", tmp_path / "probe.html"]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    scripts, images, as_text = json.loads(dom.split("<title>")[1].split("</title>")[0])
    assert (scripts, all(images), len(images) > 3, as_text) == (0, True, True, True)


def test_a_report_replaces_only_a_report(smoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [main(["report", str(smoke[1])]) for _ in range(2)] == [0, 0]
    assert main(["report", str(smoke[1]), "--curves", "report/curves.csv"]) == 2
    (tmp_path / "runs.csv").write_text("mine")
    assert main(["report", str(smoke[1]), "--out", "."]) == 2
    assert (tmp_path / "runs.csv").read_text() == "mine"


def test_the_interquartile_mean_drops_the_ends_and_its_interval_repeats():
    scores = np.array([[0, 0.4], [0.2, 0.6], [0.3, 1], [0.5, 1]])
    middle, low, high = interval(scores, metrics.aggregate_iqm)
    assert low < middle == pytest.approx(0.45)
    assert interval(scores, metrics.aggregate_iqm) == (middle, low, high)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,t,0,12000,0.5\n",
        "\ufeffMy runs;;\r\nSuccess rate;Env steps;Seed;Task;Method\r\n0,5;12.000;0;t;a\r\n;;;;\r\n",
        HEADER + 'a,t,0,"12,000",50%\n',
        HEADER + "a,t,0,1.2e4,.5\nA,T,0.0,12000,0.5\n",
    ],
)
def test_a_curve_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "curves.csv").write_bytes(text.encode())
    (record,) = read_curves(tmp_path / "curves.csv")
    assert (record.label, record.task, record.curve[0, [0, 2]].tolist()) == ("a", "t", [12000, 0.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n", "expected a CSV"),
        (HEADER, "no curve"),
        (HEADER + "a,t,0,5,50\n", "line 2: success_rate must be from 0 to 1"),
        (HEADER + "a,t,0,nan,1\n", "line 2: env_steps"),
        (HEADER + "a,,0,5,1\n", "line 2: task is empty"),
        (HEADER + "a,t,0,5,1\na,t,0,5,0\n", "line 3: this run already has another"),
    ],
)
def test_a_bad_curve_is_refused_with_its_line(tmp_path, text, cause):
    (tmp_path / "curves.csv").write_text(text)
    with pytest.raises(subgoal.InputError, match=cause):
        read_curves(tmp_path / "curves.csv")


def summary(runs, out, **options):
    subgoal.report(runs, out, **options)
    return rows(out / "summary.csv")


def test_runs_of_different_functions_are_different_tasks(quick, tmp_path):
    makers = [lambda: toys.Field(), lambda: toys.Field(), lambda: toys.Bogged(), lambda: toys.Field(limit=5)]
    for seed, make in enumerate(makers):
        quick(make, f"runs/{seed}", seed=seed)
    found = {
        row["task"].rpartition("<lambda>, ")[2]: row["seeds"] for row in summary(tmp_path / "runs", tmp_path / "out")
    }
    tasks = ["Bogged, gym.test_tasks=20", *(f"Field, gym.test_tasks=20 (variant {number})" for number in (1, 2))]
    assert found == dict(zip(tasks, "121", strict=True))


def test_a_method_that_was_tested_on_its_training_task_is_marked(quick, tmp_path):
    subgoal.report(quick(toys.OneTask)["run"], tmp_path / "out")
    assert "1 distinct task, of which training met 1" in (tmp_path / "out/report.html").read_text()


def test_an_environments_arguments_tell_tasks_apart_but_are_shown_only_if_asked(quick, tmp_path):
    for name, secret in [("a", "hunter2"), ("b", "hunter3"), ("Field_env_kwargs-fault-hunter4_seed0", "hunter2")]:
        quick("Field-v0", f"runs/{name}", env_kwargs={"fault": secret}, seed=len(name))
    shutil.copytree(tmp_path / "runs/a", tmp_path / "runs/damaged")
    edit(tmp_path / "runs/damaged/config.json", env_kwargs='{"fault": "hunter2"')
    for asked in (False, True):
        assert len(summary(tmp_path / "runs", tmp_path / "out", with_arguments=asked)) == 2
        assert any(b"hunter" in path.read_bytes() for path in (tmp_path / "out").iterdir()) == asked


def test_no_half_copied_or_linked_run_is_passed_over(smoke, tmp_path):
    for name in ("config.json", "versions.json", "checkpoint.safetensors"):
        shutil.copytree(smoke[1], tmp_path / "runs" / name, ignore=shutil.ignore_patterns(name, "previous.*"))
    (tmp_path / "runs/linked").symlink_to(smoke[1])
    result = subgoal.report(tmp_path / "runs", tmp_path / "out")
    assert sorted(line.split(":")[0] for line in result["unread"]) == ["checkpoint.safetensors", "config.json"]
    assert len(rows(tmp_path / "out/runs.csv")) == 2


@pytest.mark.parametrize("old", [False, True])
def test_a_label_does_not_follow_todays_presets(smoke, monkeypatch, old):
    folder = RunFolder(Path(__file__).parents[2] / "stored/format-1/maze-ppo" if old else smoke[1])
    monkeypatch.setitem(PRESETS, "smoke", {"agent": {"width": 4, "discount": 0.5}})
    agent = "agent.width=4, agent.batch=8, agent.updates_per_step=0.5, agent.replay=40"
    settings = f"round_steps=100, maze.rays=2, {agent}, baseline.robots=2, baseline.episode=10"
    assert read_run(folder).settings == (settings if old else "")


def test_the_wheeled_robot_has_range_readings_in_every_preset():
    assert Record("", "", "", "", None, "", configure("maze-drive", "paper")).given["ranges"]


def test_the_papers_figures_are_drawn(report, smoke, tmp_path):
    assert "rrt-2.pdf" in report[1]["files"]
    assert not [name for name in report[1]["files"] if name.startswith("depth")]
    planner = json.loads((smoke[1] / "config.json").read_text())["planner"]
    for name, change in {"a": {"depth": 1}, "b": {"depth": 5}, "c": {"depth": 3, "updates": 0}}.items():
        shutil.copytree(smoke[1], tmp_path / "runs" / name)
        edit(tmp_path / "runs" / name / "config.json", planner=planner | change)
    (peers,) = grouped([read_run(folder) for folder in find_runs([tmp_path / "runs"])]).values()
    assert [list(ablation) for ablation in depth_ablations(peers)] == [[1, 5]]
    assert "depth-1-1.pdf" in subgoal.report(tmp_path / "runs", tmp_path / "out")["files"]


def test_the_papers_maze_is_one_task_whether_the_preset_or_a_flag_asked_for_it():
    configs = [
        configure("maze-point", "paper"),
        configure("maze-point", maze={"removed": 0.5}),
        configure("maze-point"),
    ]
    names = [FAMILIES["maze-point"].identify(config, None) for config in configs]
    assert names[0] == names[1] == ("50% of the walls removed", "0.5")
    assert names[2] == ("", "")
