"""Trains and scores the runs behind the figures on things in docs/results.md. It needs the ogbench extra."""

import json
import time
from pathlib import Path

import gymnasium
import make_play
import numpy as np
import ogbench  # noqa: F401
import tabletop
import tyro
from jobs import Row, percent, train_all

import subgoal

EPISODES = {
    "cube-single": 100,
    "cube-triple": 300,
    "cube-triple-noisy": 300,
    "cube-quadruple": 150,
    "scene": 300,
    "puzzle-3x3": 50,
    "puzzle-4x4": 50,
    "puzzle-4x6": 100,
}
"""Of 1,000 steps each. A table has 200 of 500."""
TABLES = "Sort", "Hanoi", "Gate", "Push"
FIRST_SEED = 777_000


def task_and_logs(name: str, logs: Path, episodes: int | None) -> tuple[str, Path]:
    if name[0].isupper():
        logs.mkdir(parents=True, exist_ok=True)
        return f"tabletop:{name}-v0", tabletop.write(f"{name}-v0", episodes or 200, logs / f"{name}.npz")
    world = name.removesuffix("-noisy")
    return f"{world}-v0", make_play.make(world, episodes or EPISODES[name], "play" if world == name else "noisy", logs)


def score(task: str, policy: subgoal.Policy, episodes: int = 100) -> dict[str, float]:
    """A plain loop. OGBench's five tasks take turns, and each goal is a whole observation."""
    env, solved, seconds = gymnasium.make(task), 0, []
    for number in range(episodes):
        np.random.seed(number)  # noqa: NPY002  # OGBench's resets draw from the global generator
        seen, info = env.reset(seed=FIRST_SEED + number, options={"task_id": number % 5 + 1})
        goal, over = info.get("goal"), False
        policy.reset()
        while not over:
            began = time.process_time()
            action = policy.act(seen, goal)
            seconds.append(time.process_time() - began)
            seen, _, ended, cut, info = env.step(action)
            over = ended or cut or info["success"]
        solved += bool(info["success"])
    return {"success": solved / episodes, "act_99": np.quantile(seconds, 0.99), "act_most": max(seconds)}


def main(
    only: tuple[str, ...] = (*EPISODES, *TABLES),
    seeds: tuple[int, ...] = (0,),
    planner: str = "full",
    variant: str = "",
    flags: str = "",
    episodes: int | None = None,
    logs: Path = Path("runs/logs"),
    out: Path = Path("runs/things"),
) -> None:
    """`variant` names the runs that have `flags`, or another number of logged `episodes`."""
    print("| Logs | Success | Training, s | Process, s | MiB | `act`, 99th percentile and longest, ms |")
    for name in only:
        task, data = task_and_logs(name, logs, episodes)
        row = Row(task, 0, seeds, flags=f"--data {data.resolve()} --gym.test-tasks 1 {flags}", name=name + variant)
        train_all([row], out)
        for seed in seeds:
            if not (file := row.folder(out, seed) / f"score-{planner}.json").exists():
                file.write_text(json.dumps(score(task, subgoal.load(file.parent, planner=planner))))
        scores, usages = row.read(out, f"score-{planner}.json"), row.read(out, "usage.json")
        cells = [
            row.name,
            percent([each["success"] for each in scores]),
            f"{np.mean([each['train_seconds'] for each in row.read(out, 'results.json')]):.0f}",
            *(f"{np.mean([each[key] for each in usages]):.0f}" for key in ("seconds", "mebibytes")),
            ", ".join(f"{1000 * max(each[key] for each in scores):.1f}" for key in ("act_99", "act_most")),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
