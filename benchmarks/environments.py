"""Trains the runs behind the Gymnasium figures in docs/results.md. It needs highway-env, minigrid and ogbench."""

from pathlib import Path

import tyro
from jobs import Row, percent, print_table, train_all

LANDMARKS = "--planner.directed False"
ROWS = [
    Row("PointMaze_Large-v3", 200_000, flags="--evaluations 1"),
    Row("PointMaze_Large-v3", 200_000, (0,), flags="--evaluations 1 --curriculum.levels 1", name="leaves alone"),
    Row("PointMaze_Large-v3", 100_000, (0,)),
    Row("variations:Rescaled", 100_000, (0,), flags=LANDMARKS),
    Row("variations:Corners", 300_000, (0,), flags=LANDMARKS),
    Row("variations:Turret", 50_000, (0,)),
    Row("variations:ogbench_giant", 500_000, (0,), flags="--evaluations 4"),
    Row("variations:door_key", 100_000, (0,), flags="--evaluations 1"),
    Row("worlds:Lever", 200_000, (0,), flags="--evaluations 1"),
    Row("worlds:Ledges", 200_000, (0,), flags="--evaluations 1"),
    Row("FetchReach-v4", 50_000, (0,)),
    Row("parking-v0", 200_000, (0,), flags="--evaluations 1"),
    Row("AntMaze_UMaze-v5", 500_000, flags="--evaluations 2"),
    Row("AntMaze_Large-v5", 1_000_000, (0,), flags="--evaluations 1"),
    Row("ant-maze", 1_000_000, (0,), flags="--evaluations 4"),
]


def main(out: Path = Path("runs/benchmark")) -> None:
    train_all(ROWS, out)
    last_step = [percent([result["final_success_rate"] for result in row.read(out, "results.json")]) for row in ROWS]
    print_table(["Last step"], [[*row.cells(out), last] for row, last in zip(ROWS, last_step, strict=True)])


if __name__ == "__main__":
    tyro.cli(main)
