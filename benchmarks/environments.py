"""Trains the runs behind the Gymnasium figures in docs/results.md. It needs minigrid."""

from pathlib import Path

import tyro
from jobs import Row, percent, print_table, train_all

ONCE = "--evaluations 1"
ROWS = [
    Row("PointMaze_Large-v3", 200_000, (0,), flags=ONCE),
    Row("lab:Wide-v0", 100_000, (0,), flags=ONCE),
    Row("variations:door_key", 100_000, (0,), flags=ONCE),
    Row("FetchPush-v4", 200_000, (0,), flags=ONCE),
    Row("AntMaze_UMaze-v5", 500_000, (0,), flags=ONCE),
    Row("ant-maze", 1_000_000, (0,), flags=ONCE),
]


def main(out: Path = Path("runs/benchmark")) -> None:
    train_all(ROWS, out)
    last_step = [percent([result["final_success_rate"] for result in row.read(out, "results.json")]) for row in ROWS]
    print_table(["Last step"], [[*row.cells(out), last] for row, last in zip(ROWS, last_step, strict=True)])


if __name__ == "__main__":
    tyro.cli(main)
