"""Trains and scores the runs behind the figures for the MovingAI maps in docs/results.md."""

import json
import shlex
import time
from pathlib import Path

import numpy as np
import tyro
from jobs import Row, print_table, train_all

import subgoal
from subgoal.runs.run import Run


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


if __name__ == "__main__":
    tyro.cli(movingai)
