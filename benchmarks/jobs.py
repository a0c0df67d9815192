"""Runs a benchmark's trainings, one to a core. Running it again skips what is finished and resumes the rest."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np


class Row(NamedTuple):
    """A line of a table. Each seed also picks the maze and the test tasks."""

    task: str
    steps: int
    seeds: tuple[int, ...] = (0, 1, 2)
    preset: str = "default"
    flags: str = ""
    name: str = ""

    def folder(self, root: Path, seed: int) -> Path:
        return root.resolve() / f"{re.sub(':', '-', self.name or self.task)}-{self.preset}-{self.steps}-{seed}"

    def read(self, root: Path, name: str) -> list[dict[str, Any]]:
        return [json.loads((self.folder(root, seed) / name).read_text()) for seed in self.seeds]

    def cells(self, root: Path) -> list[str]:
        """Task, steps, success with each planner, and the whole process's processor seconds and peak memory."""
        results, usages = self.read(root, "results.json"), self.read(root, "usage.json")
        return [
            (self.name or self.task) + ("" if self.preset == "default" else f", `{self.preset}`"),
            f"{self.steps / 1000:g}k",
            *(
                percent([result["success_by_planner"][mode] for result in results])
                for mode in ("full", "policy", "none")
            ),
            *(f"{np.mean([usage[name] for usage in usages]):.0f}" for name in ("seconds", "mebibytes")),
        ]


def percent(shares: list[float]) -> str:
    each = f" ({', '.join(f'{100 * share:.0f}' for share in shares)})" if len(shares) > 1 else ""
    return f"{100 * np.mean(shares):.1f}".removesuffix(".0") + each


def train(row: Row, seed: int, root: Path, cores: SimpleQueue[int]) -> None:
    folder = row.folder(root, seed)
    if (folder / "usage.json").exists():
        return
    fresh = f"train {row.task} --preset {row.preset} --steps {row.steps} --seed {seed} --maze-seed {seed}"
    fresh += f" {row.flags} --out"
    again = "resume" + f" --env {row.task}" * (":" in row.task)
    core = cores.get()
    command = [
        "taskset",
        "-c",
        str(core),
        sys.executable,
        "-m",
        "subgoal",
        *shlex.split(again if folder.exists() else fresh),
    ]
    process = subprocess.Popen([*command, folder, "--extras"], stdout=subprocess.DEVNULL, cwd=Path(__file__).parent)
    _, status, usage = os.wait4(process.pid, 0)
    cores.put(core)
    if status:
        raise RuntimeError(f"{folder} failed")
    seconds, mebibytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    (folder / "usage.json").write_text(json.dumps({"seconds": seconds, "mebibytes": mebibytes}))


def train_all(rows: list[Row], root: Path) -> None:
    cores: SimpleQueue[int] = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    with ThreadPoolExecutor(cores.qsize()) as pool:
        jobs = [pool.submit(train, row, seed, root, cores) for row in reversed(rows) for seed in row.seeds]
    for job in jobs:
        job.result()


def print_table(more_columns: list[str], rows: list[list[str]]) -> None:
    header = ["Task", "Steps", "`full`", "`policy`", "`none`", "CPU s", "MiB", *more_columns]
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
