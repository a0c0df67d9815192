"""Kills runs at random moments, and checks that each resumes and ends bit for bit like an unbroken one."""

import csv
import itertools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from safetensors.numpy import load_file

FLAGS = "maze-point --preset smoke --maze.size 7 --maze.step-limit 40"
ON_LOGS = "--preset smoke --goal-columns 0 1 --tolerance 1 --agent.replay 20000"


def stored(run: Path) -> Any:
    """Everything in a run that does not depend on the clock."""
    arrays = load_file(run / "checkpoint.safetensors")
    rows = [row | {"train_seconds": 0} for row in csv.DictReader((run / "metrics.csv").read_text().splitlines())]
    trees = {path.name: path.read_bytes() for path in run.glob("trees/*.json")}
    return {name: array.tobytes() for name, array in arrays.items() if name != "spent.train_seconds"}, rows, trees


def start(run: Path, rounds: int, logs: Path | None) -> subprocess.Popen[bytes]:
    """A run that was killed before it had a config is begun again, as its user would."""
    fresh = ["train", *FLAGS.split(), f"--steps={400 * rounds}", f"--evaluations={rounds // 2}", "--out"]
    fresh = (
        ["train", "--data", str(logs), *ON_LOGS.split(), f"--offline.updates={1000 * rounds}", "--out"]
        if logs
        else fresh
    )
    command = [sys.executable, "-m", "subgoal", *(["resume"] if (run / "config.json").exists() else fresh), str(run)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def strike(process: subprocess.Popen[bytes], run: Path, longest: float, rng: np.random.Generator) -> str | None:
    """Half of the kills wait for a checkpoint to be under way. Says what was hit, unless the run had ended."""
    draft, aimed = run / "checkpoint.safetensors.partial", rng.random() < 0.5
    moment = time.monotonic() + rng.uniform(0, longest)
    while process.poll() is None and (time.monotonic() < moment or (aimed and not _newer(draft, moment))):
        time.sleep(0.0005 if aimed and time.monotonic() > moment else 0.02)
    time.sleep(rng.uniform(0, 0.002))
    process.kill()
    if process.wait() > 0:
        sys.exit(f"{run} did not resume")
    if not process.returncode:
        return None
    return "a checkpoint" if _newer(draft, moment) else "elsewhere" if (run / "config.json").exists() else "the start"


def _newer(path: Path, moment: float) -> bool:
    try:
        return time.time() - path.stat().st_mtime < time.monotonic() - moment + 0.01
    except FileNotFoundError:
        return False


def main(kills: int = 50, rounds: int = 60, seed: int = 0, logs: Path | None = None) -> None:
    """With `logs`, whose first two numbers are a position, the runs learn from those."""
    rng, hits = np.random.default_rng(seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        began = time.monotonic()
        start(unbroken := Path(scratch, "unbroken"), rounds, logs).wait()
        longest = (time.monotonic() - began) / 2
        for number in itertools.count(1):
            run = Path(scratch, str(number))
            while hits.total() < kills and (hit := strike(start(run, rounds, logs), run, longest, rng)):
                hits[hit] += 1
            if (hits.total() == kills and start(run, rounds, logs).wait()) or stored(run) != stored(unbroken):
                sys.exit(f"run {number} differs from the unbroken one")
            if hits.total() == kills:
                break
    print(f"{kills} kills in {number} runs, which all ended like the unbroken one. They hit: {dict(hits)}")


if __name__ == "__main__":
    tyro.cli(main)
