import numpy as np
import pytest
from hypothesis import settings

import subgoal
from subgoal.envs.maze import Maze
from subgoal.presets import configure

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A corridor that bends round a wall, and a sealed room at the bottom right. Not square, so x and y cannot be swapped.
HOOK = """\
.......
######.
.......
.######
...#...
"""


@pytest.fixture(scope="session")
def hook_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "hook.txt"
    path.write_text(HOOK)
    return path


@pytest.fixture(scope="session")
def maze_of():
    def make(task="maze-point", text=HOOK, **maze):
        return Maze.of(configure(task, maze=maze), np.array([list(row) for row in text.split()]) == "#")

    return make


@pytest.fixture(scope="session")
def trained(tmp_path_factory, hook_map):
    """A point robot that has really learned the hook. Tests must not change the folder."""
    out = tmp_path_factory.mktemp("runs") / "hook"
    small = {"agent": {"width": 64, "updates_per_step": 0.25}, "planner": {"width": 64, "updates": 200}}
    subgoal.train("maze-point", map=hook_map, steps=16_000, evaluations=2, out=out, maze={"test_tasks": 40}, **small)
    return out


@pytest.fixture(scope="session")
def smoke(tmp_path_factory, hook_map):
    """The arguments of a tiny run, and a folder that holds it unbroken. Tests must not change the folder."""
    arguments = {"task": "maze-point", "preset": "smoke", "map": hook_map}
    out = tmp_path_factory.mktemp("runs") / "smoke"
    subgoal.train(**arguments, out=out)
    return arguments, out
