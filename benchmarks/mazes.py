"""Trains and scores the runs behind the maze figures in docs/results.md.

Each run gets one core. Running this again skips what is finished and resumes the rest.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np
import tyro

import subgoal
from subgoal.maps.grid import fewest_moves
from subgoal.run import Run

FINE = 27
"""Cells are cut this fine to find the shortest route of a point."""


class Row(NamedTuple):
    task: str
    steps: int
    seeds: tuple[int, ...] = (0, 1, 2)
    preset: str = "default"

    def folder(self, root: Path, seed: int) -> Path:
        return root / f"{self.task}-{self.preset}-{self.steps}-{seed}"


ROWS = [
    Row("maze-point", 25_000),
    Row("maze-point", 50_000),
    Row("maze-point", 100_000),
    Row("maze-point", 200_000, (0,)),
    Row("maze-rigid", 100_000),
    Row("maze-rigid", 200_000),
    Row("maze-rigid", 400_000, (0,)),
    Row("maze-snake", 250_000),
    Row("maze-snake", 500_000),
    Row("maze-snake", 1_000_000, (0,)),
    Row("maze-point", 300_000, (0,), "paper"),
]


def train(row: Row, seed: int, root: Path, cores: SimpleQueue[int]) -> None:
    folder = row.folder(root, seed)
    if (folder / "usage.json").exists():
        return
    fresh = f"train {row.task} --preset {row.preset} --steps {row.steps} --seed {seed} --maze-seed {seed} --out".split()
    core = cores.get()
    command = ["taskset", "-c", str(core), sys.executable, "-m", "subgoal", *(["resume"] if folder.exists() else fresh)]
    process = subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    cores.put(core)
    if status:
        raise RuntimeError(f"{folder} failed")
    seconds, mebibytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    (folder / "usage.json").write_text(json.dumps({"seconds": seconds, "mebibytes": mebibytes}))


def excess_steps(folder: Path) -> float:
    """Steps of the successful episodes, over the fewest that a point would need between their two ends."""
    with tempfile.TemporaryDirectory() as scratch:
        subgoal.evaluate(folder, trajectories=Path(scratch, "episodes.json"))
        episodes = json.loads(Path(scratch, "episodes.json").read_text())["episodes"]
    paths, maze = [np.array(episode["states"]) for episode in episodes if episode["success"]], Run.open(folder).maze
    if not paths:
        return np.nan
    ends = (FINE * np.array([path[end, :2] for path in paths]) for end in (0, -1))
    fewest = fewest_moves(maze.walls.repeat(FINE, 0).repeat(FINE, 1), *ends) / FINE / maze.settings.step
    return sum(len(path) - 1 for path in paths) / fewest.sum()


def report(row: Row, root: Path) -> str:
    folders = [row.folder(root, seed) for seed in row.seeds]
    results = [json.loads((folder / "results.json").read_text()) for folder in folders]
    cells = [row.task + ("" if row.preset == "default" else f", `{row.preset}`"), f"{row.steps // 1000}k"]
    for mode in ("full", "policy", "none"):
        rates = [100 * result["success_by_planner"][mode] for result in results]
        each = f" ({', '.join(f'{rate:.0f}' for rate in rates)})" if len(rates) > 1 else ""
        cells.append(f"{np.mean(rates):.1f}{each}")
    cells.append(f"{np.mean([excess_steps(folder) for folder in folders]):.2f}")
    usages = [json.loads((folder / "usage.json").read_text()) for folder in folders]
    cells += [f"{np.mean([usage[name] for usage in usages]):.0f}" for name in ("seconds", "mebibytes")]
    cells.append(f"{np.mean([result['collision_checks'] for result in results]) / 1e6:.1f}M")
    return f"| {' | '.join(cells)} |"


def main(out: Path = Path("runs/benchmark")) -> None:
    cores: SimpleQueue[int] = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    with ThreadPoolExecutor(cores.qsize()) as pool:
        jobs = [pool.submit(train, row, seed, out, cores) for row in reversed(ROWS) for seed in row.seeds]
    for job in jobs:
        job.result()
    print("| Task | Steps | `full` | `policy` | `none` | Path | CPU s | MiB | Checks |\n" + "|---" * 9 + "|")
    print(*(report(row, out) for row in ROWS), sep="\n")


if __name__ == "__main__":
    tyro.cli(main)
