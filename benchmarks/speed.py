"""Our speed beside Stable-Baselines3, SBX and OMPL. Needs `pip install sbx-rl`, and two hours.

Each figure is of a process of its own. They run one at a time, on the cores that this one may use. A second call goes
on where the first stopped.
"""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import tyro
from timing import Figures, recorded

Part = Literal["queries", "updates", "scaling", "crowds", "race"]
HERE, LARGE = Path(__file__).parent, "PointMaze_Large-v3"
RIVAL_SECONDS = {"sbx": (957, 1914, 3190), "stable_baselines3": (957,)}
"""The seconds after which a rival is tested."""
PARTS = get_args(Part)


@dataclass(frozen=True)
class Speed:
    parts: tyro.conf.Positional[tuple[Part, ...]] = PARTS
    seed: int = 0
    out: Path = Path("runs/speed")

    def race(self) -> Figures:
        """The rivals' seconds leave their tests out. `sooner.py` has ours."""
        return {library: self.rival(library) for library in RIVAL_SECONDS}

    def rival(self, library: str) -> Figures:
        flags = f"--library {library} --task {LARGE} --seed {self.seed} --began {time.time()} --seconds"
        tests = map(str, RIVAL_SECONDS[library])
        return self.timed(library, HERE / "rivals.py", *flags.split(), *tests)

    def queries(self) -> Figures:
        return self.timed("queries", HERE / "queries.py", self.train("maze-snake", 51_200)["run"], "--limit", "1")

    def updates(self) -> Figures:
        return self.timed("updates", HERE / "updates.py")

    def scaling(self) -> Figures:
        """With the default budgets. A maze 45 cells wide has ten times the free cells of one 15 wide."""
        return {
            "point": self.train("maze-point", 100_000),
            "point, ten times the area": self.train("maze-point", 100_000, "--maze.size 45", "area"),
            "rigid": self.train("maze-rigid", 200_000),
            "snake": self.train("maze-snake", 500_000),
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

    def train(self, task: str, steps: int, flags: str = "", name: str = "plain") -> Figures:
        run = self.out / f"{task}-{steps}-{name}"
        if not run.with_suffix(".json").exists():
            shutil.rmtree(run, ignore_errors=True)
        flags += f" --steps {steps} --seed {self.seed} --maze-seed {self.seed} --json"
        figures = self.timed(run.name, "-m", "subgoal", "train", task, "--out", run, *flags.split())
        kept = "run", "env_steps", "success_rate", "seconds", "train_seconds", "mebibytes", "query_ms"
        return {name: figures[name] for name in kept}

    def timed(self, name: str, *arguments: str | Path) -> Figures:
        return recorded(self.out / f"{name}.json", list(arguments))


if __name__ == "__main__":
    speed = tyro.cli(Speed)
    speed.out.mkdir(parents=True, exist_ok=True)
    for part in speed.parts:
        for name, figures in getattr(speed, part)().items():
            print(f"{part}: {name}: {figures}", flush=True)
