"""Our speed beside Stable-Baselines3, SBX and OMPL. Needs `pip install sbx-rl`, and two hours.

Each figure is of a process of its own. They run one at a time, on the cores that this one may use. A second call goes
on where the first stopped.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any, Literal, get_args

import tyro

Part = Literal["mazes", "queries", "updates", "scaling", "crowds", "race"]
HERE, LARGE = Path(__file__).parent, "PointMaze_Large-v3"
RIVAL_SECONDS = {"sbx": (957, 1914, 3190), "stable_baselines3": (957,)}
"""The seconds after which a rival is tested."""
BUDGETS = [3200 * rounds for rounds in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)]
MAZES = {"point": (0.99, 6400), "rigid": (0.95, 25_600), "snake": (0.95, 38_400)}
"""The success to reach, and the first budget to try."""
PARTS = get_args(Part)
Figures = dict[str, Any]


@dataclass(frozen=True)
class Speed:
    parts: tyro.conf.Positional[tuple[Part, ...]] = PARTS
    seed: int = 0
    out: Path = Path("runs/speed")

    def race(self) -> Figures:
        """All compile from nothing. Our seconds include our tests; the rivals' leave their tests out."""
        runs = [replace(self, seed=seed).train(LARGE, 38_400, name=f"seed{seed}", cold=True) for seed in range(3)]
        ours = {name: mean(run[name] for run in runs) for name in ("success_rate", "seconds", "mebibytes")}
        return {"subgoal": ours} | {library: self.rival(library) for library in RIVAL_SECONDS}

    def rival(self, library: str) -> Figures:
        flags = f"--library {library} --task {LARGE} --seed {self.seed} --began {time.time()} --seconds"
        tests = map(str, RIVAL_SECONDS[library])
        return self.timed(library, HERE / "rivals.py", *flags.split(), *tests)

    def mazes(self) -> Figures:
        figures = {}
        for robot, (bar, first) in MAZES.items():
            self.train(f"maze-{robot}", 6400, "--maze.step-limit 20", "warming")
            figures[robot] = self.sooner(f"maze-{robot}", bar, first)
        return figures

    def queries(self) -> Figures:
        return self.timed("queries", HERE / "queries.py", self.sooner("maze-snake", *MAZES["snake"])["run"])

    def updates(self) -> Figures:
        return self.timed("updates", HERE / "updates.py")

    def scaling(self) -> Figures:
        """A maze 45 cells wide has ten times the free cells of one 15 wide."""
        full = "--agent.replay 12800 --cost.memory 12800"
        return {
            "point": self.train("maze-point", 12_800),
            "point, ten times the area": self.train("maze-point", 12_800, "--maze.size 45", "area"),
            "rigid": self.train("maze-rigid", 25_600),
            "rigid, ten times the area": self.train("maze-rigid", 25_600, "--maze.size 45", "area"),
            "point, ten times the steps": self.train("maze-point", 128_000),
            "point, ten times a full replay": self.train("maze-point", 128_000, full, "full"),
        }

    def crowds(self) -> Figures:
        """Many robots in a run, and many runs at once, on whatever device JAX has."""
        many, seeds = "--curriculum.robots 1024 --round-steps 25600", self.out / "seeds.toml"
        figures = {
            "64 robots": self.train("maze-rigid", 204_800),
            "1,024 robots": self.train("maze-rigid", 204_800, many, "many"),
        }
        seeds.write_text('tasks = ["maze-point"]\nseeds = [0, 1, 2, 3]\nsettings = { steps = 25_600, evaluations = 1 }')
        for name, flags in (("in-turn", ["--workers", "1"]), ("side-by-side", [])):
            if not (self.out / f"{name}.json").exists():
                shutil.rmtree(self.out / name, ignore_errors=True)
            sweep = self.timed(name, "-m", "subgoal", "sweep", seeds, "--out", self.out / name, *flags)
            figures[f"four seeds, {name}"] = {"seconds": sweep["seconds"]}
        return figures

    def sooner(self, task: str, bar: float, first: int) -> Figures:
        """The smallest budget whose last checkpoint passes, and how those before it did."""
        tried = {}
        for steps in BUDGETS[BUDGETS.index(first) :]:
            figures = self.train(task, steps)
            tried[steps] = figures["success_rate"]
            if figures["success_rate"] >= bar:
                break
        return figures | {"tried": tried}

    def train(self, task: str, steps: int, flags: str = "", name: str = "plain", cold: bool = False) -> Figures:
        run = self.out / f"{task}-{steps}-{name}"
        if not run.with_suffix(".json").exists():
            shutil.rmtree(run, ignore_errors=True)
        flags += f" --steps {steps} --seed {self.seed} --maze-seed {self.seed} --evaluations 1 --json"
        figures = self.timed(run.name, "-m", "subgoal", "train", task, "--out", run, *flags.split(), cold=cold)
        kept = "run", "env_steps", "success_rate", "seconds", "train_seconds", "mebibytes", "query_ms"
        return {name: figures[name] for name in kept}

    def timed(self, name: str, *arguments: str | Path, cold: bool = False) -> Figures:
        """What a Python process prints, with its wall seconds and its peak memory."""
        if not (record := self.out / f"{name}.json").exists():
            env, began = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": str(not cold)}, time.monotonic()
            with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, env=env) as child:
                printed, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
            if status:
                sys.exit(f"{name} failed")
            figures = json.loads(printed) if printed.startswith("{") else {"printed": printed}
            spent = {"seconds": time.monotonic() - began, "mebibytes": usage.ru_maxrss / 1024}
            record.write_text(json.dumps(figures | spent))
        return json.loads(record.read_text(), parse_float=lambda text: round(float(text), 3))


if __name__ == "__main__":
    speed = tyro.cli(Speed)
    speed.out.mkdir(parents=True, exist_ok=True)
    for part in speed.parts:
        for name, figures in getattr(speed, part)().items():
            print(f"{part}: {name}: {figures}", flush=True)
