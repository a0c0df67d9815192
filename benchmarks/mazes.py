"""Trains and scores the runs behind the maze figures in docs/results.md."""

import json
import tempfile
from pathlib import Path

import numpy as np
import tyro
from jobs import Row, print_table, train_all

import subgoal
from subgoal.maps.grid import fewest_moves
from subgoal.runs.run import Run

FINE = 27
"""Cells are cut this fine to find the shortest route of a point."""


ROWS = [
    Row("maze-point", 100_000),
    Row("maze-point", 200_000),
    Row("maze-point", 200_000, flags="--curriculum.levels 1", name="leaves alone"),
    Row("maze-rigid", 200_000),
    Row("maze-snake", 500_000),
]


def excess_steps(folder: Path) -> float:
    """Steps of the successful episodes, over the fewest that a point would need between their two ends."""
    with tempfile.TemporaryDirectory() as scratch:
        subgoal.evaluate(folder, trajectories=Path(scratch, "episodes.json"))
        episodes = json.loads(Path(scratch, "episodes.json").read_text())["episodes"]
    paths, maze = (
        [np.array(episode["states"]) for episode in episodes if episode["success"]],
        Run.open(folder).environment.maze,
    )
    if not paths:
        return np.nan
    ends = (FINE * np.array([path[end, :2] for path in paths]) for end in (0, -1))
    fewest = fewest_moves(maze.map.walls.repeat(FINE, 0).repeat(FINE, 1), *ends) / FINE / maze.settings.step
    return sum(len(path) - 1 for path in paths) / fewest.sum()


def cells(row: Row, root: Path) -> list[str]:
    checks = np.mean([result["collision_checks"] for result in row.read(root, "results.json")])
    path = np.mean([excess_steps(row.folder(root, seed)) for seed in row.seeds])
    return [*row.cells(root), f"{path:.2f}".replace("nan", "–"), f"{checks / 1e6:.1f}M"]


def main(out: Path = Path("runs/benchmark")) -> None:
    train_all(ROWS, out)
    print_table(["Path", "Checks"], [cells(row, out) for row in ROWS])


if __name__ == "__main__":
    tyro.cli(main)
