"""Whole-process seconds to 95%: the smallest budget whose last checkpoints pass on three seeds, each run afresh.

On the mazes the mean must pass. On PointMaze every seed must, and each run compiles from nothing. A second call goes on
where the first stopped.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import tyro
from timing import SOURCE, Figures, recorded

BAR = 0.95
BUDGETS = [3200 * rounds for rounds in (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64)]
FIRST = {"maze-point": 3200, "maze-rigid": 12_800, "maze-snake": 25_600, "PointMaze_Large-v3": 12_800}
"""The first budget to try."""


@dataclass(frozen=True)
class Sooner:
    tasks: tyro.conf.Positional[tuple[str, ...]] = tuple(FIRST)
    source: Path = SOURCE
    """The src/ of the checkout to time, such as a release's."""
    seeds: tuple[int, ...] = (0, 1, 2)
    out: Path = Path("runs/sooner")

    def train(self, task: str, steps: int, seed: int) -> Figures:
        run = self.out / f"{task}-{steps}-{seed}"
        shutil.rmtree(run, ignore_errors=True)
        flags = f"-m subgoal train {task} --steps {steps} --seed {seed} --maze-seed {seed} --evaluations 1 --json"
        cold = not task.startswith("maze-")
        return recorded(run.with_suffix(".json"), [*flags.split(), "--out", run], self.source, cold=cold)

    def attempt(self, task: str, steps: int) -> list[Figures] | None:
        """The runs of all seeds, or None as soon as they cannot pass."""
        runs, judge = [], mean if task.startswith("maze-") else min
        for seed in self.seeds:
            runs.append(self.train(task, steps, seed))
            at_best = [run["success_rate"] for run in runs] + [1.0] * (len(self.seeds) - len(runs))
            if judge(at_best) < BAR:
                return None
        return runs

    def row(self, task: str) -> str:
        for steps in BUDGETS[BUDGETS.index(FIRST[task]) :]:
            if runs := self.attempt(task, steps):
                solved = ", ".join(f"{100 * run['success_rate']:.0f}" for run in runs)
                seconds = ", ".join(f"{run['seconds']:.1f}" for run in runs)
                return f"| {task} | {steps:,} | {solved} | {mean(run['seconds'] for run in runs):.1f} ({seconds}) |"
        return f"| {task} | Over {BUDGETS[-1]:,} | | |"


if __name__ == "__main__":
    sooner = tyro.cli(Sooner)
    sooner.out.mkdir(parents=True, exist_ok=True)
    for name in sooner.tasks:
        print(sooner.row(name), flush=True)
