"""Trains and scores the runs behind the figures for real maps in docs/results.md."""

import json
import shlex
import time
from pathlib import Path

import numpy as np
import tyro
from jobs import Row, percent, print_table, train_all

import subgoal
from subgoal.runs.run import Run

ROS_MAPS = "turtlebot3_world", "nav2_depot", "nav2_warehouse"
HARDSHIPS = {"Pose error": {"pose_error": 0.05}, "Delay": {"delay": 1}, "Boxes": {"boxes": 3}}


def row(task: str, steps: int, path: Path, name: str, flags: str = "", seeds: tuple[int, ...] = (0, 1, 2)) -> Row:
    return Row(task, steps, seeds, flags=f"--map {shlex.quote(str(path.resolve()))} {flags}", name=name)


def query_milliseconds(folder: Path) -> str:
    """The median over the test tasks."""
    policy, environment, seconds = subgoal.load(folder), Run.open(folder).environment, []
    for task in zip(*map(environment.maze.map.outward, environment.test_tasks), strict=True):
        began = time.process_time()
        policy.plan(*task)
        seconds.append(time.process_time() - began)
    return f"{1000 * np.median(seconds):.0f}"


def scenario(folder: Path, file: Path) -> list[str]:
    """The tasks solved, and their paths' length over the optimum. The stretch within the goal's tolerance counts."""
    subgoal.evaluate(folder, tasks=file, trajectories=folder / "scenario.json")
    episodes = json.loads((folder / "scenario.json").read_text())["episodes"]
    won = np.array([episode["success"] for episode in episodes])
    paths = (np.diff([*episode["states"], episode["goal"]], axis=0) for episode in episodes)
    lengths = np.array([np.linalg.norm(path, axis=1).sum() for path in paths])
    ratio = lengths[won].sum() / np.loadtxt(file, skiprows=1, usecols=8)[won].sum()
    return [f"{won.sum()} of {len(won)}", f"{ratio:.2f}"]


def movingai(maps: Path, out: Path = Path("runs/maps")) -> None:
    """`maps` holds each NAME.map with its scenario."""
    paths = sorted(maps.glob("*.map"))
    rows = [row("maze-point", 100_000, path, path.stem, seeds=(0,)) for path in paths]
    train_all(rows, out)
    table = []
    for path, each in zip(paths, rows, strict=True):
        (file,), folder = maps.glob(f"{path.stem}[.-][em]*.scen"), each.folder(out, 0)
        table.append([*each.cells(out), *scenario(folder, file), query_milliseconds(folder)])
    print_table(["Scenario", "Path", "Query ms"], table)


def drive(maps: Path, out: Path = Path("runs/maps")) -> None:
    """`maps` holds a folder for each of `ROS_MAPS`."""
    paths = {name: next((maps / name).glob("*.yaml")) for name in ROS_MAPS}
    learned = [row("maze-drive", 200_000, path, name) for name, path in paths.items()]
    plain = [
        row("maze-drive", 200_000, paths[name], f"{name}, distance", "--cost.kind distance", (0,)) for name in paths
    ]
    train_all(learned + plain, out)
    table = []
    for each in learned + plain:
        folders = [each.folder(out, seed) for seed in each.seeds]
        hard = [[subgoal.evaluate(run, **added)["success_rate"] for run in folders] for added in HARDSHIPS.values()]
        steps = each.read(out, "results.json")[0]["mean_steps"]
        table.append([*each.cells(out), *map(percent, hard), f"{steps:.0f}", query_milliseconds(folders[0])])
    print_table([*HARDSHIPS, "Steps a task", "Query ms"], table)

    reuse = f"--from {shlex.quote(str(learned[1].folder(out, 0)))}"
    rows = [row("maze-drive", steps, paths[ROS_MAPS[0]], "from nothing", "--evaluations 1") for steps in (3200, 6400)]
    rows += [row("maze-drive", steps, paths[ROS_MAPS[0]], "from nav2_depot", reuse) for steps in (640, 12_800)]
    train_all(rows, out)
    print_table([], [each.cells(out) for each in rows])


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"movingai": movingai, "drive": drive})
