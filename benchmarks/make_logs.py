"""Makes OGBench's data for its point mazes again, by the published recipe and at the published size."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import gymnasium
import numpy as np
import ogbench  # noqa: F401
import tyro
from scipy.sparse.csgraph import shortest_path

NOISE = 0.5
STITCH_CELLS = 4


class Cells:
    """A maze's free cells, and the way between any two."""

    def __init__(self, maze) -> None:
        self.maze = maze
        self.cells = np.argwhere(maze.maze_map == 0)
        self.onward = {}  # for a cell and a goal, OGBench's own sub-goal
        beside = abs(self.cells[:, None] - self.cells).sum(-1) == 1
        self.apart = shortest_path(beside.astype(float))
        walls = maze.maze_map == 1
        up, down, left, right = (np.roll(walls, shift, axis) for axis in (0, 1) for shift in (1, -1))
        hallway = (up & down & ~left & ~right) | (left & right & ~up & ~down)
        self.corners = np.flatnonzero(~hallway[tuple(self.cells.T)])

    def heading(self, goal: int) -> np.ndarray:
        """Towards the middle of the next cell. OGBench searches the whole maze for it, so its answers are kept."""
        maze = self.maze
        position = maze.get_xy()
        if (key := (maze.xy_to_ij(position), goal)) not in self.onward:
            self.onward[key] = maze.get_oracle_subgoal(position, maze.ij_to_xy(self.cells[goal]))[0]
        way = self.onward[key] - position
        return way / (np.linalg.norm(way) + 1e-6)


def point(seen: np.ndarray, heading: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return heading + rng.normal(0, NOISE, 2)


def episode(cells: Cells, act: Callable, stitch: bool, rows: int, rng: np.random.Generator) -> tuple[list, list]:
    """A navigating robot gets a new goal whenever it arrives. A stitching one has one goal, four cells away."""
    maze = cells.maze
    start = rng.integers(len(cells.cells))
    ends = np.flatnonzero(cells.apart[start] == STITCH_CELLS) if stitch else cells.corners
    goal = rng.choice(ends) if len(ends) else start
    task = {"init_ij": tuple(cells.cells[start]), "goal_ij": tuple(cells.cells[goal])}
    seen, _ = maze.reset(seed=int(rng.integers(2**31)), options={"task_info": task})
    observations, actions = [], []
    for _ in range(rows):
        observations.append(seen)
        actions.append(act(seen, cells.heading(goal), rng).clip(-1, 1))
        seen, _, _, _, info = maze.step(actions[-1])
        if info["success"] and not stitch:
            goal = rng.choice(cells.corners)
            maze.set_goal(tuple(cells.cells[goal]))
    return observations, actions


def make(maze: str, kind: Literal["navigate", "stitch"], /, out: Path = Path("runs/logs"), share: float = 1.0) -> Path:
    """`share` scales the number of episodes. A file that exists is kept."""
    path = out / f"pointmaze-{maze}-{kind}{'' if share == 1 else f'-{share:g}'}.npz"
    if path.exists():
        return path
    episodes, rows = (5000, 201) if kind == "stitch" else (500, 2001) if maze == "giant" else (1000, 1001)
    return write(path, f"pointmaze-{maze}-v0", point, kind == "stitch", round(share * episodes), rows)


def write(path: Path, task: str, act: Callable, stitch: bool, episodes: int, rows: int) -> Path:
    np.random.seed(0)  # noqa: NPY002  # its resets and teleporters draw from the global generator
    cells = Cells(gymnasium.make(task).unwrapped)
    rng = np.random.default_rng(0)
    parts = [[*map(np.float32, episode(cells, act, stitch, rows, rng))] for _ in range(episodes)]
    observations, actions = map(np.concatenate, zip(*parts, strict=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    terminals = np.arange(len(actions)) % rows == rows - 1
    np.savez(path, observations=observations, actions=actions, terminals=terminals)
    return path


if __name__ == "__main__":
    tyro.cli(make)
