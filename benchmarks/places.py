"""Trains and scores the runs behind the figures on detours in docs/results.md."""

import json
from pathlib import Path

import detours
import gymnasium
import numpy as np
import tyro
from jobs import Row, percent, train_all

import subgoal
from subgoal.runs.run import Run

WORLDS = ["Keys", "Clutter", "Buttons", "OneWay", "Portals", "Ice", "Fence", "Swamp", "Hill", "Car"]
FLAGS = {"default": "", "distance": "--cost.kind distance", "her": "--method her", "sorb": "--method sorb"}
UNTESTED = "--evaluations 1 --gym.test-tasks 1"
"""The worlds' own test takes the place of ours."""


def row_of(world: str, variant: str, seeds: tuple[int, ...]) -> Row:
    steps = 200_000 if world == "Car" else 100_000
    return Row(f"detours:{world}-v0", steps, seeds, flags=f"{FLAGS[variant]} {UNTESTED}", name=f"{world}-{variant}")


def policy_of(folder: Path, planner: str) -> subgoal.Policy:
    """The network has no part in training, so its first weights are what `--planner.updates 0` leaves."""
    if planner != "frozen":
        return subgoal.load(folder, planner=planner)
    run = Run.open(folder)
    weights = run.weights()
    network = run.acting.untrained(np.random.default_rng(0)).planner.network
    return run.policy("policy", weights._replace(planner=weights.planner._replace(network=network)))


def scored(row: Row, folder: Path, planner: str) -> list[float]:
    """Success, and success on time."""
    file = folder / f"score-{planner}.json"
    if not file.exists():
        policy = policy_of(folder, planner)
        file.write_text(json.dumps(detours.score(gymnasium.make(row.task), policy.reset, policy.act)))
    return json.loads(file.read_text())


def main(
    variant: str = "default",
    planners: tuple[str, ...] = ("full",),
    seeds: tuple[int, ...] = (0,),
    only: tuple[str, ...] = tuple(WORLDS),
    out: Path = Path("runs/detours"),
) -> None:
    for world in only:
        row = row_of(world, variant, seeds)
        train_all([row], out)
        cells = [world]
        for planner in planners:
            scores = np.array([scored(row, row.folder(out, seed), planner) for seed in seeds])
            cells += [percent(list(column)) for column in scores.T]
        seconds = np.mean([usage["seconds"] for usage in row.read(out, "usage.json")])
        print(f"| {' | '.join(cells)} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
