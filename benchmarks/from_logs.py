"""Trains and scores the runs on OGBench's point mazes that are behind docs/results.md."""

from pathlib import Path

import numpy as np
import tyro
from jobs import Row, percent, train_all
from make_logs import make

SETS = "giant-navigate", "giant-stitch", "teleport-navigate", "teleport-stitch"


def main(
    sets: tuple[str, ...] = SETS,
    methods: tuple[str, ...] = ("copilot",),
    seeds: tuple[int, ...] = (0, 1, 2),
    flags: str = "",
    logs: Path = Path("runs/logs"),
    out: Path = Path("runs/from-logs"),
) -> None:
    for name in sets:
        maze, kind = name.split("-")
        data = make(maze, kind, logs).resolve()
        for method in methods:
            given = f"--data {data} --method {method} {flags}"
            row = Row(f"pointmaze-{maze}-v0", 0, seeds, flags=given, name=f"{name}-{method}")
            train_all([row], out)
            results, usages = row.read(out, "results.json"), row.read(out, "usage.json")
            modes = results[0]["success_by_planner"]
            cells = [percent([result["success_by_planner"][mode] for result in results]) for mode in modes]
            cells.append(f"{np.mean([result['train_seconds'] for result in results]):.0f}")
            cells += [f"{np.mean([usage[key] for usage in usages]):.0f}" for key in ("seconds", "mebibytes")]
            print(f"| {name} | `{method}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
